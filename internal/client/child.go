package client

import (
	"io"
	"os"
	"os/exec"
	"sync"
)

// child is a server process as a stream. Close ends its input and waits for it to exit.
type child struct {
	io.Reader
	io.Writer
	close func() error
}

func (c child) Close() error { return c.close() }

// Spawn starts a server on stdio. Its stderr is whatever the command says. Closing the stream lets
// the server finish, and returns the error of its exit.
func Spawn(command *exec.Cmd) (io.ReadWriteCloser, error) {
	input, err := command.StdinPipe()
	if err != nil {
		return nil, err
	}
	// Our own pipe, since Wait would close one from StdoutPipe before its last lines were read.
	output, serversEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer serversEnd.Close()
	command.Stdout = serversEnd
	if err := command.Start(); err != nil {
		_ = output.Close()
		return nil, err
	}
	return child{Reader: closeAtEnd{output}, Writer: input, close: sync.OnceValue(func() error {
		_ = input.Close() // the exit status says more
		return command.Wait()
	})}, nil
}

type closeAtEnd struct{ file *os.File }

func (c closeAtEnd) Read(data []byte) (int, error) {
	n, err := c.file.Read(data)
	if err != nil {
		_ = c.file.Close()
	}
	return n, err
}
