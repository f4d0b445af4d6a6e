package core

import (
	"slices"
	"strings"

	"github.com/appserver/appserver/core/item"
	"github.com/appserver/appserver/rollout"
)

// unheardInput is what the user said in a turn that a crash cut off, and the history lacks. Steering
// is in the transcript when it is acknowledged, but enters the history only at the model's next step.
func (t *Thread) unheardInput(history []item.Entry) ([]item.Entry, error) {
	said, err := t.saidInCutTurn()
	if err != nil {
		return nil, err
	}
	var heard []string
	for i := len(history) - 1; i >= 0 && len(heard) < len(said); i-- {
		if words := userWords(history[i]); words != "" {
			heard = append(heard, words)
		}
	}
	var unheard []item.Entry
	for _, content := range slices.Backward(said) {
		text := strings.TrimSpace(item.TextOf(content))
		if slices.ContainsFunc(heard, func(words string) bool { return strings.Contains(words, text) }) {
			break
		}
		incoming, err := t.compose(Prompt{Content: content})
		if err != nil { // Codex took an image that we would not
			incoming = &message{entries: []item.Entry{item.TextMessage(item.User, text)}}
		}
		unheard = append(incoming.entries, unheard...)
	}
	return unheard, nil
}

// saidInCutTurn is the user's messages in the newest turn, if that has no stored end.
func (t *Thread) saidInCutTurn() (said [][]item.Input, err error) {
	if t.snapshot().lastTurnID == "" {
		return nil, nil
	}
	newest := rollout.TurnQuery{Limit: 1, Descending: true, View: rollout.ViewNone}
	page, err := t.log.Turns(newest)
	if err != nil || len(page.Turns) == 0 || page.Turns[0].Status != item.TurnInterrupted || !page.Turns[0].CompletedAt.IsZero() {
		return nil, err
	}
	newest.View = rollout.ViewFull
	page, err = t.log.Turns(newest)
	for _, turn := range page.Turns {
		for _, it := range turn.Items {
			if message, ok := it.(*item.UserMessage); ok {
				said = append(said, message.Content)
			}
		}
	}
	return said, err
}
