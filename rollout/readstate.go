package rollout

import (
	"errors"
	"fmt"

	"github.com/appserver/appserver/core/item"
)

// ErrReadStateChanged refuses a mark that was made without seeing the thread's latest state.
var ErrReadStateChanged = errors.New("read state changed")

// ReadState is what the user has yet to read. It follows from the turns and the last mark, so a
// turn costs no write for it.
type ReadState struct {
	// Unread is set if there is anything. FirstTurn is then empty if the user marked it all unread.
	Unread    bool
	FirstTurn string
	// Revision changes with each mark and each turn that ends.
	Revision string
}

// readMark is the user's last mark, and the newest turn that had ended by then.
type readMark struct {
	Count   int    `json:"count"`
	Unread  bool   `json:"unread,omitzero"`
	TurnID  string `json:"turn_id,omitzero"`
	EndedAt int64  `json:"ended_at_ms,omitzero"`
}

// ReadState reports what is unread in the thread.
func (r *Reader) ReadState() (state ReadState, err error) {
	info := r.Info()
	notes, err := r.store.readNotes(info.ID)
	if err != nil {
		return state, err
	}
	err = r.read(func(t *text, o *outline) error {
		state, _ = readState(t, o, notes.Read, info.ours)
		return nil
	})
	return state, err
}

// MarkRead marks a thread read or unread if its state is still of that revision. It returns the
// state afterwards, also with ErrReadStateChanged.
func (s *Store) MarkRead(id string, read bool, revision string) (state ReadState, err error) {
	reader, err := s.persistent(id)
	if err != nil {
		return state, err
	}
	ours := reader.Info().ours
	err = s.editNotes(id, func(n *notes) error {
		return reader.read(func(t *text, o *outline) error {
			var newest item.Turn
			if state, newest = readState(t, o, n.Read, ours); state.Revision != revision {
				return ErrReadStateChanged
			}
			n.Read = &readMark{valueOf(n.Read).Count + 1, !read, newest.ID, millis(newest.CompletedAt)}
			state, _ = readState(t, o, n.Read, ours)
			return nil
		})
	})
	return state, err
}

// readState also returns the newest turn that has ended. A thread of Codex's counts as read until
// it has been marked here.
func readState(t *text, o *outline, mark *readMark, ours bool) (state ReadState, newest item.Turn) {
	for s := range o.turnsFrom(t, t.size, true) {
		if !s.ended {
			continue
		}
		turn := readTurn(t, o, s, ViewNone)
		if newest.ID == "" {
			newest = turn
		}
		if mark == nil || mark.Unread || turn.ID == mark.TurnID || millis(turn.CompletedAt) < mark.EndedAt {
			break
		}
		state.FirstTurn = turn.ID
	}
	if mark == nil && ours && newest.ID != "" {
		for r := range t.forward(0, t.size) {
			if r.kind == kindStarted {
				state.FirstTurn = string(r.turnID())
				break
			}
		}
	}
	state.Unread = state.FirstTurn != "" || valueOf(mark).Unread
	state.Revision = fmt.Sprintf("%d/%s", valueOf(mark).Count, newest.ID)
	return state, newest
}
