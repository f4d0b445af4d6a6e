package server

import "github.com/appserver/appserver/core/event"

func mcpRoutes() []route { return nil }

func (a *audience) mcpStatus(event.MCPStatus) {}
