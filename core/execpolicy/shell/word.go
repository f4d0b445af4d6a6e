package shell

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"mvdan.cc/sh/v3/syntax"
)

// Wild stands for any run of characters in a Shape or a pattern. No argument can hold it.
const Wild = "\x00"

// Word is one argument of a command.
type Word struct {
	// Text is the word without its quotes. Expansions stay as they were written.
	Text string
	// Shape is empty if Text is the value. Otherwise it has Wild for what only a run would tell.
	Shape string
	// Splits says that more words may follow from this one; Shape then describes the first.
	Splits bool
}

// anything is any number of words, or none.
var anything = Word{Text: "$_", Shape: Wild, Splits: true}

// Dynamic reports whether the word's value depends on the run.
func (w Word) Dynamic() bool { return w.Shape != "" }

// CouldBe reports whether the word may have the given value.
func (w Word) CouldBe(value string) bool {
	return w.Text == value || w.Dynamic() && Fits(w.Shape, value)
}

// Name is the file name of the program that the word stands for.
func (w Word) Name() Word {
	w.Text = w.Text[strings.LastIndexByte(w.Text, '/')+1:]
	w.Shape = w.Shape[strings.LastIndexByte(w.Shape, '/')+1:]
	if last := strings.LastIndex(w.Shape, Wild); last >= 0 {
		w.Shape = w.Shape[last:] // the unknown part may hold a slash
	} else {
		w.Shape = ""
	}
	return w
}

// Fits reports whether text matches a pattern in which only Wild is special.
func Fits(pattern, text string) bool {
	first, pattern, wild := strings.Cut(pattern, Wild)
	text, ok := strings.CutPrefix(text, first)
	if !ok || !wild {
		return ok && text == ""
	}
	for {
		piece, rest, more := strings.Cut(pattern, Wild)
		if !more {
			return strings.HasSuffix(text, piece)
		}
		if _, text, ok = strings.Cut(text, piece); !ok {
			return false
		}
		pattern = rest
	}
}

// Overlap reports whether some text fits both patterns.
func Overlap(a, b string) bool {
	i, j := strings.Index(a, Wild), strings.Index(b, Wild)
	if i < 0 || j < 0 {
		return i < 0 && Fits(b, a) || j < 0 && Fits(a, b)
	}
	endA, endB := a[strings.LastIndex(a, Wild)+1:], b[strings.LastIndex(b, Wild)+1:]
	return a[:min(i, j)] == b[:min(i, j)] && (strings.HasSuffix(endA, endB) || strings.HasSuffix(endB, endA))
}

// wordReader works out one Word from its parts.
type wordReader struct {
	source      string
	text, shape strings.Builder
	dynamic     bool
	splits      bool
	// open says that the rest of the word adds nothing to its shape.
	open bool
}

func readWord(source string, parts []syntax.WordPart) Word {
	if len(parts) == 1 {
		if lit, ok := parts[0].(*syntax.Lit); ok && !strings.ContainsAny(lit.Value, `\*?[~=(`) {
			return Word{Text: lit.Value}
		}
	}
	r := wordReader{source: source}
	for i, part := range parts {
		if lit, ok := part.(*syntax.Lit); ok {
			r.bare(lit.Value, i == 0, i == len(parts)-1)
		} else {
			r.part(part, false)
		}
	}
	return r.word()
}

// readHeredoc gives the text that a here-document feeds to its command.
func readHeredoc(source string, redirect *syntax.Redirect) Word {
	if redirect.Hdoc == nil {
		return Word{}
	}
	delimiter := redirect.Word.Lit()
	quoted := delimiter == "" || strings.Contains(delimiter, `\`)
	r := wordReader{source: source}
	for _, part := range redirect.Hdoc.Parts {
		switch lit, ok := part.(*syntax.Lit); {
		case !ok:
			r.part(part, true)
		case quoted:
			r.known(lit.Value)
		default:
			r.unescape(lit.Value, "$`\\")
		}
	}
	return r.word()
}

func (r *wordReader) word() Word {
	if !r.dynamic {
		return Word{Text: r.text.String()}
	}
	return Word{Text: r.text.String(), Shape: r.shape.String(), Splits: r.splits}
}

func (r *wordReader) known(text string) {
	r.text.WriteString(text)
	if !r.open {
		r.shape.WriteString(text)
	}
}

func (r *wordReader) unknown(spelling, shape string) {
	r.text.WriteString(spelling)
	if !r.open {
		r.shape.WriteString(shape)
	}
	r.dynamic = true
}

