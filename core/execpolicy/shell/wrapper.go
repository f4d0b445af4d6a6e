package shell

import (
	"slices"
	"strings"
)

// wrapper describes a program that runs the command in its arguments. Lists are separated by
// spaces, and options have their dashes.
type wrapper struct {
	name string
	// verb is the subcommand that does so, if the program has several.
	verb string
	// valued options take a value; that of a script option is shell code.
	valued, script string
	// With an idle option nothing is run; with an interactive one, a shell if no command is given.
	idle, interactive string
	// operands is the number of words between the options and the command.
	operands int
	// joins says that the command's words are joined and given to a shell.
	joins bool
}

var wrappers = [...]wrapper{
	{name: "--"}, // left over from `time --`
	{name: "builtin"},
	{name: "bundle", verb: "exec"},
	{name: "busybox"},
	{name: "caffeinate", valued: "-t -w"},
	{name: "chroot", valued: "--userspec --groups", operands: 1},
	{name: "chrt", valued: "-T -P -D", operands: 1},
	{name: "command", idle: "-v -V"},
	{name: "doas", valued: "-u -C", interactive: "-s"},
	{name: "env", valued: "-u -C -a -P --unset --chdir --argv0", script: "-S --split-string"},
	{name: "exec", valued: "-a"},
	{name: "fakeroot", valued: "-l -s -i -b --lib --faked"},
	{name: "flock", valued: "-w -E --timeout --wait --conflict-exit-code", script: "-c --command", operands: 1},
	{name: "gtimeout", valued: "-s -k --signal --kill-after", operands: 1},
	{name: "ionice", valued: "-c -n --class --classdata"},
	{name: "ltrace", valued: "-o -e -p -s -u -a -n -l"},
	{name: "nice", valued: "-n --adjustment"},
	{name: "nocorrect"},
	{name: "noglob"},
	{name: "nohup"},
	{name: "npm", verb: "exec", valued: "-p -w --package --workspace", script: "-c --call"},
	{name: "npx", valued: "-p -w --package --workspace", script: "-c --call"},
	{name: "nsenter", valued: "-t -S -G --target"},
	{name: "parallel", valued: "-j -n -N -S -a -I --jobs", joins: true},
	{name: "pnpm", verb: "exec"},
	{name: "poetry", verb: "run"},
	{name: "prlimit"},
	{name: "runuser", valued: "-u -g -G -s --user --group --shell", script: "-c --command"},
	{name: "script", valued: "-O -I -B -T -E -m", script: "-c --command", operands: 1},
	{name: "setpriv", valued: "--reuid --regid --groups --inh-caps --bounding-set"},
	{name: "setsid"},
	{name: "stdbuf", valued: "-i -o -e --input --output --error"},
	{name: "strace", valued: "-o -e -p -s -u -a -E -P -I -b -S"},
	{name: "su", valued: "-g -G -s --group --shell", script: "-c --command", operands: 1},
	{
		name: "sudo", idle: "-l -e", interactive: "-s -i --shell --login",
		valued: "-u -g -h -p -C -D -R -T -U -r -t --user --group --host --prompt --close-from --chdir --chroot " +
			"--command-timeout --other-user --role --type",
	},
	{name: "taskset", operands: 1},
	{name: "time", valued: "-f -o --format --output"},
	{name: "timeout", valued: "-s -k --signal --kill-after", operands: 1},
	{name: "unbuffer"},
	{name: "unshare", valued: "-R -w -S -G --root --wd --setuid --setgid --propagation --map-user --map-group"},
	{name: "uv", verb: "run", valued: "-p -w --python --with --project --directory --extra --group --package --env-file"},
	{name: "valgrind"},
	{name: "watch", valued: "-n -q --interval --equexit", joins: true},
	{name: "xargs", valued: "-a -d -E -I -J -L -n -P -s --arg-file --delimiter --max-args --max-procs --max-chars --process-slot-var"},
	{name: "xvfb-run", valued: "-n -s -e -f -p -w"},
	{name: "yarn", verb: "exec"},
}

