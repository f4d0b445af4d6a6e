package config

import (
	"bytes"
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// splicer collects the smallest changes of text that turn a document into the wanted tree.
type splicer struct {
	doc     *document
	wanted  tree
	newline string
	// kept are the statements whose header stays, and assigned is the paths of their values.
	kept     []statement
	assigned map[string]bool
	changes  []change
}

type change struct {
	start, end int
	text       string
	// order sorts changes at one offset: a value's end, then lines for the table that is open
	// there, then new headers.
	order int
}

const (
	inValue = iota
	inTable
	newHeader
	removal
)

// splice returns the document's text, changed to hold wanted.
func splice(doc *document, wanted tree) []byte {
	s := &splicer{doc: doc, wanted: wanted, newline: "\n", assigned: map[string]bool{}}
	if i := bytes.IndexByte(doc.text, '\n'); i > 0 && doc.text[i-1] == '\r' {
		s.newline = "\r\n"
	}
	for _, statement := range doc.layout().statements {
		s.revise(statement)
	}
	s.addMissing(nil, nil, doc.tree, wanted)
	return s.text()
}

func (s *splicer) revise(st statement) {
	stays := s.survives(st.path[:st.section])
	if stays {
		s.kept = append(s.kept, st)
	}
	value := lookup(s.wanted, st.path...)
	switch {
	case !stays, !st.header && (value == nil || !s.survives(st.path[:len(st.path)-1])):
		s.changes = append(s.changes, change{st.start, st.end, "", removal})
	case !st.header:
		s.assigned[joinKey(st.path...)] = true
		s.reviseValue(st.value, lookup(s.doc.tree, st.path...), value)
	}
}

// survives reports whether each table and array of tables on the way to path still is one.
func (s *splicer) survives(path []string) bool {
	var old, wanted any = s.doc.tree, s.wanted
	for _, key := range path {
		if old, wanted = lookup(old, key), lookup(wanted, key); !sameKind(old, wanted) {
			return false
		}
	}
	return true
}

func sameKind(old, wanted any) bool {
	if tableAt(old) != nil {
		return tableAt(wanted) != nil
	}
	_, isArray := old.([]any)
	return isArray && tableArray(wanted) != nil
}

// reviseValue edits inside an inline table or an array that only changes or grows, so that its
// layout and comments stay. Anything else is written afresh.
func (s *splicer) reviseValue(at span, old, wanted any) {
	if reflect.DeepEqual(old, wanted) {
		return
	}
	added, grows := additions(old, wanted)
	if !grows || len(at.parts) == 0 || slices.ContainsFunc(at.parts, func(part span) bool {
		return part.end == 0 || len(part.key) > 1 || lookup(wanted, part.key...) == nil
	}) {
		s.changes = append(s.changes, change{at.start, at.end, inline(wanted), inValue})
		return
	}
	for _, part := range at.parts {
		s.reviseValue(part, lookup(old, part.key...), lookup(wanted, part.key...))
	}
	if end := at.parts[len(at.parts)-1].end; len(added) > 0 {
		s.changes = append(s.changes, change{end, end, ", " + strings.Join(added, ", "), inValue})
	}
}

// additions writes the members that wanted has beyond old, if both are tables or both are arrays.
func additions(old, wanted any) (added []string, ok bool) {
	if tableAt(old) != nil && tableAt(wanted) != nil {
		members := merged(nil, tableAt(wanted))
		for key := range tableAt(old) {
			delete(members, key)
		}
		return assignments(nil, members), true
	}
	before, wasArray := old.([]any)
	after, isArray := wanted.([]any)
	for _, element := range after[min(len(before), len(after)):] {
		added = append(added, inline(element))
	}
	return added, wasArray && isArray
}

// addMissing writes what no statement that stays accounts for. header is path without its indexes.
func (s *splicer) addMissing(path, header []string, old, wanted tree) {
	missing := tree{}
	for _, key := range sortedKeys(wanted) {
		path, header := extend(path, key), extend(header, key)
		switch {
		case s.assigned[joinKey(path...)], reflect.DeepEqual(old[key], wanted[key]):
		case !sameKind(old[key], wanted[key]):
			missing[key] = wanted[key]
		case tableAt(old[key]) != nil:
			s.addMissing(path, header, tableAt(old, key), tableAt(wanted, key))
		default:
			before, after := tableArray(old[key]), tableArray(wanted[key])
			shared := min(len(before), len(after))
			for i := range shared {
				s.addMissing(extend(path, strconv.Itoa(i)), header, tableAt(before[i]), tableAt(after[i]))
			}
			s.addSections(path, sections(header, after[shared:]))
		}
	}
	plain, nested := split(missing)
	s.addLines(path, header, plain)
	for _, key := range sortedKeys(nested) {
		s.addSections(path, sections(extend(header, key), nested[key]))
	}
}

// addLines puts keys after the last line that writes the table, or else under a new header.
func (s *splicer) addLines(path, header []string, plain tree) {
	if len(plain) == 0 {
		return
	}
	for _, st := range slices.Backward(s.kept) {
		if st.section <= len(path) && st.within(path) {
			s.insert(st.end, assignments(path[st.section:], plain), inTable)
			return
		}
	}
	if len(path) == 0 {
		s.insert(s.beforeFirstHeader(), assignments(nil, plain), inTable)
	} else {
		s.addSections(path, sections(header, plain))
	}
}

func (st statement) within(path []string) bool {
	return len(st.path) >= len(path) && slices.Equal(st.path[:len(path)], path)
}

// beforeFirstHeader also stays clear of the comment that introduces that header.
func (s *splicer) beforeFirstHeader() int {
	statements := s.doc.layout().statements
	if len(statements) == 0 {
		return len(s.doc.text)
	}
	offset := statements[0].start
	for offset > 0 {
		previous := bytes.LastIndexByte(s.doc.text[:offset-1], '\n') + 1
		if line := bytes.TrimSpace(s.doc.text[previous:offset]); len(line) == 0 || bytes.HasPrefix(line, []byte("#:")) {
			break
		}
		offset = previous
	}
	return offset
}

// addSections puts new headers after the last section that writes to the table at path.
func (s *splicer) addSections(path, lines []string) {
	if len(lines) == 0 {
		return
	}
	offset, open := len(s.doc.text), false
	for _, st := range s.doc.layout().statements {
		if open = len(path) > 0 && st.within(path) || open && !st.header; open {
			offset = st.end
		}
	}
	s.insert(offset, lines, newHeader)
}

func (s *splicer) insert(offset int, lines []string, order int) {
	s.changes = append(s.changes, change{offset, offset, strings.Join(lines, s.newline) + s.newline, order})
}

func (s *splicer) text() []byte {
	slices.SortStableFunc(s.changes, func(a, b change) int { return cmp.Or(a.start-b.start, a.order-b.order) })
	var text []byte
	done := 0
	for _, c := range s.changes {
		text = append(text, s.doc.text[done:c.start]...)
		if len(text) == 0 {
			c.text = strings.TrimPrefix(c.text, s.newline)
		} else if (c.order == inTable || c.order == newHeader) && text[len(text)-1] != '\n' {
			text = append(text, s.newline...)
		}
		text, done = append(text, c.text...), c.end
	}
	return append(text, s.doc.text[done:]...)
}
