package server

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/appserver/appserver/core/item"
	v2 "github.com/appserver/appserver/protocol/v2"
	"github.com/appserver/appserver/rollout"
)

const (
	defaultPageSize = 25
	maxPageSize     = 100
)

func historyRoutes() []route { return nil }

func pageSize(limit uint32) int { return int(min(cmp.Or(limit, defaultPageSize), maxPageSize)) }

// describe converts a stored thread, without its turns. A loaded one reports how it stands now.
func (s *Server) describe(info rollout.Info) v2.Thread {
	status := v2.ThreadStatus{NotLoaded: &struct{}{}}
	if thread := s.manager.Thread(info.ID); thread != nil {
		settings := thread.Settings()
		status, info.Model, info.Effort = statusFrom(thread.Status()), settings.Model, settings.Effort
	}
	source := v2.SessionSource(info.Source)
	if !slices.Contains(source.Enum(), info.Source) {
		source = "unknown"
	}
	return v2.Thread{
		ID: info.ID, SessionID: info.ID, ForkedFromID: v2.OrNull(info.ForkedFrom), Name: v2.OrNull(info.Name), Preview: info.Preview,
		Ephemeral: info.Ephemeral, HistoryMode: v2.ThreadHistoryMode(info.HistoryMode), ModelProvider: info.Provider,
		Model: v2.OrNull(info.Model), ReasoningEffort: v2.OrNull(v2.ReasoningEffort(info.Effort)),
		CreatedAt: info.CreatedAt.Unix(), UpdatedAt: info.UpdatedAt.Unix(), RecencyAt: new(info.UpdatedAt.Unix()),
		Status: status, Path: v2.OrNull(info.Path), Cwd: v2.AbsolutePathBuf(info.Cwd), CLIVersion: info.CLIVersion,
		Originator: v2.OrNull(info.Originator), Source: source, ThreadSource: v2.OrNull(info.ThreadSource),
		GitInfo: v2.OrNull(v2.GitInfo{SHA: v2.OrNull(info.Git.SHA), Branch: v2.OrNull(info.Git.Branch), OriginURL: v2.OrNull(info.Git.OriginURL)}),
	}
}

var views = map[v2.TurnItemsView]rollout.View{
	v2.ItemsFull: rollout.ViewFull, v2.ItemsSummary: rollout.ViewSummary, v2.ItemsNotLoaded: rollout.ViewNone,
}

// turnsPage reads turns, with the running one as it stands.
func (s *Server) turnsPage(stored *rollout.Reader, query rollout.TurnQuery, view v2.TurnItemsView) (*v2.TurnsPage, error) {
	query.View = views[view]
	page, err := stored.Turns(query)
	if err != nil {
		return nil, err
	}
	if thread := s.manager.Thread(stored.Meta().ID); thread != nil {
		thread.Overlay(page.Turns, view == v2.ItemsFull)
	}
	turns := v2.Each(page.Turns, func(turn item.Turn) v2.Turn { return v2.TurnFrom(turn, view) })
	return &v2.TurnsPage{Data: turns, NextCursor: v2.OrNull(page.Next), BackwardsCursor: v2.OrNull(page.Backwards)}, nil
}

// identify finds the thread that a resume or a fork names, by its id or by its file in this home.
func (s *Server) identify(id, path string) (string, error) {
	if path == "" {
		return id, nil
	}
	const idStart, idLength = len("rollout-2006-01-02T15-04-05-"), 36
	name := filepath.Base(path)
	if !strings.HasPrefix(name, "rollout-") || len(name) < idStart+idLength {
		return "", badField("path", "is not the name of a rollout")
	}
	return name[idStart : idStart+idLength], nil
}