func wrapperNamed(name string) *wrapper {
	for i := range wrappers {
		if wrappers[i].name == name {
			return &wrappers[i]
		}
	}
	return nil
}

// wrapping is what a wrapper was told to do.
type wrapping struct {
	inner       []Word
	script      *Word
	interactive bool
	// vague says that a word before the command may expand to a command itself.
	vague bool
	// placeholder is what xargs replaces with its input.
	placeholder string
}

// read takes the wrapper's own arguments off the front.
func (w *wrapper) read(args []Word) (found wrapping) {
	if w.verb != "" {
		if len(args) == 0 || args[0].Text != w.verb {
			return found
		}
		args = args[1:]
	}
	for operands := w.operands; len(args) > 0; args = args[1:] {
		arg := args[0]
		name, _, assigns := strings.Cut(arg.Text, "=")
		switch {
		case strings.HasPrefix(arg.Text, "-"):
			option, value, takes := w.option(arg)
			if listed(w.idle, option) {
				return found
			}
			if takes && value.Text == "" && len(args) > 1 && !strings.HasSuffix(arg.Text, "=") {
				args = args[1:]
				value = args[0]
			}
			found.note(w, option, value)
			found.vague = found.vague || value.Splits || arg.Dynamic() && value.Text == ""
		case operands > 0:
			operands--
			found.vague = found.vague || arg.Splits
		case assigns && (w.name == "env" || w.name == "sudo"):
			found.vague = found.vague || arg.Splits || steersShell(name)
		default:
			found.inner = args
			return found
		}
	}
	return found
}

func (found *wrapping) note(w *wrapper, option string, value Word) {
	switch {
	case listed(w.script, option):
		found.script = &value
	case listed(w.interactive, option):
		found.interactive = true
	case option == "-I" || option == "-J":
		found.placeholder = value.Text
	case strings.HasPrefix(option, "-i") || strings.HasPrefix(option, "--rep"):
		found.placeholder = "{}"
		if value.Text != "" {
			found.placeholder = value.Text
		}
	}
}

// option picks the option that matters from a cluster, with the value that is attached to it.
func (w *wrapper) option(arg Word) (option string, value Word, takes bool) {
	value = arg
	if strings.HasPrefix(arg.Text, "--") {
		option, value.Text, _ = strings.Cut(arg.Text, "=")
		return option, value, listed(w.valued, option) || listed(w.script, option)
	}
	for i := 1; i < len(arg.Text); i++ {
		option, value.Text = "-"+arg.Text[i:i+1], arg.Text[i+1:]
		takes = listed(w.valued, option) || listed(w.script, option)
		if takes || listed(w.idle, option) || listed(w.interactive, option) || w.name == "xargs" && strings.Contains("-i-e-l", option) {
			return option, value, takes
		}
	}
	return arg.Text, Word{}, false
}

// listed also accepts a long option that is cut short, as getopt does.
func listed(options, option string) bool {
	for known := range strings.FieldsSeq(options) {
		if known == option || len(option) > 2 && option[1] == '-' && strings.HasPrefix(known, option) {
			return true
		}
	}
	return false
}

// Wraps reports whether these words, followed by others, would run those as a command or a script.
func Wraps(prefix []string) bool {
	words := make([]Word, 0, len(prefix)+1)
	for _, word := range prefix {
		words = append(words, Word{Text: word})
	}
	a := analyzer{dialect: dialectOf("bash")}
	a.command(Command{Words: append(words, anything)}, nil)
	return a.Hidden || a.Overflow
}

// fill stands in for xargs and find, which put a name wherever the placeholder is.
func fill(words []Word, placeholder string) []Word {
	words = slices.Clone(words)
	for i, word := range words {
		if strings.Contains(word.Text, placeholder) {
			words[i].Shape = Wild
			if !word.Dynamic() {
				words[i].Shape = strings.ReplaceAll(word.Text, placeholder, Wild)
			}
		}
	}
	return words
}
