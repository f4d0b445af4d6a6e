// Package review is the one place that decides whether an action may happen. Judge applies the
// rules, the policy and the grants; Pipeline puts what is left to hooks and then to the Guardian or
// the user, remembers the answer and logs the decision.
package review

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/appserver/appserver/core/approval"
	"github.com/appserver/appserver/internal/hook"
)

// Court is a thread as the pipeline sees it during one review.
type Court interface {
	// Regime is the one in force now.
	Regime() *Regime
	// InSession reports whether a turn is running. Outside one nobody is asked.
	InSession() bool
	AskHooks(context.Context, *Request) hook.Outcome
	// AskGuardian reports judged as false where it has no verdict.
	AskGuardian(context.Context, *Request) (allowed bool, rationale string, judged bool)
	AskUser(context.Context, *Question) Answer
	Interrupt()
	Record(approval.Record)
	Warn(message string)
}

// Pipeline reviews the actions of one thread. It is safe for concurrent use.
type Pipeline struct {
	Grants Grants
	keeper Keeper
	// floor is held while a question is open, so that one answer can settle the questions behind it.
	floor  chan struct{}
	misses singleflight.Group
}

// NewPipeline makes a pipeline that saves lasting answers through keeper.
func NewPipeline(keeper Keeper) *Pipeline {
	return &Pipeline{keeper: keeper, floor: make(chan struct{}, 1)}
}

// Review blocks until the request is settled or ctx ends, which refuses it.
func (p *Pipeline) Review(ctx context.Context, court Court, request *Request) Outcome {
	outcome, question := p.judge(court, request)
	switch {
	case question == nil:
	case request.Action.Type == approval.ActionNetwork:
		outcome = p.askOnce(ctx, court, request)
	default:
		outcome = p.ask(ctx, court, request)
	}
	// A listed host stays open to a background command, however the turn ends.
	if ctx.Err() != nil && (question != nil || request.Action.Type != approval.ActionNetwork) {
		outcome.Allowed, outcome.Refusal = false, cmp.Or(outcome.Refusal, "it was withdrawn before anyone answered")
	}
	if outcome.Allowed && outcome.DecidedBy == approval.ByGrant {
		p.Grants.widen(request, outcome.Granted, false)
	}
	if request.Action.Type != approval.ActionPermissions {
		record := approval.Record{At: time.Now(), Action: request.Action, Decision: approval.Refuse, DecidedBy: outcome.DecidedBy}
		if outcome.Allowed {
			record.Decision = approval.Run
		}
		court.Record(record)
	}
	return outcome
}

// askOnce shares one question among the connections to a host. If it is withdrawn with the command
// that raised it, one of the others raises it again.
func (p *Pipeline) askOnce(ctx context.Context, court Court, request *Request) Outcome {
	for {
		shared, withdrawn, _ := p.misses.Do(hostKey(request.Action), func() (any, error) { return p.ask(ctx, court, request), ctx.Err() })
		if withdrawn == nil || ctx.Err() != nil {
			return shared.(Outcome)
		}
	}
}

// judge returns either a final outcome, or a refusing one with the question that could change it.
func (p *Pipeline) judge(court Court, request *Request) (Outcome, *Question) {
	regime := court.Regime()
	verdict := regime.Judge(request, &p.Grants)
	outcome := Outcome{Sandboxed: verdict.Sandboxed, DecidedBy: verdict.DecidedBy, Regime: regime}
	switch {
	case verdict.spends != "" && !p.Grants.Revoke(verdict.spends):
		return p.judge(court, request) // a call beside this one got there first
	case verdict.Decision == approval.Run:
		outcome.Allowed, outcome.Granted = true, request.Permissions
	case verdict.Decision == approval.Refuse:
		outcome.Refusal = verdict.Reason
	case !court.InSession():
		outcome.DecidedBy, outcome.Refusal = approval.ByPolicy, verdict.Reason+", and no turn is running in which to ask"
	case request.Retry && request.Approved && !verdict.unrememberable && regime.Settings.Policy == approval.Untrusted:
		// Under this policy every command is looked at first, and that one answer covers the retry.
		outcome.Allowed, outcome.DecidedBy = true, approval.ByGrant
	default:
		outcome.DecidedBy = approval.ByUser
		return outcome, regime.question(request, verdict)
	}
	return outcome, nil
}

