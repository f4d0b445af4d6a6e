package execpolicy

import (
	"runtime"
	"slices"
	"strings"

	"github.com/appserver/appserver/core/approval"
	"github.com/appserver/appserver/core/execpolicy/shell"
)

// commandRule is a prefix_rule or a Bash(...) entry.
type commandRule struct {
	Match
	// head holds the leading whole words, each with its alternatives.
	head [][]string
	// tail is a pattern for the words after those, each led by the rule's separator.
	tail string
	// open lets any further words follow.
	open bool
}

// fit is how well a command matches a rule.
type fit int

const (
	noFit fit = iota
	possibleFit
	sureFit
)

// separator stands between words in a tail. A ban also finds its spaces inside a quoted word; an
// allow must not.
func (r *commandRule) separator() string {
	if r.Decision == approval.Run {
		return "\x01"
	}
	return " "
}

// fit matches a command whose program has been dealt with by the caller, if the rule names one.
func (r *commandRule) fit(words []shell.Word) fit {
	result := sureFit
	for i := 1; i < len(r.head); i++ {
		if i >= len(words) {
			return noFit
		}
		switch word := words[i]; {
		case slices.Contains(r.head[i], word.Text):
		case !word.Dynamic() || !slices.ContainsFunc(r.head[i], word.CouldBe):
			return noFit
		case word.Splits:
			return possibleFit
		default:
			result = possibleFit
		}
	}
	if r.tail == "" && r.open {
		return result
	}
	return min(result, r.fitTail(words[len(r.head):]))
}

func (r *commandRule) fitTail(words []shell.Word) fit {
	var text, shape strings.Builder
	separator := r.separator()
	for _, word := range words {
		text.WriteString(separator + word.Text)
		switch {
		case word.Shape == shell.Wild && word.Splits: // it may vanish, and its separator with it
			shape.WriteString(shell.Wild)
		case word.Dynamic():
			shape.WriteString(separator + word.Shape)
		default:
			shape.WriteString(separator + word.Text)
		}
	}
	longer := r.tail + separator + shell.Wild
	switch {
	case shell.Fits(r.tail, text.String()) || r.open && shell.Fits(longer, text.String()):
		return sureFit
	case shell.Overlap(r.tail, shape.String()) || r.open && shell.Overlap(longer, shape.String()):
		return possibleFit
	}
	return noFit
}

// spans reports whether a rule with a wildcard in its first word was meant for programs given by
// such a path: Bash(./scripts/*) is, Bash(ls*) is not.
func (r *commandRule) spans(program string) bool {
	first, _, _ := strings.Cut(r.tail, shell.Wild)
	return r.tail == "" || strings.Contains(first, "/") && !strings.Contains(program, "..")
}

// commandIndex finds rules by the file name of their program.
type commandIndex struct {
	named map[string][]namedRule
	// unnamed holds the rules with a wildcard in their first word.
	unnamed []*commandRule
	all     []*commandRule
}

// namedRule is a rule under one of the alternatives for its first word.
type namedRule struct {
	program string
	*commandRule
}

func (x *commandIndex) add(rule *commandRule) {
	x.all = append(x.all, rule)
	if len(rule.head) == 0 {
		x.unnamed = append(x.unnamed, rule)
		return
	}
	if x.named == nil {
		x.named = map[string][]namedRule{}
	}
	for _, program := range rule.head[0] {
		x.named[fileName(program)] = append(x.named[fileName(program)], namedRule{program, rule})
	}
}

func fileName(program string) string {
	name := program[strings.LastIndexByte(program, '/')+1:]
	if runtime.GOOS == "darwin" { // its file systems ignore case
		return strings.ToLower(name)
	}
	return name
}

// verbatimRule is a Bash(...) entry with operators in it. It is compared with the script's text.
type verbatimRule struct {
	Match
	pattern string
}

func (r *verbatimRule) matches(script string) bool {
	if r.Decision == approval.Run {
		return strings.TrimSpace(script) == r.pattern
	}
	return shell.Fits(shell.Wild+r.pattern+shell.Wild, spaced(script))
}

const operators = "|&;<>()`"

// spaced puts exactly one space around each word and each operator character.
func spaced(text string) string {
	var padded strings.Builder
	for _, r := range text {
		if strings.ContainsRune(operators, r) {
			padded.WriteString(" " + string(r) + " ")
		} else {
			padded.WriteRune(r)
		}
	}
	return " " + strings.Join(strings.Fields(padded.String()), " ") + " "
}
