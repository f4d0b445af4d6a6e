package execpolicy

import (
	"bytes"
	"regexp"
	"slices"
	"sync"
)

// lexemes matches a comment, or a string with the letters before it.
var lexemes = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`#.*|\w*(?s:"""(?:\\.|[^\\])*?"""|'''(?:\\.|[^\\])*?'''|"(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*')`)
})

var fields = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{|\{([A-Za-z_]\w*)`) })

// expandFStrings turns f"{name}" into "{name}".format(name=name). Codex's Starlark has f-strings,
// and the interpreter used here does not.
func expandFStrings(source []byte) []byte {
	if !bytes.Contains(source, []byte("{")) {
		return source
	}
	return lexemes().ReplaceAllFunc(source, func(lexeme []byte) []byte {
		if !bytes.HasPrefix(lexeme, []byte(`f"`)) && !bytes.HasPrefix(lexeme, []byte(`f'`)) {
			return lexeme
		}
		call, seen := slices.Concat(lexeme[1:], []byte(".format(")), map[string]bool{"": true}
		for _, field := range fields().FindAllSubmatch(lexeme, -1) {
			if name := string(field[1]); !seen[name] {
				call, seen[name] = append(call, name+"="+name+","...), true
			}
		}
		return append(call, ')')
	})
}
