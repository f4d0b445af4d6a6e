package rollout

import (
	"cmp"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sys/unix"
)

const (
	sessionsFolder = "sessions"
	archiveFolder  = "archived_sessions"
	plainSuffix    = ".jsonl"
	packedSuffix   = ".zst"

	namePrefix = "rollout-"
	nameLayout = "2006-01-02T15-04-05"
	idLength   = 36
	idStart    = len(namePrefix) + len(nameLayout) + 1
	idEnd      = idStart + idLength
)

// file is a rollout: DIR/rollout-TIME-ID[_ID2].jsonl[.zst].
type file struct{ dir, name string }

func isRolloutName(name string) bool {
	stem, ok := strings.CutSuffix(strings.TrimSuffix(name, packedSuffix), plainSuffix)
	return ok && strings.HasPrefix(stem, namePrefix) && (len(stem) == idEnd || len(stem) == idEnd+1+idLength && stem[idEnd] == '_')
}

func (f file) exists() bool      { return f.name != "" }
func (f file) path() string      { return f.dir + "/" + f.name }
func (f file) plainPath() string { return strings.TrimSuffix(f.path(), packedSuffix) }
func (f file) packed() bool      { return strings.HasSuffix(f.name, packedSuffix) }
func (f file) archived() bool    { return filepath.Base(f.dir) == archiveFolder }
func (f file) thread() string    { return f.name[idStart:idEnd] }
func (f file) reverted() bool    { return f.name[idEnd] == '_' }

// key orders threads by when they were created.
func (f file) key() string { return f.name[len(namePrefix):idEnd] }

// fileID is what a history_base calls the file.
func (f file) fileID() string {
	switch {
	case !f.exists():
		return ""
	case f.reverted():
		return f.name[idEnd+1:][:idLength]
	}
	return f.thread()
}

func (f file) created() time.Time {
	at, _ := time.ParseInLocation(nameLayout, f.key()[:len(nameLayout)], time.Local)
	return at
}

// compareVersions orders the files of one thread, the current one last.
func compareVersions(a, b file) int {
	rank := func(yes bool) int {
		if yes {
			return 1
		}
		return 0
	}
	return cmp.Or(rank(a.reverted())-rank(b.reverted()), cmp.Compare(a.fileID(), b.fileID()), rank(b.packed())-rank(a.packed()))
}

// catalog finds rollouts by their names. It remembers a folder for as long as that is unchanged.
type catalog struct {
	home    string
	mu      sync.Mutex
	folders map[string]*folder
}

type folder struct {
	modified unix.Timespec
	// files and numbered are sorted. The latter are the years, months or days inside.
	files    []file
	numbered []string
}

// settleTime is the coarsest tick of a file system's clock. What was changed more recently could
// change again without its time showing it.
const settleTime = 2 * time.Second

func (c *catalog) dayFolder(at time.Time) string {
	return filepath.Join(c.home, sessionsFolder, at.Format("2006/01/02"))
}

func (c *catalog) archive() string { return filepath.Join(c.home, archiveFolder) }

// read lists a folder. One that does not exist is empty.
func (c *catalog) read(dir string) (*folder, error) {
	var stat unix.Stat_t
	if err := unix.Stat(dir, &stat); errors.Is(err, fs.ErrNotExist) || err == nil && stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		return &folder{}, nil
	}
	c.mu.Lock()
	known := c.folders[dir]
	c.mu.Unlock()
	if known != nil && known.modified == stat.Mtim {
		return known, nil
	}
	settled := time.Since(time.Unix(stat.Mtim.Unix())) > settleTime
	handle, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	names, err := handle.Readdirnames(0)
	if err != nil {
		return nil, err
	}
	slices.Sort(names)
	listed := &folder{modified: stat.Mtim}
	for _, name := range names {
		if isRolloutName(name) {
			listed.files = append(listed.files, file{dir, name})
		} else if strings.Trim(name, "0123456789") == "" {
			listed.numbered = append(listed.numbered, name)
		}
	}
	if settled {
		c.mu.Lock()
		defer c.mu.Unlock()
		if c.folders == nil {
			c.folders = map[string]*folder{}
		}
		c.folders[dir] = listed
	}
	return listed, nil
}

// walk yields folders of rollouts by date, from the day "YYYY-MM-DD" on if one is given. It opens
// no folder before it is needed.
func (c *catalog) walk(archived, descending bool, day string) iter.Seq2[[]file, error] {
	var visit func(dir string, depth int, from []string, yield func([]file, error) bool) bool
	visit = func(dir string, depth int, from []string, yield func([]file, error) bool) bool {
		listed, err := c.read(dir)
		if err != nil {
			return yield(nil, err)
		}
		if depth == 0 {
			return yield(listed.files, nil)
		}
		for name := range inOrder(listed.numbered, descending) {
			var rest []string
			if len(from) > 0 && name == from[0] {
				rest = from[1:]
			} else if len(from) > 0 && name > from[0] == descending {
				continue
			}
			if !visit(dir+"/"+name, depth-1, rest, yield) {
				return false
			}
		}
		return true
	}
	return func(yield func([]file, error) bool) {
		if archived {
			visit(c.archive(), 0, nil, yield)
		} else {
			visit(filepath.Join(c.home, sessionsFolder), 3, strings.FieldsFunc(day, func(r rune) bool { return r == '-' }), yield)
		}
	}
}

func inOrder[T any](sorted []T, descending bool) iter.Seq[T] {
	return func(yield func(T) bool) {
		for i := range sorted {
			if descending {
				i = len(sorted) - 1 - i
			}
			if !yield(sorted[i]) {
				return
			}
		}
	}
}

// matching returns the rollouts that match among all, archived or not.
func (c *catalog) matching(matches func(file) bool) (found []file, err error) {
	for _, archived := range []bool{false, true} {
		for files, failure := range c.walk(archived, false, "") {
			err = cmp.Or(err, failure)
			for _, f := range files {
				if matches(f) {
					found = append(found, f)
				}
			}
		}
	}
	return found, err
}

// near is matching, but stops at the first likely folder with a match: a UUIDv7 tells the day on
// which its file was made, give or take a time zone.
func (c *catalog) near(id string, matches func(file) bool) ([]file, error) {
	var likely []string
	if parsed, err := uuid.Parse(id); err == nil && parsed.Version() == 7 {
		at := time.Unix(parsed.Time().UnixTime())
		likely = []string{c.dayFolder(at), c.dayFolder(at.AddDate(0, 0, -1)), c.dayFolder(at.AddDate(0, 0, 1)), c.archive()}
	}
	for _, dir := range likely {
		if listed, err := c.read(dir); err == nil && slices.ContainsFunc(listed.files, matches) {
			return slices.DeleteFunc(slices.Clone(listed.files), func(f file) bool { return !matches(f) }), nil
		}
	}
	return c.matching(matches)
}

func newest(id string, files []file, err error) (file, error) {
	if len(files) == 0 {
		return file{}, cmp.Or(err, notFound(id))
	}
	return slices.MaxFunc(files, compareVersions), nil
}

func (c *catalog) byFileID(id string) (file, error) {
	files, err := c.near(id, func(f file) bool { return f.fileID() == id })
	return newest(id, files, err)
}

func ofThread(id string) func(file) bool { return func(f file) bool { return f.thread() == id } }
