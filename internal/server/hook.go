package server

import (
	"errors"
	"path/filepath"

	"github.com/appserver/appserver/core/config"
	"github.com/appserver/appserver/internal/hook"
	"github.com/appserver/appserver/internal/jsonx"
	v2 "github.com/appserver/appserver/protocol/v2"
)

func hookRoutes() []route { return []route{handle(v2.HooksList, (*call).hooksList)} }

func (c *call) hooksList(p *v2.HooksListParams) (*v2.HooksListResponse, error) {
	var overrides map[string]jsonx.Raw
	usual := "."
	if p.ThreadID != "" {
		thread, err := c.loaded(p.ThreadID)
		if err != nil {
			return nil, err
		}
		usual, overrides = thread.Settings().Cwd, thread.Overrides()
	}
	if len(p.Cwds) == 0 {
		p.Cwds = []string{usual}
	}
	response := &v2.HooksListResponse{}
	for _, cwd := range p.Cwds {
		cwd, err := filepath.Abs(cwd)
		if err != nil {
			return nil, err
		}
		response.Data = append(response.Data, c.hooksIn(cwd, overrides))
	}
	return response, nil
}

func (c *call) hooksIn(cwd string, overrides map[string]jsonx.Raw) v2.HooksListEntry {
	cfg, err := c.Config.Load(cwd, overrides)
	if err != nil {
		fault := v2.HookErrorInfo{Path: cwd, Message: err.Error()}
		if broken, ok := errors.AsType[*config.Error](err); ok {
			fault.Path = broken.Path
		}
		return v2.HooksListEntry{Cwd: cwd, Errors: []v2.HookErrorInfo{fault}}
	}
	hooks := hook.Load(cfg)
	return v2.HooksListEntry{Cwd: cwd, Hooks: v2.Each(hooks.List(), v2.HookFrom), Warnings: v2.Each(hooks.Problems(), hook.Problem.String)}
}

func (a *audience) hookRun(in v2.InTurn, run hook.Run) {
	params := &v2.HookStartedNotification{ThreadID: in.ThreadID, TurnID: v2.OrNull(in.TurnID), Run: v2.HookRunFrom(run)}
	if run.Status == hook.Running {
		notify(a, v2.HookStarted, params)
	} else {
		notify(a, v2.HookCompleted, (*v2.HookCompletedNotification)(params))
	}
}
