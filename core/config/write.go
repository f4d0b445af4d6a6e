package config

import (
	"github.com/appserver/appserver/internal/jsonx"
)

// Edit is one change to the user's file.
type Edit struct {
	// Key is dotted, with quotes around a part that holds a dot.
	Key string
	// Value is JSON. Null removes the key.
	Value jsonx.Raw
	// Merge lays a table over the one that is there, where the default replaces it.
	Merge bool
}

func (e Edit) parse() (path []string, value any, err error) {
	if path, err = splitKey(e.Key); err == nil {
		value, err = fromJSON(e.Value, len(path))
	}
	return path, value, err
}
