package execpolicy

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/appserver/appserver/core/item"
)

// Actions guesses what the script reads, lists or searches, for a client to show. If any part of
// it does something else, the whole script is one unknown action. The path of a read is absolute.
func (s *Script) Actions(cwd string) []item.CommandAction {
	var actions []item.CommandAction
	for _, part := range s.found.Parts {
		if len(part.Words) == 2 && part.Words[0] == "cd" {
			cwd = absolute(part.Words[1], cwd)
			continue
		}
		action := guess(part.Words)
		if part.Piped && action.Path == "" && filters(part.Words, action) {
			continue
		}
		if action.Kind == item.UnknownAction || action.Kind == item.ReadAction && action.Path == "" {
			actions = nil
			break
		}
		if action.Kind == item.ReadAction {
			action.Path = absolute(action.Path, cwd)
		}
		action.Command = item.QuoteArgv(part.Words)
		actions = append(actions, action)
	}
	if len(actions) == 0 {
		return []item.CommandAction{{Command: s.source}}
	}
	return actions
}

// filters reports whether a command only trims or arranges what is piped to it.
func filters(words []string, action item.CommandAction) bool {
	switch words[0] {
	case "wc", "cut", "tr", "column":
		return true
	case "sort", "uniq": // these can name a file to write
		return len(operands(words[1:], "-k", "-t")) == 0 && !slices.ContainsFunc(words, func(word string) bool {
			return strings.HasPrefix(strings.TrimLeft(word, "-"), "o")
		})
	}
	return action.Kind == item.ReadAction
}

func guess(words []string) item.CommandAction {
	name, args := filepath.Base(words[0]), words[1:]
	if name == "git" && len(args) > 0 && (args[0] == "grep" || args[0] == "ls-files") {
		name, args = args[0], args[1:]
	}
	switch name {
	case "cat", "nl", "less", "more", "bat":
		return read(operands(args, "-w", "-s"))
	case "head", "tail":
		return read(operands(args, "-n", "-c"))
	case "sed":
		if len(args) > 1 && args[0] == "-n" && strings.TrimLeft(args[1], "0123456789,$") == "p" {
			return read(args[2:])
		}
	case "ls", "tree", "ls-files":
		return item.CommandAction{Kind: item.ListAction, Path: nth(operands(args, "-L", "-I"), 0)}
	case "grep", "egrep", "fgrep", "rg", "ag", "ack":
		found := operands(args, "-A", "-B", "-C", "-m", "-g", "-t", "--glob", "--type", "--include", "--exclude", "--max-count")
		if slices.Contains(args, "--files") {
			return item.CommandAction{Kind: item.ListAction, Path: nth(found, 0)}
		}
		return item.CommandAction{Kind: item.SearchAction, Query: nth(found, 0), Path: nth(found, 1)}
	case "find":
		return guessFind(args)
	}
	return item.CommandAction{}
}

func guessFind(args []string) item.CommandAction {
	action := item.CommandAction{Kind: item.ListAction}
	for i, arg := range args {
		switch {
		case i == 0 && !strings.HasPrefix(arg, "-"):
			action.Path = arg
		case arg == "-name" || arg == "-iname" || arg == "-path":
			action.Kind, action.Query = item.SearchAction, nth(args, i+1)
		case arg == "-delete" || strings.HasPrefix(arg, "-exec") || strings.HasPrefix(arg, "-ok") || strings.HasPrefix(arg, "-fp") || arg == "-fls":
			return item.CommandAction{}
		}
	}
	return action
}

func read(files []string) item.CommandAction {
	if len(files) > 1 {
		return item.CommandAction{}
	}
	return item.CommandAction{Kind: item.ReadAction, Path: nth(files, 0)}
}

// operands drops options, and the values of those named.
func operands(args []string, valued ...string) []string {
	var found []string
	for i := 0; i < len(args); i++ {
		if slices.Contains(valued, args[i]) {
			i++
		} else if !strings.HasPrefix(args[i], "-") {
			found = append(found, args[i])
		}
	}
	return found
}

func nth(words []string, n int) string {
	if n < len(words) {
		return words[n]
	}
	return ""
}