// bare reads unquoted text, in which the shell expands tildes and globs.
func (r *wordReader) bare(text string, first, last bool) {
	closing := strings.LastIndexByte(text, ']')
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
			r.known(text[i : i+1])
		case c == '~' && i == 0 && first:
			r.unknown("~", "/"+Wild)
			r.open = !strings.HasPrefix(text, "~/")
		case c == '=' && i == 0 && first && len(text) > 1 && unicode.IsLetter(rune(text[1])): // zsh puts the path of that program here
			r.unknown("=", Wild+"/")
		case c == '*' || c == '?':
			r.unknown(text[i:i+1], Wild)
			r.splits = true
		case c == '(' || c == '[' && (!last || i < closing):
			r.unknown(text[i:i+1], Wild)
			r.splits, r.open = true, true
		default:
			r.known(text[i : i+1])
		}
	}
}

// unescape reads text in which a backslash escapes only the given characters.
func (r *wordReader) unescape(text, escapable string) {
	for {
		before, after, found := strings.Cut(text, `\`)
		r.known(before)
		if !found {
			return
		}
		if after != "" && strings.Contains(escapable, after[:1]) {
			r.known(after[:1])
			after = after[1:]
		} else {
			r.known(`\`)
		}
		text = after
	}
}

// ansi reads the inside of $'...'.
func (r *wordReader) ansi(text string) {
	for text != "" {
		value, multibyte, rest, err := strconv.UnquoteChar(text, '\'')
		switch {
		case err != nil || value == 0:
			r.unknown(text, Wild)
			return
		case multibyte:
			r.known(string(value))
		default:
			r.known(string([]byte{byte(value)}))
		}
		text = rest
	}
}

func (r *wordReader) part(part syntax.WordPart, quoted bool) {
	switch part := part.(type) {
	case *syntax.Lit:
		r.unescape(part.Value, "$`\\\"")
	case *syntax.SglQuoted:
		if part.Dollar {
			r.ansi(part.Value)
		} else {
			r.known(part.Value)
		}
	case *syntax.DblQuoted:
		for _, inner := range part.Parts {
			r.part(inner, true)
		}
	case *syntax.ProcSubst:
		r.unknown("/dev/fd/$_", "/dev/fd/"+Wild)
	case *syntax.BraceExp: // a sequence; lists are expanded before
		r.unknown("$_", Wild)
		r.splits = true
	default:
		r.expansion(part, quoted)
	}
}

func (r *wordReader) expansion(part syntax.WordPart, quoted bool) {
	spelling, list := "$_", false
	if from, to := part.Pos().Offset(), part.End().Offset(); from < to && to <= uint(len(r.source)) && to-from <= 64 {
		spelling = r.source[from:to]
	}
	if param, ok := part.(*syntax.ParamExp); ok {
		if name := strings.Trim(spelling, "${}"); name == "HOME" || name == "PWD" {
			r.unknown(spelling, "/"+Wild)
			return
		}
		list = param.Excl || param.Flags != nil || spelling == "$_" || strings.Contains(spelling, "@")
	}
	r.unknown(spelling, Wild)
	if !quoted || list {
		r.splits, r.open = true, true
	}
}

// maxBraces bounds both the braces in a word and the words that they expand to.
const maxBraces = 1024

// appendWords adds what one word of the source becomes by brace expansion.
func appendWords(words []Word, source string, word *syntax.Word) (_ []Word, ok bool) {
	braces := 0
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			braces += strings.Count(lit.Value, "{")
		}
	}
	if braces > maxBraces {
		return words, false
	}
	split := syntax.Word{Parts: word.Parts}
	if braces == 0 || !syntax.SplitBraces(&split) {
		return append(words, readWord(source, word.Parts)), true
	}
	variants := expandBraces(split.Parts)
	for _, parts := range variants {
		if word := readWord(source, parts); word.Text != "" {
			words = append(words, word)
		}
	}
	return words, variants != nil
}

// expandBraces gives nil if there would be too many words.
func expandBraces(parts []syntax.WordPart) [][]syntax.WordPart {
	variants := [][]syntax.WordPart{nil}
	for _, part := range parts {
		brace, ok := part.(*syntax.BraceExp)
		if !ok || brace.Sequence {
			for i := range variants {
				variants[i] = append(variants[i], part)
			}
			continue
		}
		var endings, longer [][]syntax.WordPart
		for _, element := range brace.Elems {
			inner := expandBraces(element.Parts)
			if endings = append(endings, inner...); inner == nil || len(endings)*len(variants) > maxBraces {
				return nil
			}
		}
		for _, start := range variants {
			for _, ending := range endings {
				longer = append(longer, slices.Concat(start, ending))
			}
		}
		variants = longer
	}
	return variants
}
