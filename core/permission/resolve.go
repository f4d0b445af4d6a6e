package permission

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	// maxLinks is the kernel's own limit on links followed in one path.
	maxLinks = 40
	// maxPointer is more than a file that holds one path can need.
	maxPointer = 8 << 10
)

// Resolve follows every link in an absolute path, also where its end does not exist yet.
func Resolve(path string) string {
	resolved, _ := Trace(path)
	return resolved
}

// Trace is Resolve that also tells where each link on the way lies.
func Trace(path string) (resolved string, links []string) { return linkTargets(nil).trace(path) }

// linkTargets remembers what each path points to, which is "" for one that is no link. The paths of
// one plan share most of their folders. A nil map remembers nothing.
type linkTargets map[string]string

func (known linkTargets) of(path string) string {
	target, seen := known[path]
	if !seen {
		target, _ = os.Readlink(path)
		if known != nil {
			known[path] = target
		}
	}
	return target
}

func (known linkTargets) trace(path string) (resolved string, links []string) {
	resolved = "/"
	for path != "" {
		var name string
		name, path, _ = strings.Cut(path, "/")
		parent := resolved
		resolved = filepath.Join(parent, name)
		if name == "" || len(links) == maxLinks {
			continue
		}
		target := known.of(resolved)
		if target == "" {
			continue
		}
		links = append(links, resolved)
		resolved, path = parent, target+"/"+path
		if filepath.IsAbs(target) {
			resolved = "/"
		}
	}
	return resolved, links
}

// Resolved is a plan as the file system stands now: no path in it leads through a link. Both the
// sandbox and CanRead and CanWrite work from it, so they agree.
type Resolved struct {
	Plan
	// Links lead to the protected paths. Replacing one would take that protection away.
	Links []string
}

// resolving is a Resolved in the making.
type resolving struct {
	Resolved
	targets linkTargets
}

// Resolved looks the plan's paths up.
func (p *Plan) Resolved() Resolved {
	r := resolving{targets: make(linkTargets, 16)}
	r.Network, r.Writable = p.Network, r.roots(p.Writable)
	for _, path := range p.Hidden {
		r.Hidden = append(r.Hidden, r.follow(path))
	}
	for _, path := range p.ReadOnly {
		r.ReadOnly = append(r.ReadOnly, r.follow(path))
		if filepath.Base(path) == gitName {
			r.protectGitFolders(path)
		}
	}
	r.Read, r.Write = r.rebase(p.Read), r.rebase(p.Write)
	return r.Resolved
}

func (r *resolving) follow(path string) string {
	resolved, links := r.targets.trace(path)
	r.Links = append(r.Links, links...)
	return resolved
}

// roots leaves out a root that is reached through a link inside a writable folder: an
// earlier command could have made that link, and pointed it anywhere.
func (r *resolving) roots(roots []string) (trusted []string) {
	resolved, links := make([]string, len(roots)), make([][]string, len(roots))
	for i, root := range roots {
		resolved[i], links[i] = r.targets.trace(root)
	}
	for i, root := range resolved {
		if !slices.ContainsFunc(links[i], func(link string) bool { return deepest(link, resolved) >= 0 }) {
			trusted = append(trusted, root)
		}
	}
	return trusted
}

// protectGitFolders covers what the .git file of a linked worktree or submodule points at, unless
// the repository itself was named as writable.
func (r *resolving) protectGitFolders(dotGit string) {
	own, ok := readPointer(dotGit, "gitdir: ")
	if !ok {
		return
	}
	common, ok := readPointer(own+"/commondir", "")
	if !ok {
		common = own
	}
	if repository := Resolve(common); filepath.Base(repository) != gitName || !slices.Contains(r.Writable, repository) {
		r.ReadOnly = append(r.ReadOnly, r.follow(own), r.follow(common))
	}
}

// readPointer reads a file that holds a path, which may be relative to the file's folder.
func readPointer(path, prefix string) (string, bool) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", false
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", false
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxPointer))
	target, ok := strings.CutPrefix(strings.TrimRight(string(text), "\r\n"), prefix)
	if !filepath.IsAbs(target) {
		target = path[:strings.LastIndexByte(path, '/')+1] + target
	}
	return target, ok && err == nil
}

// rebase resolves the part of each pattern that comes before its first wildcard.
func (r *resolving) rebase(patterns []string) (rebased []string) {
	for _, pattern := range patterns {
		base, rest := SplitGlob(pattern)
		rebased = append(rebased, filepath.Join(escapeGlob(r.follow(base)), rest))
	}
	return rebased
}

// SplitGlob parts a denial's pattern into a plain path and the pattern below it, which is empty
// where there is no wildcard. A final /** is dropped: a match on a folder says the same.
func SplitGlob(pattern string) (base, rest string) {
	for strings.HasSuffix(pattern, "/**") {
		pattern = strings.TrimSuffix(pattern, "/**")
	}
	// With a slash at its end, a last name that is plain counts towards the base.
	pattern += "/"
	_, rest = doublestar.SplitPattern(pattern)
	return filepath.Clean(unescapeGlob(strings.TrimSuffix(pattern, rest))), strings.TrimSuffix(rest, "/")
}

func escapeGlob(path string) string {
	var pattern []byte
	for _, c := range []byte(path) {
		if strings.IndexByte(`\*?[]{}`, c) >= 0 {
			pattern = append(pattern, '\\')
		}
		pattern = append(pattern, c)
	}
	return string(pattern)
}

func unescapeGlob(pattern string) string {
	var path []byte
	for i := 0; i < len(pattern); i++ {
		if pattern[i] == '\\' && i+1 < len(pattern) {
			i++
		}
		path = append(path, pattern[i])
	}
	return string(path)
}
