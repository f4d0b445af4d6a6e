package execpolicy

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/appserver/appserver/core/execpolicy/shell"
	"github.com/appserver/appserver/core/item"
)

// ProposePrefix gives the allow rule to offer for the script: the model's suggestion if it covers
// every part, else the whole first command. It gives nil if that is over-broad or could never apply.
func (s *Script) ProposePrefix(suggested []string) []string {
	parts := s.plainParts()
	if len(parts) == 0 {
		return nil
	}
	if program := parts[0].Words[0]; strings.Contains(program, "/") && !filepath.IsAbs(program) {
		return nil
	}
	uncovered := func(part shell.Part) bool {
		return len(part.Words) < len(suggested) || !slices.Equal(part.Words[:len(suggested)], suggested)
	}
	if !slices.ContainsFunc(parts, uncovered) && !overBroad(suggested) {
		return slices.Clone(suggested)
	}
	if overBroad(parts[0].Words) {
		return nil
	}
	return slices.Clone(parts[0].Words)
}

// overBroad reports whether allowing the prefix would allow nearly anything: it leaves open which
// code a shell, an interpreter, a wrapper or a task runner runs, or what git or rm does.
func overBroad(prefix []string) bool {
	if len(prefix) == 0 || shell.Wraps(prefix) {
		return true
	}
	commands := Analyze(item.QuoteArgv(prefix), "").found.Commands
	return len(commands) == 0 || slices.ContainsFunc(commands, openEnded)
}

func openEnded(command shell.Command) bool {
	name := command.Words[0].Name().Text
	// The values of these options would pass for the operand that narrows a prefix.
	valued := []string{"-C", "--git-dir", "--work-tree", "--prefix", "-W", "-X", "--require"}
	if name == "git" {
		valued = append(valued, "-c")
	}
	operands := operands(texts(command.Words[1:]), valued...)
	switch name {
	case "git", "rm":
		return len(operands) == 0
	case "npm", "pnpm", "yarn", "bun", "deno":
		runs := func(verb string) bool {
			return slices.Contains([]string{"run", "run-script", "exec", "x", "dlx", "eval", "task"}, verb)
		}
		if len(operands) == 1 && runs(operands[0]) {
			return true
		}
	}
	return interpreter(name) && len(operands) == 0
}

// interpreter reports whether a program runs the code that its arguments name.
func interpreter(name string) bool {
	switch strings.TrimRight(name, "0123456789.") {
	case "python", "pythonw", "pypy", "py", "node", "nodejs", "deno", "bun", "tsx", "ts-node", "perl", "ruby", "php", "lua",
		"luajit", "Rscript", "julia", "tclsh", "osascript", "pwsh", "powershell", "awk", "gawk", "source":
		return true
	}
	return name == "." || shell.IsShell(name)
}
