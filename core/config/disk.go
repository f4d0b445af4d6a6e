package config

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

const (
	maxFileSize = 4 << 20
	lockTimeout = 10 * time.Second
)

var errTooLarge = fmt.Errorf("larger than the limit of %d MiB", maxFileSize>>20)

// readFile returns nil for a file that is not there. A project may have put anything under the
// name, so it waits for no pipe and reads no device.
func readFile(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil, nil
	} else if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	case info.Size() > maxFileSize:
		return nil, errTooLarge
	}
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	_, err = data.ReadFrom(io.LimitReader(file, maxFileSize))
	return data.Bytes(), err
}

// witness answers a load's questions about the disk, and can later tell whether every answer
// still holds. It compares contents, since two edits can share a size and a time stamp.
type witness struct {
	checks []func() bool
	// draft stands in for the file at its path.
	draft *document
}

func (w *witness) holds() bool {
	for _, check := range w.checks {
		if !check() {
			return false
		}
	}
	return true
}

func (w *witness) read(path string) ([]byte, error) {
	data, err := readFile(path)
	w.checks = append(w.checks, func() bool {
		now, nowErr := readFile(path)
		return (err == nil) == (nowErr == nil) && (data == nil) == (now == nil) && bytes.Equal(data, now)
	})
	return data, err
}

// document parses a file. One that is not there is empty, and its text is nil.
func (w *witness) document(path string) (*document, error) {
	if w.draft != nil && w.draft.path == path {
		return w.draft, nil
	}
	data, err := w.read(path)
	if err != nil {
		return nil, &Error{Path: path, Problem: err.Error()}
	}
	return parseDocument(path, data)
}

// observe asks a question whose answer can be compared.
func observe[T comparable](w *witness, ask func(string) T, path string) T {
	answer := ask(path)
	w.checks = append(w.checks, func() bool { return ask(path) == answer })
	return answer
}

func exists(path string) bool { return syscall.Access(path, 0) == nil }

func isFolder(path string) bool { return exists(path + "/.") }

// rewrite replaces a file by what change makes of it, or removes it if that is nil. path holds no
// links. The lock is on the folder, because a rename would leave a lock on the file behind.
func rewrite(path string, mode renameio.Option, change func([]byte) ([]byte, error)) error {
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	lock := flock.New(folder, flock.SetFlag(os.O_RDONLY))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return fmt.Errorf("locking %s: %w", folder, err)
	}
	defer lock.Close()

	before, err := readFile(path)
	if err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	after, err := change(before)
	switch {
	case err != nil, bytes.Equal(before, after):
		return err
	case after == nil:
		err = os.Remove(path)
	default:
		err = replace(path, after, mode)
	}
	if err != nil {
		return err
	}
	opened, err := os.Open(folder)
	if err != nil {
		return err
	}
	defer opened.Close()
	return opened.Sync()
}

// replace is renameio.WriteFile without its insistence on keeping the old file's mode.
func replace(path string, data []byte, mode renameio.Option) error {
	pending, err := renameio.NewPendingFile(path, mode, renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return err
	}
	defer pending.Cleanup() //nolint:errcheck // it acts only after an error that is returned
	if _, err := pending.Write(data); err != nil {
		return err
	}
	return pending.CloseAtomicallyReplace()
}
