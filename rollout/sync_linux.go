package rollout

import (
	"os"

	"golang.org/x/sys/unix"
)

func syncData(handle *os.File) error {
	return os.NewSyscallError("fdatasync", unix.Fdatasync(int(handle.Fd())))
}

// startWriteback does not wait. A failure shows at the next sync.
func startWriteback(handle *os.File) {
	if raw, err := handle.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.SyncFileRange(int(fd), 0, 0, unix.SYNC_FILE_RANGE_WRITE) })
	}
}