func (r *Regime) question(request *Request, verdict Verdict) *Question {
	question := &Question{Request: request, Sandboxed: verdict.Sandboxed, Memory: r.Config.Approvals.Remember}
	question.Reason = strings.TrimSpace(verdict.ruleReason + "\n" + request.Justification)
	if question.Reason == "" {
		question.Reason = strings.ToUpper(verdict.Reason[:1]) + verdict.Reason[1:] + "."
	}
	action := request.Action
	if action.Type == approval.ActionCommand && !action.Widen {
		question.Prefix = request.script().ProposePrefix(request.SuggestedPrefix)
	}
	canSave := question.Prefix != nil || action.Type == approval.ActionNetwork || action.Type == approval.ActionMCPToolCall
	switch {
	case verdict.unrememberable:
		question.Memory = approval.RememberNever
	case question.Memory == approval.RememberPrefix && (!canSave || verdict.ruleReason != ""):
		question.Memory = approval.RememberSession
	}
	if question.Memory != approval.RememberPrefix {
		question.Prefix = nil
	}
	return question
}

func (p *Pipeline) ask(ctx context.Context, court Court, request *Request) Outcome {
	select {
	case p.floor <- struct{}{}:
		defer func() { <-p.floor }()
	case <-ctx.Done():
	}
	// An earlier answer or a change of settings may have settled it during the wait.
	outcome, question := p.judge(court, request)
	if question == nil || ctx.Err() != nil {
		return outcome
	}
	settle := func(by approval.Decider, allowed bool, refusal string) Outcome {
		outcome.DecidedBy, outcome.Allowed = by, allowed
		if allowed {
			outcome.Granted = request.Permissions
			p.Grants.widen(request, outcome.Granted, false)
		} else {
			outcome.Refusal = refusal
		}
		return outcome
	}
	if said := court.AskHooks(ctx, request); said.Block || said.Allow {
		return settle(approval.ByHook, said.Allow, "a hook refused it: "+said.Reason)
	}
	if outcome.Regime.Settings.Reviewer == approval.ReviewerGuardian {
		if allowed, rationale, judged := court.AskGuardian(ctx, request); judged {
			return settle(approval.ByGuardian, allowed, "the automatic reviewer denied it: "+rationale)
		}
	}
	if ctx.Err() != nil {
		return outcome
	}
	answer := court.AskUser(ctx, question)
	if ctx.Err() != nil {
		return outcome
	}
	return p.apply(court, question, answer, outcome)
}

func (p *Pipeline) apply(court Court, question *Question, answer Answer, outcome Outcome) Outcome {
	choice := question.narrow(answer)
	if choice == AcceptAlways || choice == DeclineAlways {
		if err := p.keeper.keep(question, answer); err != nil {
			court.Warn(fmt.Sprintf("The answer holds this once, but was not saved: %v", err))
		}
	}
	switch choice {
	case Accept, AcceptForSession, AcceptAlways:
		outcome.Allowed, outcome.Granted = true, question.Permissions
		if question.Action.Type == approval.ActionPermissions {
			outcome.Granted = answer.Granted.Within(question.Permissions)
			p.Grants.widen(question.Request, outcome.Granted, choice == AcceptForSession)
		} else if choice == AcceptForSession {
			p.Grants.remember(outcome.Regime, question.Request)
		}
	case Cancel:
		court.Interrupt()
		fallthrough
	default:
		outcome.Refusal = "the user declined it"
		if answer.Reason != "" {
			outcome.Refusal += ", and said: " + answer.Reason
		}
	}
	return outcome
}

// narrow cuts an answer down to the memory that the question offered.
func (q *Question) narrow(answer Answer) Choice {
	lasting := answer.Choice == AcceptAlways || answer.Choice == DeclineAlways
	network := q.Action.Type == approval.ActionNetwork
	switch {
	case lasting && network != (answer.Host != ""), lasting && network && !sameHost(answer.Host, q.Action.Host):
		return Decline
	case answer.Choice == DeclineAlways && q.Memory != approval.RememberPrefix:
		return Decline
	case answer.Choice == AcceptAlways && q.Memory != approval.RememberPrefix,
		answer.Choice == AcceptForSession && q.Memory == approval.RememberNever:
		return Accept
	default:
		return answer.Choice
	}
}
