package model

import (
	"github.com/appserver/appserver/core/item"
	"github.com/appserver/appserver/internal/jsonx"
)

// flatCall reads a call in the history as a plain function's, with an object for its arguments.
func flatCall(entry *item.Entry) rawCall {
	call := parseCall(entry.JSON)
	call.name, call.namespace = flatName(call.namespace, call.name), ""
	if call.custom {
		call.payload = textArguments(call.payload)
	} else if arguments := jsonx.Raw(call.payload); arguments.Kind() != '{' || !arguments.IsValid() {
		call.payload = "{}" // Codex stores broken arguments as they came
	}
	return call
}

// contentParts reads the content of a message or the output of a tool: a text, or a list of parts.
func contentParts(content []byte) []item.Part {
	if quoted(content) != nil {
		return []item.Part{{Text: text(content)}}
	}
	var parts []item.Part
	for encoded := range elements(content) {
		var part item.Part
		for name, value := range members(encoded) {
			switch string(name) {
			case "text":
				part.Text = text(value)
			case "image_url":
				part.ImageURL = text(value)
			case "detail":
				part.Detail = text(value)
			}
		}
		if part.Text != "" || part.ImageURL != "" {
			parts = append(parts, part)
		}
	}
	return parts
}
