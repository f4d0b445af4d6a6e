package permission

import (
	"os"
	"path/filepath"

	"github.com/bmatcuk/doublestar/v4"
)

// maxLinks is the kernel's own limit on links followed in one path.
const maxLinks = 40

// Resolve follows every link in an absolute path, also where its end does not exist yet.
func Resolve(path string) string { return resolve(path, maxLinks) }

func resolve(path string, links int) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	parent = resolve(parent, links)
	path = filepath.Join(parent, filepath.Base(path))
	target, err := os.Readlink(path)
	if err != nil || links == 0 {
		return path
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(parent, target)
	}
	return resolve(target, links-1)
}

// CanRead reports whether a command under the plan could read path. Tools that run inside the
// server ask it in place of the operating system.
func (p *Plan) CanRead(path string) bool {
	resolved := Resolve(path)
	return deepest(resolved, p.Hidden) < 0 && !matches(p.Read, path) && !matches(p.Read, resolved)
}

// CanWrite reports whether a command under the plan could write path. Of a writable and a
// read-only folder that both hold it, the deeper one decides.
func (p *Plan) CanWrite(path string) bool {
	resolved := Resolve(path)
	return deepest(resolved, p.Writable) > deepest(resolved, p.ReadOnly) &&
		p.CanRead(path) && !matches(p.Write, path) && !matches(p.Write, resolved)
}

// deepest is the length of the longest root that holds path, or -1.
func deepest(path string, roots []string) int {
	depth := -1
	for _, root := range roots {
		if root = Resolve(root); Within(path, root) {
			depth = max(depth, len(root))
		}
	}
	return depth
}

func matches(patterns []string, path string) bool {
	for _, pattern := range patterns {
		if doublestar.MatchUnvalidated(pattern, path) || doublestar.MatchUnvalidated(pattern+"/**", path) {
			return true
		}
	}
	return false
}
