//go:build race

package tests

// Under the race detector the server is built with it too, and a race fails its exit.
var raceFlags = []string{"-race"}
