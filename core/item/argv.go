package item

import "strings"

// QuoteArgv writes a command so that a POSIX shell, or a client's word splitter, reads the same words back.
func QuoteArgv(argv []string) string {
	quoted := make([]string, len(argv))
	for i, word := range argv {
		// Zsh expands a leading "=", and a first word with one would be an assignment.
		if word == "" || strings.ContainsFunc(word, needsQuotes) || word[0] == '=' || i == 0 && strings.Contains(word, "=") {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		quoted[i] = word
	}
	return strings.Join(quoted, " ")
}

func needsQuotes(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("_-+./:,@%=", r)
}
