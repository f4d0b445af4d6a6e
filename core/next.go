package core

import "github.com/appserver/appserver/core/item"

// afterTurn lets the thread go if nobody follows it.
func (t *Thread) afterTurn(*Turn, item.Turn) { t.manager.Release(t.id) }
