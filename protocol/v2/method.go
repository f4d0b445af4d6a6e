// Package v2 is the wire: the types of Codex's app-server protocol, the table of the methods that
// we serve, and conversions to and from the core's types.
//
// Comments on types and fields become the descriptions in the generated schemas.
package v2

import (
	"reflect"
	"slices"
)

// CodexRelease is the release of Codex whose protocol this is. Clients read it from userAgent.
const CodexRelease = "0.177.4"

// Kind is who sends a method, and whether it is answered.
type Kind uint8

// The kinds of method.
const (
	ClientRequest Kind = iota
	ClientNotification
	ServerRequest
	ServerNotification
)

// Method is one row of the method table, which drives dispatch, the experimental gate, the typed
// client and the schemas. Each file of this package declares the rows of its resource.
type Method struct {
	Name string
	Kind Kind
	// Params is a struct type. Result is one too, or nil for a notification.
	Params, Result reflect.Type
	// Experimental requests are refused, and experimental notifications withheld, unless the
	// client has asked for experimentalApi.
	Experimental bool
}

// Request is a method that the client calls with P and the server answers with R.
type Request[P, R any] struct{ *Method }

// Question is a method that the server calls with P and the client answers with R.
type Question[P, R any] struct{ *Method }

// Notification is a method that carries P and gets no answer.
type Notification[P any] struct{ *Method }

// NoParams stands for the params of a method that takes none.
type NoParams struct{}

type stability bool

const (
	stable       stability = false
	experimental stability = true
)

var table []*Method

// Methods lists the table.
func Methods() []*Method { return slices.Clone(table) }

func row(name string, kind Kind, params, result reflect.Type, level stability) *Method {
	method := &Method{Name: name, Kind: kind, Params: params, Result: result, Experimental: bool(level)}
	table = append(table, method)
	return method
}

func request[P, R any](name string, level stability) Request[P, R] {
	return Request[P, R]{row(name, ClientRequest, reflect.TypeFor[P](), reflect.TypeFor[R](), level)}
}

func question[P, R any](name string) Question[P, R] {
	return Question[P, R]{row(name, ServerRequest, reflect.TypeFor[P](), reflect.TypeFor[R](), stable)}
}

func notification[P any](name string, level stability) Notification[P] {
	return Notification[P]{row(name, ServerNotification, reflect.TypeFor[P](), nil, level)}
}
