package tool

import (
	"bytes"
	"unicode/utf8"
)

// edited is the text that a shell reads when keys are typed at its terminal. It knows the terminal's
// own editing keys, not a line editor's cursor, history or completion.
func edited(keys string) string {
	const cancel, flush, backspace, eraseLine, eraseWord, rubout = 0x03, 0x04, 0x08, 0x15, 0x17, 0x7f
	var text []byte
	// line is where the current line begins, and command where the lines that it continues do.
	var line, command int
	for _, key := range []byte(keys) {
		switch key {
		case '\r', '\n':
			continued := bytes.HasSuffix(text, []byte(`\`))
			text = append(text, '\n')
			if line = len(text); !continued {
				command = line
			}
		case cancel:
			text, line = text[:command], command
		case eraseLine:
			text = text[:line]
		case eraseWord:
			text = text[:line+bytes.LastIndexAny(bytes.TrimRight(text[line:], " \t"), " \t")+1]
		case backspace, rubout:
			_, size := utf8.DecodeLastRune(text[line:])
			text = text[:len(text)-size]
		case flush:
		default:
			text = append(text, key)
		}
	}
	return string(text)
}

// unfinishedLine is what a shell still holds of edited text: all after the last line end that no
// backslash continues.
func unfinishedLine(text string) string {
	for i := len(text) - 1; i >= 0; i-- {
		if text[i] == '\n' && (i == 0 || text[i-1] != '\\') {
			return text[i+1:]
		}
	}
	return text
}
