package tests

import (
	"net/http"

	"github.com/appserver/appserver/core/approval"
	"github.com/appserver/appserver/internal/client"
	v2 "github.com/appserver/appserver/protocol/v2"
)

// chat is one thread of a peer.
type chat struct {
	*peer
	rig *rig
	id  string
}

// played is a finished turn and all that the server said during it.
type played struct {
	v2.Turn
	transcript
}

// granular is the Granular policy with every flag on but those of off.
func granular(off ...*approval.Category) approval.Policy {
	var flags approval.Granular
	for _, category := range approval.Categories {
		*category.Flag(&flags) = true
	}
	for _, category := range off {
		*category.Flag(&flags) = false
	}
	return flags.Policy()
}

func wire(policy approval.Policy) *v2.AskForApproval { return new(v2.PolicyFrom(policy)) }

// open starts a thread in the workspace, under workspace-write unless adjust says otherwise.
func (r *rig) open(p *peer, policy approval.Policy, adjust ...func(*v2.ThreadStartParams)) chat {
	r.t.Helper()
	params := &v2.ThreadStartParams{}
	params.Cwd, params.Sandbox, params.ApprovalPolicy = r.work, "workspace-write", wire(policy)
	for _, change := range adjust {
		change(params)
	}
	return chat{p, r, call(p, v2.ThreadStart, params).Thread.ID}
}

// begin starts a turn in which the model gives these replies, and does not wait for it.
func (c chat) begin(prompt string, replies ...http.Handler) (turnID string) {
	c.t.Helper()
	c.rig.model.Script(replies...)
	return call(c.peer, v2.TurnStart, &v2.TurnStartParams{ThreadID: c.id, Input: v2.Text(prompt)}).Turn.ID
}

// finish waits for the end of a turn that began after mark.
func (c chat) finish(mark int, turnID string) played {
	c.t.Helper()
	var turn v2.Turn
	c.await(mark, func(m *client.Message) bool {
		if ended, ok := client.Is(m, v2.TurnCompleted); ok {
			turn = ended.Turn
		}
		return turn.ID == turnID
	})
	return played{turn, c.since(mark)}
}

// play runs a whole turn.
func (c chat) play(prompt string, replies ...http.Handler) played {
	c.t.Helper()
	mark := c.mark()
	return c.finish(mark, c.begin(prompt, replies...))
}

// setPolicy changes the thread's approval policy.
func (c chat) setPolicy(policy approval.Policy) {
	c.t.Helper()
	params := &v2.ThreadSettingsUpdateParams{ThreadID: c.id}
	params.ApprovalPolicy = wire(policy)
	call(c.peer, v2.ThreadSettingsUpdate, params)
}
