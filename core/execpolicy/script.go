// Package execpolicy matches commands, paths, hosts and MCP tools against the user's rules: the
// Starlark .rules files and the [approvals] table. It reports what the rules say and decides nothing.
package execpolicy

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/appserver/appserver/core/execpolicy/shell"
)

// Script is an analysed shell script. It is immutable.
type Script struct {
	source, shellPath string
	found             shell.Analysis
}

// Analyze finds the commands in a script. shellPath is the name or path of the shell that will run
// it; empty means bash.
func Analyze(script, shellPath string) *Script {
	shellPath = cmp.Or(shellPath, "bash")
	return &Script{source: script, shellPath: shellPath, found: shell.Analyze(script, shellPath)}
}

// plainParts gives the script's commands if it uses no shell feature but joining them.
func (s *Script) plainParts() []shell.Part {
	if slices.ContainsFunc(s.found.Parts, func(part shell.Part) bool { return part.Dressed }) {
		return nil
	}
	return s.found.Parts
}

// ForcedRemoval reports whether the script runs rm with -f or --force. A script too large to
// analyse counts as one.
func (s *Script) ForcedRemoval() bool {
	return s.found.Overflow || slices.ContainsFunc(s.found.Commands, forcesRemoval) ||
		s.found.Hidden && strings.Contains(s.source, "rm") && slices.ContainsFunc(shell.Mentions(s.source), forcesRemoval)
}

func forcesRemoval(command shell.Command) bool {
	if command.Fed || command.Words[0].Name().Text != "rm" {
		return false
	}
	for _, word := range command.Words[1:] {
		switch option := word.Text; {
		case option == "--":
			return false
		case strings.HasPrefix(option, "--"):
			if strings.HasPrefix("--force", option) {
				return true
			}
		case strings.HasPrefix(option, "-") && strings.Contains(option, "f"):
			return true
		}
	}
	return false
}

// Key identifies the script and its shell in the session's memory. One plain command has the same
// key however it is spaced or quoted.
func (s *Script) Key() string {
	name := s.shellPath
	if dir := filepath.Dir(name); dir == "/bin" || dir == "/usr/bin" {
		name = filepath.Base(name)
	}
	if parts := s.plainParts(); len(parts) == 1 {
		return name + "\x00words\x00" + strings.Join(parts[0].Words, "\x00")
	}
	return name + "\x00script\x00" + s.source
}

// Executes lists, as absolute paths, the files that the script may run by path or hand to an
// interpreter. A relative one is given for cwd and for each folder that the script changes to.
func (s *Script) Executes(cwd string) []string {
	return s.paths(cwd, func(program shell.Word, operands []string) (files []string) {
		if strings.Contains(program.Text, "/") {
			files = append(files, program.Text)
		}
		if len(operands) == 0 || !interpreter(program.Name().Text) {
			return files
		}
		// The first operand may be a subcommand or the value of an option.
		if len(operands) > 1 && filepath.Ext(operands[0]) == "" {
			return append(files, operands[:2]...)
		}
		return append(files, operands[0])
	})
}

// paths makes the words that pick chooses from each command absolute, following the script's cd.
func (s *Script) paths(cwd string, pick func(program shell.Word, operands []string) []string) (paths []string) {
	const maxFolders = 16
	folders := []string{cwd}
	for _, command := range s.found.Commands {
		program, operands := command.Words[0], operands(texts(command.Words[1:]))
		for _, path := range pick(program, operands) {
			for _, folder := range folders {
				paths = append(paths, absolute(path, folder))
			}
		}
		if name := program.Name().Text; (name == "cd" || name == "pushd") && len(operands) > 0 && len(folders) < maxFolders {
			folders = append(folders, absolute(operands[0], folders[len(folders)-1]))
		}
	}
	return paths
}

func texts(words []shell.Word) []string {
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = word.Text
	}
	return texts
}

// absolute resolves a path as a script spells it.
func absolute(path, cwd string) string {
	for _, spelling := range [...]string{"~", "$HOME", "${HOME}"} {
		if rest, ok := strings.CutPrefix(path, spelling); ok && (rest == "" || rest[0] == '/') {
			return filepath.Join(homeFolder(), rest)
		}
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(cwd, path)
}

func alphanumeric(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}
