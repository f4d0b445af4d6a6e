package execpolicy

import (
	"os"
	"slices"

	"github.com/appserver/appserver/core/approval"
)

// Match is what the rules say about an action.
type Match struct {
	// Decision is empty when no rule speaks. Run means that a rule allows the action.
	Decision approval.Decision
	// LeavesSandbox says that every part of a command has a prefix_rule allow.
	LeavesSandbox bool
	// Possible says that a ban could not be ruled out, but is not certain to apply.
	Possible      bool
	Justification string
	// Rule is the text of the rule, and Source its place.
	Rule   string
	Source approval.Source
}

func strictness(decision approval.Decision) int {
	return slices.Index([]approval.Decision{approval.Run, approval.Ask, approval.Refuse}, decision)
}

// tighten keeps the stricter of two matches; of equals, the first that is certain.
func (m *Match) tighten(other Match) {
	by := strictness(other.Decision) - strictness(m.Decision)
	if by > 0 || by == 0 && m.Possible && !other.Possible {
		*m = other
	}
}

// Problem is a mistake in a rule or a file of rules.
type Problem struct {
	Source  approval.Source
	Message string
}

// Rules is a loaded set of rules. It is immutable and safe for concurrent use. The zero value has none.
type Rules struct {
	// Problems is for reading only.
	Problems []Problem

	bans, allows commandIndex
	// verbatim holds the Bash(...) rules that use shell operators.
	verbatim []verbatimRule
	// executables pins a program's name to the paths that an allow accepts for it.
	executables map[string][]string
	searchPath  string
	prefixes    [][]string

	hosts        hostIndex
	tools        []toolRule
	reads, edits []pathRule

	// closed holds, for each kind of action, what stands in for a ban that could not be read.
	closed [kinds]Match
}

type kind int

const (
	commandKind kind = iota
	pathKind
	hostKind
	toolKind
	kinds
)

func (r *Rules) report(source approval.Source, message string) {
	r.Problems = append(r.Problems, Problem{Source: source, Message: message})
}

// failClosed applies a ban that could not be read to every action of the kinds it may be about.
func (r *Rules) failClosed(ban Match, about ...kind) {
	if ban.Decision == approval.Run {
		return
	}
	for _, kind := range about {
		r.closed[kind].tighten(ban)
	}
}

// AllowedPrefixes lists the commands that a prefix_rule lets out of the sandbox, one for each
// choice of alternatives and at most maxPrefixes. The result is for reading only.
func (r *Rules) AllowedPrefixes() [][]string { return r.prefixes }

const maxPrefixes = 200

func (r *Rules) listPrefixes(start []string, rest [][]string) {
	if len(rest) == 0 {
		if !slices.ContainsFunc(r.prefixes, func(known []string) bool { return slices.Equal(known, start) }) {
			r.prefixes = append(r.prefixes, slices.Clone(start))
		}
		return
	}
	for _, word := range rest[0] {
		if len(r.prefixes) < maxPrefixes {
			r.listPrefixes(append(start, word), rest[1:])
		}
	}
}

func homeFolder() string {
	home, _ := os.UserHomeDir() // without one, paths below it become relative and match nothing
	return home
}
