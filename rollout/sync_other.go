//go:build !linux

package rollout

import "os"

func syncData(handle *os.File) error { return handle.Sync() }

// startWriteback has no counterpart here, so the sync does all the work.
func startWriteback(*os.File) {}
