package shell

import (
	"slices"
	"strings"
)

// command records a command and whatever it runs in turn. input is nil where its standard input
// is not written in the script.
func (a *analyzer) command(command Command, input func() Word) {
	if len(command.Words) == 0 {
		return
	}
	if a.words += len(command.Words); a.words > maxWords || a.depth == maxDepth {
		a.Overflow = true
		return
	}
	a.depth++
	defer func() { a.depth-- }()
	a.Commands = append(a.Commands, command)

	program, args := command.Words[0].Name(), command.Words[1:]
	switch name := program.Text; {
	case program.Dynamic():
		a.Hidden = a.Hidden || couldWrap(program)
	case IsShell(name):
		a.shell(name, args, input)
	case name == "source" || name == ".":
		a.scriptFile("bash", afterDashes(args), input)
	case name == "eval":
		a.code(join(afterDashes(args)))
	case name == "trap" && len(afterDashes(args)) > 0:
		a.code(afterDashes(args)[0])
	case name == "alias" || name == "hash" || name == "mapfile" || name == "readarray":
		a.Hidden = a.Hidden || slices.ContainsFunc(args, func(arg Word) bool {
			return arg.Dynamic() || arg.Text == "-p" || strings.HasPrefix(arg.Text, "-C") || strings.Contains(arg.Text, "=")
		})
	case name == "find":
		a.find(args)
	default:
		if w := wrapperNamed(name); w != nil {
			a.wrapped(w, command, input)
		}
	}
}

// IsShell reports whether a program's file name is that of a shell.
func IsShell(name string) bool {
	return dialectOf(name) != 0 || name == "fish" || name == "csh" || name == "tcsh"
}

func couldWrap(program Word) bool {
	return slices.ContainsFunc([]string{"sh", "bash", "dash", "zsh", "ksh", "eval", "source", "trap", "find"}, program.CouldBe) ||
		slices.ContainsFunc(wrappers[:], func(w wrapper) bool { return program.CouldBe(w.name) })
}

func afterDashes(args []Word) []Word {
	if len(args) > 0 && args[0].Text == "--" {
		return args[1:]
	}
	return args
}

func join(words []Word) (joined Word) {
	texts := make([]string, len(words))
	for i, word := range words {
		if texts[i] = word.Text; word.Dynamic() {
			joined.Shape = Wild
		}
	}
	joined.Text = strings.Join(texts, " ")
	return joined
}

// code reads a word as a script. What is expanded into it could be any code at all.
func (a *analyzer) code(word Word) {
	a.Hidden = a.Hidden || word.Dynamic()
	a.script(word.Text)
}

func (a *analyzer) codeOf(shell string, word Word) {
	a.Hidden = a.Hidden || word.Dynamic()
	a.scriptOf(shell, word.Text)
}

func (a *analyzer) wrapped(w *wrapper, outer Command, input func() Word) {
	found := w.read(outer.Words[1:])
	a.Hidden = a.Hidden || found.vague
	switch {
	case found.script != nil && w.name == "env":
		a.codeOf("sh", join(append([]Word{{Text: "env"}, *found.script}, found.inner...)))
		a.Hidden = a.Hidden || strings.Contains(found.script.Text, `\`) // env has escapes of its own
	case found.script != nil:
		a.codeOf("sh", *found.script)
	case len(found.inner) == 0:
		if found.interactive || w.name == "su" || w.name == "script" {
			a.scriptFile("sh", nil, input)
		}
	case w.name == "xargs" && found.placeholder != "":
		a.command(Command{Words: fill(found.inner, found.placeholder), Fed: true}, nil)
	case w.name == "xargs":
		a.command(Command{Words: append(slices.Clip(found.inner), anything), Fed: true}, nil)
	default:
		a.command(Command{Words: found.inner, Fed: outer.Fed}, input)
		if w.joins {
			a.codeOf("sh", join(found.inner))
			a.Hidden = a.Hidden || w.name == "parallel" // it has a whole language for arguments
		}
	}
}

// shell follows a shell's options to its script.
func (a *analyzer) shell(name string, args []Word, input func() Word) {
	letters := ""
	for len(args) > 0 && strings.IndexAny(args[0].Text, "-+") == 0 {
		option := args[0]
		args = args[1:]
		a.Hidden = a.Hidden || option.Dynamic()
		values := 0
		switch text := option.Text; {
		case text == "--version" || text == "--help":
			return
		case text == "--rcfile" || text == "--init-file":
			values = 1
		case !strings.HasPrefix(text, "--"):
			letters += text[1:]
			values = strings.Count(strings.ToLower(text), "o")
		}
		args = args[min(values, len(args)):]
	}
	switch {
	case strings.Contains(letters, "c") && len(args) > 0:
		a.codeOf(name, args[0])
	case strings.Contains(letters, "s"):
		a.scriptFile(name, nil, input)
	default:
		a.scriptFile(name, args, input)
	}
}

// scriptFile handles a shell that reads its script from args[0], or else from its input.
func (a *analyzer) scriptFile(shell string, args []Word, input func() Word) {
	switch {
	case len(args) > 0 && args[0].Text != "/dev/stdin":
		file := args[0].Text
		a.Hidden = a.Hidden || strings.HasPrefix(file, "/dev/") || strings.HasPrefix(file, "/proc/")
		a.command(Command{Words: args}, input)
	case input != nil:
		a.codeOf(shell, input())
	default:
		a.Hidden = true
	}
}

func (a *analyzer) find(args []Word) {
	for len(args) > 0 {
		action := args[0].Text
		a.Hidden = a.Hidden || args[0].Splits && args[0].Shape == Wild
		args = args[1:]
		if action != "-exec" && action != "-execdir" && action != "-ok" && action != "-okdir" {
			continue
		}
		end := 0
		for end < len(args) && args[end].Text != ";" && (args[end].Text != "+" || end == 0 || args[end-1].Text != "{}") {
			end++
		}
		words := fill(args[:end], "{}")
		if end < len(args) && args[end].Text == "+" {
			words[end-1].Splits = true
		}
		a.command(Command{Words: words, Fed: true}, nil)
		args = args[end:]
	}
}
