package execpolicy

import (
	"slices"

	"github.com/appserver/appserver/core/execpolicy/shell"
)

// ReadsCommands reports whether the script may run, as commands, what is typed into it: it starts a
// shell, or runs something that could not be made out.
func (s *Script) ReadsCommands() bool {
	shells := []string{"sh", "bash", "dash", "ash", "ksh", "mksh", "zsh", "fish", "su", "script", "tmux", "screen"}
	return s.found.Overflow || s.found.Hidden || slices.ContainsFunc(s.found.Commands, func(command shell.Command) bool {
		return slices.Contains(shells, command.Words[0].Name().Text)
	})
}
