package main

import (
	"io/fs"
	"os"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/appserver/appserver/internal/proc"
)

// stdio is the connection to the process that started us. Closing it only says so, since not every
// read of stdin can be interrupted.
type stdio struct {
	input   *os.File
	closed  func()
	in, out proc.Widener
}

func (s *stdio) Read(data []byte) (int, error) {
	n, err := s.input.Read(data)
	s.in.Carries(s.input, n)
	return n, err
}

func (s *stdio) Write(data []byte) (int, error) {
	s.out.Carries(os.Stdout, len(data))
	return os.Stdout.Write(data)
}

func (s *stdio) Close() error {
	s.closed()
	return nil
}

// polledStdin has the network poller wait for a pipe or a socket. The runtime takes a thread that
// comes out of a long read for one that has run too long, and interrupts the request that it brings.
func polledStdin() *os.File {
	info, err := os.Stdin.Stat()
	// The poller of macOS misses the end of a named pipe.
	if err != nil || runtime.GOOS != "linux" || info.Mode()&(fs.ModeNamedPipe|fs.ModeSocket) == 0 || isOutput(info) {
		return os.Stdin
	}
	fd, err := unix.FcntlInt(uintptr(unix.Stdin), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return os.Stdin
	}
	_ = unix.SetNonblock(fd, true) // a file that blocks is read as before
	return os.NewFile(uintptr(fd), os.Stdin.Name())
}

// isOutput holds where one socket serves both ways. Its writes must go on blocking.
func isOutput(input fs.FileInfo) bool {
	for _, output := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := output.Stat(); err == nil && os.SameFile(input, info) {
			return true
		}
	}
	return false
}
