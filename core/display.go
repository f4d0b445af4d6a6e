package core

import (
	"strings"
	"time"

	"github.com/appserver/appserver/core/event"
	"github.com/appserver/appserver/core/item"
	"github.com/appserver/appserver/internal/model"
)

const planStart, planEnd = "<proposed_plan>", "</proposed_plan>"

// display turns one streamed response into items.
type display struct {
	turn *Turn
	// silent keeps the model's messages out of the transcript; plans looks for a proposed plan in them.
	silent, plans bool
	open          map[string]*openItem
	// finished holds the entries up to the last whole message, and pending those since.
	finished, pending []item.Entry
}

type openItem struct {
	started item.Item
	text    strings.Builder
	// sent is how much of text has gone out as deltas, where a plan is being held back.
	sent int
}

func (d *display) handle(e model.Event) {
	switch e.Kind {
	case model.MessageStarted:
		if !d.silent {
			d.start(&item.AgentMessage{Header: item.Header{ID: e.ItemID}, Phase: e.Phase})
		}
	case model.ReasoningStarted:
		d.start(&item.Reasoning{Header: item.Header{ID: e.ItemID}})
	case model.MessageDelta:
		if open := d.open[e.ItemID]; open != nil {
			open.text.WriteString(e.Text)
			if d.plans {
				e.Text = beforePlan(open.text.String()[open.sent:])
				open.sent += len(e.Text)
			}
			if e.Text != "" || !d.plans {
				d.delta(event.MessageText, e)
			}
		}
	case model.SummaryPartAdded:
		d.delta(event.SummaryPart, e)
	case model.SummaryDelta:
		d.delta(event.SummaryText, e)
	case model.ReasoningDelta:
		d.delta(event.ReasoningText, e)
	case model.OutputDone:
		d.finish(e.ItemID, e.Output)
	case model.Retrying:
		d.closeOpen(false)
		d.finished, d.pending = nil, nil
		d.turn.emit(event.Failure{Error: e.Err, WillRetry: true})
	}
}

func (d *display) start(it item.Item) {
	if d.open == nil {
		d.open = map[string]*openItem{}
	}
	d.open[it.Head().ID] = &openItem{started: it}
	d.turn.start(it)
}

func (d *display) delta(kind event.DeltaKind, e model.Event) {
	d.turn.emit(event.Delta{Kind: kind, ItemID: e.ItemID, Index: e.Index, Text: e.Text})
}

func (d *display) finish(id string, output *model.Output) {
	var done item.Item
	switch {
	case output.Message != nil:
		d.finished, d.pending = append(append(d.finished, d.pending...), output.Entry), nil
		d.turn.answer, done = output.Message, output.Message
	case output.Reasoning != nil:
		d.pending, done = append(d.pending, output.Entry), output.Reasoning
	}
	open := d.open[id]
	if open == nil || done == nil {
		return
	}
	delete(d.open, id)
	*done.Head() = *open.started.Head()
	if output.Message != nil && d.plans {
		d.completeAndPropose(output.Message, open.sent)
	} else {
		d.turn.complete(done)
	}
}

// completeAndPropose moves a plan from the message to an item of its own, since clients show both.
func (d *display) completeAndPropose(message *item.AgentMessage, sent int) {
	before, rest, proposed := strings.Cut(message.Text, planStart)
	plan, after, _ := strings.Cut(rest, planEnd)
	if message.Text = before + after; sent < len(message.Text) {
		d.delta(event.MessageText, model.Event{ItemID: message.ID, Text: message.Text[sent:]})
	}
	d.turn.complete(message)
	if proposed {
		d.turn.show(&item.Plan{Header: item.Header{ID: message.ID + "-plan"}, Text: strings.TrimSpace(plan)})
	}
}

// beforePlan is as much of a stream's text as is sure not to belong to a plan.
func beforePlan(text string) string {
	text, _, found := strings.Cut(text, planStart)
	if last := strings.LastIndexByte(text, '<'); !found && last >= 0 && strings.HasPrefix(planStart, text[last:]) {
		return text[:last]
	}
	return text
}

// salvage ends a response that failed. It returns the entries worth keeping: whole messages with
// the reasoning that led to them, and no call, since none will be answered.
func (d *display) salvage() []item.Entry {
	d.closeOpen(true)
	return d.finished
}

// closeOpen completes the items that the stream left open. With keep, text that the user has
// already read stays in the transcript.
func (d *display) closeOpen(keep bool) {
	for _, open := range d.open {
		header := *open.started.Head()
		header.CompletedAt = time.Now()
		message, isMessage := open.started.(*item.AgentMessage)
		switch {
		case !isMessage:
			d.turn.withdraw(&item.Reasoning{Header: header})
		case keep && open.text.Len() > 0:
			d.turn.complete(&item.AgentMessage{Header: header, Text: open.text.String(), Phase: message.Phase})
		default:
			d.turn.withdraw(&item.AgentMessage{Header: header, Text: open.text.String(), Phase: message.Phase})
		}
	}
	clear(d.open)
}
