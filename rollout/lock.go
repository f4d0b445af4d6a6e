package rollout

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

const (
	privateFile   = 0o600
	privateFolder = 0o700

	locksFolder      = "thread-writer-locks"
	coordinationLock = ".coordination.lock"
)

// create opens a private file, and makes its folders if they are missing.
func create(path string, flags int) (*os.File, error) {
	handle, err := os.OpenFile(path, flags|os.O_CREATE, privateFile)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), privateFolder); err == nil {
			handle, err = os.OpenFile(path, flags|os.O_CREATE, privateFile)
		}
	}
	return handle, err
}

// syncFolder makes the names in a folder last.
func syncFolder(dir string) error {
	handle, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer handle.Close()
	return handle.Sync()
}

// fileLock is a held flock.
type fileLock struct{ *os.File }

func flock(path string, how int) (fileLock, error) {
	handle, err := create(path, os.O_RDWR)
	if err != nil {
		return fileLock{}, err
	}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Flock(int(handle.Fd()), how)
	}
	if err != nil {
		handle.Close()
		return fileLock{}, &fs.PathError{Op: "lock", Path: path, Err: err}
	}
	return fileLock{handle}, nil
}

// unlock does not rely on closing: a child that is just being started shares the descriptor.
func (l fileLock) unlock() {
	_ = unix.Flock(int(l.Fd()), unix.LOCK_UN) // closing releases it in the end
	l.Close()
}

// lockThread takes Codex's lock on a thread. Unlocking leaves its file for the next resume, since
// making one is the dearest part of that.
func (s *Store) lockThread(id string) (fileLock, error) {
	dir := filepath.Join(s.home, locksFolder)
	coordination, err := flock(filepath.Join(dir, coordinationLock), unix.LOCK_SH)
	if err != nil {
		return fileLock{}, err
	}
	defer coordination.unlock()
	held, err := flock(filepath.Join(dir, id+".lock"), unix.LOCK_EX|unix.LOCK_NB)
	if errors.Is(err, unix.EWOULDBLOCK) {
		err = fmt.Errorf("thread %s %w", id, ErrLocked)
	}
	return held, err
}

// discard unlocks a thread and removes the lock's file, unless someone is just then taking a lock.
func (l fileLock) discard() {
	if coordination, err := flock(filepath.Join(filepath.Dir(l.Name()), coordinationLock), unix.LOCK_EX|unix.LOCK_NB); err == nil {
		defer coordination.unlock()
		os.Remove(l.Name())
	}
	l.unlock()
}
