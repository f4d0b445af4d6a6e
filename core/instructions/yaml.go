package instructions

import (
	"strconv"
	"strings"
)

// maxNesting is deeper than any key that skills define.
const maxNesting = 8

// node is a value in the part of YAML that skills are written in: block mappings, block sequences
// and scalars of every style. Anything else reads as text. The YAML libraries compile regular
// expressions at start-up, and refuse the common `description: Use when: ...`.
type node struct {
	text    string
	members map[string]node
	items   []node
}

func (n node) get(key string) node { return n.members[key] }

// line is the node's text on one line.
func (n node) line() string { return strings.Join(strings.Fields(n.text), " ") }

func parseYAML(text string) node { return parseBlock(strings.Split(text, "\n"), 0) }

// parseBlock reads a mapping or a sequence. Each entry owns the lines indented below it.
func parseBlock(lines []string, depth int) node {
	block := node{members: map[string]node{}}
	for len(lines) > 0 && depth < maxNesting {
		head, indent := strings.TrimSpace(lines[0]), indentOf(lines[0])
		if isEmpty(head) {
			lines = lines[1:]
			continue
		}
		end := 1
		for end < len(lines) && belongs(lines[end], indent, !isItem(head)) {
			end++
		}
		below := lines[1:end]
		if isItem(head) {
			first := strings.Repeat(" ", indent+1) + head[1:]
			block.items = append(block.items, parseBlock(append([]string{first}, below...), depth+1))
		} else if key, value, ok := strings.Cut(head, ":"); ok {
			block.members[strings.Trim(key, "\"' \t")] = parseValue(strings.TrimSpace(value), below, depth)
		}
		lines = lines[end:]
	}
	return block
}

// belongs allows for a sequence that is written at the indent of its key.
func belongs(line string, indent int, underKey bool) bool {
	text := strings.TrimSpace(line)
	if text == "" || indentOf(line) > indent {
		return true
	}
	return isEmpty(text) || underKey && indentOf(line) == indent && isItem(text)
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
func isEmpty(text string) bool { return text == "" || text[0] == '#' }
func isItem(text string) bool  { return text == "-" || strings.HasPrefix(text, "- ") }

// parseValue reads what follows a key. Lines below a bare key may be a block or wrapped text, so
// the node holds both readings and the caller takes the one that its key calls for.
func parseValue(first string, below []string, depth int) node {
	var value node
	if isEmpty(first) {
		value, first = parseBlock(below, depth+1), ""
	}
	lines := []string{first}
	for _, line := range below {
		if !strings.HasPrefix(line, "#") {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	switch header := withoutComment(first); {
	case header == "" || strings.Trim(header[1:], "+-123456789") != "":
		value.text = scalar(lines)
	case header[0] == '|':
		value.text = strings.TrimSpace(strings.Join(lines[1:], "\n"))
	case header[0] == '>':
		value.text = strings.TrimSpace(strings.Join(lines[1:], " "))
	default:
		value.text = scalar(lines)
	}
	return value
}

func scalar(lines []string) string {
	if text, ok := unquote(strings.TrimSpace(strings.Join(lines, " "))); ok {
		return text
	}
	for i, line := range lines {
		lines[i] = withoutComment(line)
	}
	text := strings.TrimSpace(strings.Join(lines, " "))
	if text == "~" || text == "null" {
		return ""
	}
	return text
}

func withoutComment(line string) string {
	text, _, _ := strings.Cut(" "+line, " #")
	return strings.TrimSpace(text)
}

// unquote reads a quoted scalar that has nothing but a comment after it.
func unquote(text string) (string, bool) {
	if text == "" || text[0] != '"' && text[0] != '\'' {
		return "", false
	}
	var out strings.Builder
	for quote, rest := text[0], text[1:]; rest != ""; {
		switch {
		case quote == '\'' && strings.HasPrefix(rest, "''"):
			rest = rest[1:]
		case rest[0] == quote:
			return out.String(), isEmpty(strings.TrimSpace(rest[1:]))
		case quote == '"' && rest[0] == '\\':
			if char, _, tail, err := strconv.UnquoteChar(rest, '"'); err == nil {
				out.WriteRune(char)
				rest = tail
				continue
			}
		}
		out.WriteByte(rest[0])
		rest = rest[1:]
	}
	return "", false
}
