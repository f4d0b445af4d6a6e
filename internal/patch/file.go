package patch

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// version is a directory entry at one moment. The zero value is no entry.
type version struct {
	// content is where a link leads, for a link.
	content  string
	mode     uint32
	uid, gid uint32
	// fresh says that the file is new, and takes the umask and its creator's ownership.
	fresh bool
}

func (v version) exists() bool { return v.mode != 0 }
func (v version) isLink() bool { return v.mode&unix.S_IFMT == unix.S_IFLNK }

func (v version) sameAttributes(other version) bool {
	return v.mode == other.mode && v.uid == other.uid && v.gid == other.gid
}

func attributes(stat *unix.Stat_t) version {
	return version{mode: uint32(stat.Mode), uid: stat.Uid, gid: stat.Gid} //nolint:unconvert // 16 bits on macOS
}

// openFolder walks to a folder from the root and follows no link, so that nothing can send it
// elsewhere. If create is not nil, it is asked to make each folder that is missing.
func openFolder(path string, create func(parent int, name string) error) (int, error) {
	const flags = folderAccess | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
	folder, err := unix.Open("/", flags, 0)
	for name := range strings.SplitSeq(path, "/") {
		if err != nil || name == "" {
			continue
		}
		parent := folder
		if folder, err = unix.Openat(parent, name, flags, 0); errors.Is(err, unix.ENOENT) && create != nil {
			if err = create(parent, name); err == nil {
				folder, err = unix.Openat(parent, name, flags, 0)
			}
		}
		_ = unix.Close(parent)
	}
	return folder, err
}

// openFile never blocks on a pipe that has taken the file's place.
func openFile(folder int, name string, flags int, mode uint32) (*os.File, error) {
	fd, err := unix.Openat(folder, name, flags|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_NOCTTY|unix.O_CLOEXEC, mode)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

func readVersion(path string) (version, error) {
	var stat unix.Stat_t
	name := filepath.Base(path)
	folder, err := openFolder(filepath.Dir(path), nil)
	if err == nil {
		defer unix.Close(folder)
		err = unix.Fstatat(folder, name, &stat, unix.AT_SYMLINK_NOFOLLOW)
	}
	found := attributes(&stat)
	switch {
	case errors.Is(err, unix.ENOENT):
		return version{}, nil
	case err != nil:
		return version{}, err
	case found.isLink():
		target := make([]byte, unix.PathMax)
		length, err := unix.Readlinkat(folder, name, target)
		found.content = string(target[:max(length, 0)])
		return found, err
	case found.mode&unix.S_IFMT != unix.S_IFREG:
		return version{}, errors.New("it is not a regular file")
	case stat.Size > maxFileSize:
		return version{}, fmt.Errorf("it is larger than %d MiB", maxFileSize>>20)
	}
	file, err := openFile(folder, name, unix.O_RDONLY, 0)
	if err != nil {
		return version{}, err
	}
	defer file.Close()
	var content strings.Builder
	content.Grow(int(stat.Size))
	_, err = io.Copy(&content, io.LimitReader(file, maxFileSize))
	found.content = content.String()
	return found, err
}

// holds reports whether the rest of a file is exactly content.
func holds(file *os.File, content string) bool {
	buffer := make([]byte, min(len(content)+1, 64<<10))
	for {
		n, err := file.Read(buffer)
		if n > len(content) || string(buffer[:n]) != content[:n] {
			return false
		}
		if content = content[n:]; err != nil {
			return errors.Is(err, io.EOF) && content == ""
		}
	}
}
