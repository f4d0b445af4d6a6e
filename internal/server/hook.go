package server

import (
	"github.com/appserver/appserver/internal/hook"
	v2 "github.com/appserver/appserver/protocol/v2"
)

func hookRoutes() []route { return nil }

func (a *audience) hookRun(v2.InTurn, hook.Run) {}
