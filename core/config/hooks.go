package config

import "github.com/appserver/appserver/internal/jsonx"

// Hooks is a [hooks] table: groups of handlers by event, and the trust state of each handler.
type Hooks map[string]jsonx.Raw
