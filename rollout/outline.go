package rollout

import (
	"bytes"
	"iter"
	"slices"
)

// span is a stretch of a thread's text that has not been rolled back: one turn with whatever
// follows it, or, with no id, records that precede any turn or follow a rollback.
type span struct {
	id         string
	start, end int
	// innerID is the second id under which Codex runs a review.
	innerID string
	ended   bool
	// compacts is set if the span holds a compaction.
	compacts bool
}

// owns reports whether an item among the span's lines is the span's own. A command that outlives
// its turn is stored in a later span.
func (s *span) owns(r *record) bool {
	if r.kind != kindItem || r.isUserMessage() {
		return true
	}
	id := r.turnID()
	return len(id) == 0 || string(id) == s.id || string(id) == s.innerID
}

// outline is where a thread's turns are. It is worked out from the end and only as far as someone
// has asked, because a rollback hides what comes before it and the newest turns are wanted most.
type outline struct {
	// spans are newest first, and cover the text from frontier on.
	spans    []span
	frontier int
	// hidden counts the turns before frontier that a rollback has yet to drop.
	hidden uint64
	// late holds the positions of items stored outside their turn, newest first, by turn id.
	late    map[string][]int
	damaged []int
}

// newestFirst yields the spans from the nth newest on, with their indexes.
func (o *outline) newestFirst(t *text, n int) iter.Seq2[int, span] {
	return func(yield func(int, span) bool) {
		var scratch []record
		for i := n; ; i++ {
			for i >= len(o.spans) && o.frontier > 0 {
				scratch = o.extend(t, scratch[:0])
			}
			if i >= len(o.spans) || !yield(i, o.spans[i]) {
				return
			}
		}
	}
}

// find returns the index of the newest span that matches, or of the end.
func (o *outline) find(t *text, matches func(span) bool) (int, bool) {
	for i, s := range o.newestFirst(t, 0) {
		if matches(s) {
			return i, true
		}
	}
	return len(o.spans), false
}

// turn finds a turn by its id.
func (o *outline) turn(t *text, id string) (span, error) {
	if i, ok := o.find(t, func(s span) bool { return s.id == id }); ok && id != "" {
		return o.spans[i], nil
	}
	return span{}, noSuchTurn(id)
}

// turnsFrom yields turns in either direction, beginning with the one that starts at pos or, if
// that is gone, with its neighbour.
func (o *outline) turnsFrom(t *text, pos int, descending bool) iter.Seq[span] {
	return func(yield func(span) bool) {
		first, found := o.find(t, func(s span) bool { return s.start <= pos })
		if descending {
			for _, s := range o.newestFirst(t, first) {
				if s.id != "" && !yield(s) {
					return
				}
			}
			return
		}
		if !found || o.spans[first].start < pos {
			first--
		}
		for i := first; i >= 0; i-- {
			if s := o.spans[i]; s.id != "" && !yield(s) {
				return
			}
		}
	}
}

// extend takes in the records back to the previous start of a turn or rollback.
func (o *outline) extend(t *text, records []record) []record {
	end, start, known := o.frontier, 0, len(t.damaged)
	var rolledBack uint64
	var endedID []byte
	for r := range t.backward(end) {
		records = append(records, *r)
		if r.kind == kindEnded {
			endedID = r.turnID()
		}
		if r.kind == kindRolledBack {
			if payload, ok := decode[storedRollback](t, r); ok {
				start, rolledBack = r.pos, uint64(payload.Turns)
				break
			}
		}
		if r.kind == kindStarted {
			start = r.pos
			if opener := reviewOpener(t, r, endedID); opener != nil {
				records, start = append(records, *opener), opener.pos
			}
			break
		}
	}
	slices.Reverse(records)
	for _, s := range slices.Backward(o.split(records, start, end)) {
		switch {
		case o.hidden == 0:
			o.spans = append(o.spans, s)
		case s.id != "":
			o.hidden--
		}
	}
	o.hidden += rolledBack
	o.frontier = start
	o.damaged = append(o.damaged, t.damaged[known:]...)
	return records
}

// reviewOpener finds the true start of a review by Codex, which announces the review, starts a
// turn with another id, and ends the turn under the first.
func reviewOpener(t *text, started *record, endedID []byte) *record {
	if len(endedID) == 0 || bytes.Equal(endedID, started.turnID()) {
		return nil
	}
	for r := range t.backward(started.pos) {
		if r.is("entered_review_mode", "EnteredReviewMode") && bytes.Equal(r.turnID(), endedID) {
			return r
		}
		if r.kind == kindStarted || r.kind == kindEnded || r.kind == kindRolledBack {
			break
		}
	}
	return nil
}

// split cuts records into spans. There is more than one only where turns have no start record, as
// in the oldest files: there a user's message opens a turn.
func (o *outline) split(records []record, start, end int) []span {
	spans := []span{{start: start, end: end}}
	inferred := false
	var late []*record
	for i := range records {
		r, current := &records[i], &spans[len(spans)-1]
		switch {
		case r.kind == kindStarted:
			current.innerID = string(r.turnID())
			if current.id = string(records[0].turnID()); current.id == "" {
				current.id = syntheticID("turn", r.pos)
			}
		case r.kind == kindEnded:
			current.ended = true
		case r.kind == kindCompacted:
			current.compacts = true
		case r.isUserMessage() && (current.id == "" || current.ended || inferred):
			next := inferTurn(records, i, end)
			current.end, inferred = next.start, next.innerID == ""
			if current.start == current.end {
				spans = spans[:len(spans)-1]
			}
			spans = append(spans, next)
		case i > 0 && !current.owns(r):
			late = append(late, r)
		}
	}
	for _, r := range slices.Backward(late) {
		if o.late == nil {
			o.late = map[string][]int{}
		}
		id := string(r.turnID())
		o.late[id] = append(o.late[id], r.pos)
	}
	return spans
}

// inferTurn opens a turn at the user's message records[i]. If only its start record was lost, a
// later record still names it.
func inferTurn(records []record, i, end int) span {
	turn := span{id: syntheticID("turn", records[i].pos), start: records[i].pos, end: end}
	if i > 0 && records[i-1].kind == kindEntry && string(peekString(records[i-1].payload, `"role":"`)) == "user" {
		turn.start = records[i-1].pos
	}
	for j := i; j < len(records) && (j == i || !records[j].isUserMessage()); j++ {
		if r := &records[j]; r.kind == kindEnded || r.kind == kindItem && j == i {
			if id := string(r.turnID()); id != "" {
				turn.id, turn.innerID = id, id
			}
			break
		}
	}
	return turn
}
