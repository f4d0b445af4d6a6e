package patch

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/appserver/appserver/core/permission"
)

var errChanged = errors.New("it has changed since the patch was read; read it again")

// applying keeps one edit from slipping between another's check and its write.
var applying sync.Mutex

// Apply makes the edit. If a file or a link has changed since Prepare, or a write fails, it leaves
// every file as it was.
func (e *Edit) Apply() error {
	applying.Lock()
	defer applying.Unlock()
	for name, path := range e.leadsTo {
		if permission.Resolve(name) != path {
			return fmt.Errorf("nothing was changed: %s: %w", name, errChanged)
		}
	}
	var tx transaction
	defer tx.close()
	files := make([]*os.File, len(e.targets))
	for i, target := range e.targets {
		var err error
		if files[i], err = tx.check(target); err != nil {
			return fmt.Errorf("nothing was changed: %s: %w", target.path, err)
		}
	}
	for i, target := range e.targets {
		if err := tx.write(target, files[i]); err != nil {
			if failure := tx.rollBack(); failure != nil {
				return fmt.Errorf("%s: %w; and not every earlier change could be undone: %w", target.path, err, failure)
			}
			return fmt.Errorf("nothing was changed: %s: %w", target.path, err)
		}
	}
	tx.commit()
	return nil
}

// transaction holds what is needed to finish the writes so far, or to take them back.
type transaction struct {
	undo, finish, release []func() error
}

func (tx *transaction) rollBack() (err error) {
	for _, undo := range slices.Backward(tx.undo) {
		err = errors.Join(err, undo())
	}
	return err
}

func (tx *transaction) commit() {
	for _, finish := range tx.finish {
		_ = finish() // at worst an old copy stays behind
	}
}

func (tx *transaction) close() {
	for _, release := range tx.release {
		_ = release()
	}
}

// hold keeps a descriptor open until the transaction ends.
func (tx *transaction) hold(fd int, err error) (int, error) {
	if err == nil {
		tx.release = append(tx.release, func() error { return unix.Close(fd) })
	}
	return fd, err
}

// check makes sure that the entry is as it was. It gives the open file if that can be rewritten in
// place, which keeps its owner and extended attributes and writes only from the first change on.
func (tx *transaction) check(t *target) (*os.File, error) {
	if !t.before.exists() || t.before.isLink() || !t.before.sameAttributes(t.after) {
		current, err := readVersion(t.path)
		if err == nil && current != t.before {
			err = errChanged
		}
		return nil, err
	}
	folder, err := openFolder(filepath.Dir(t.path), nil)
	if err != nil {
		return nil, err
	}
	defer unix.Close(folder)
	file, err := openFile(folder, filepath.Base(t.path), unix.O_RDWR, 0)
	if errors.Is(err, unix.ELOOP) || errors.Is(err, unix.ENOENT) {
		return nil, errChanged
	} else if err != nil {
		return nil, err
	}
	tx.release = append(tx.release, file.Close)
	var stat unix.Stat_t
	if err := unix.Fstat(int(file.Fd()), &stat); err != nil {
		return nil, err
	}
	if !attributes(&stat).sameAttributes(t.before) || !holds(file, t.before.content) {
		return nil, errChanged
	}
	// A write would reach the file's other names, or clear its set-id bits.
	if stat.Nlink != 1 || t.before.mode&(unix.S_ISUID|unix.S_ISGID) != 0 {
		return nil, nil
	}
	return file, nil
}

func (tx *transaction) write(t *target, file *os.File) error {
	if t.before == t.after {
		return nil
	}
	if file != nil {
		same := 0
		if len(t.shared) > 0 && t.shared[0].before == 0 && t.shared[0].after == 0 {
			same = t.shared[0].length
		}
		tx.undo = append(tx.undo, func() error { return overwrite(file, t.before.content, same) })
		return overwrite(file, t.after.content, same)
	}
	folder, err := tx.hold(openFolder(filepath.Dir(t.path), tx.makeFolder))
	if err == nil && t.before.exists() {
		err = tx.remove(folder, filepath.Base(t.path))
	}
	if err == nil && t.after.exists() {
		err = tx.create(folder, filepath.Base(t.path), t.after)
	}
	return err
}

func (tx *transaction) makeFolder(parent int, name string) error {
	parent, err := tx.hold(unix.FcntlInt(uintptr(parent), unix.F_DUPFD_CLOEXEC, 0))
	if err == nil {
		err = unix.Mkdirat(parent, name, 0o777)
	}
	if err == nil {
		tx.undo = append(tx.undo, func() error { return unix.Unlinkat(parent, name, unix.AT_REMOVEDIR) })
	}
	return err
}

// remove sets an entry aside, and deletes it only when all else has succeeded.
func (tx *transaction) remove(folder int, name string) error {
	aside := ".patch-" + rand.Text()
	if err := unix.Renameat(folder, name, folder, aside); err != nil {
		return err
	}
	tx.undo = append(tx.undo, func() error { return unix.Renameat(folder, aside, folder, name) })
	tx.finish = append(tx.finish, func() error { return unix.Unlinkat(folder, aside, 0) })
	return nil
}

func (tx *transaction) create(folder int, name string, v version) error {
	file, err := openFile(folder, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, v.mode&0o777)
	if err != nil {
		return err
	}
	tx.undo = append(tx.undo, func() error { return unix.Unlinkat(folder, name, 0) })
	if _, err = file.WriteString(v.content); err == nil && !v.fresh {
		mode := v.mode &^ unix.S_IFMT
		if file.Chown(int(v.uid), int(v.gid)) != nil { // only root can give a file away
			_ = file.Chown(-1, int(v.gid))
			mode &= 0o777
		}
		err = unix.Fchmod(int(file.Fd()), mode)
	}
	return errors.Join(err, file.Close())
}
