package jsonx

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// FieldError is a value that does not fit its type, and the way to it.
type FieldError struct {
	// Path holds member names and array indexes, outermost first.
	Path    []string
	Problem string
}

func (e *FieldError) Error() string {
	if len(e.Path) == 0 {
		return e.Problem
	}
	return fmt.Sprintf("field `%s`: %s", strings.Join(e.Path, "."), e.Problem)
}

// Under places err below the named member.
func Under(name string, err error) error {
	if inner, ok := errors.AsType[*FieldError](err); ok {
		return &FieldError{Path: append([]string{name}, inner.Path...), Problem: inner.Problem}
	}
	return &FieldError{Path: []string{name}, Problem: err.Error()}
}

// Decode reads what a client or a user wrote. Beyond Unmarshal it refuses a missing required
// field, a misplaced null, a repeated member and a value outside its enum. Unknown members are
// ignored. The error names the field, and v is untouched after one.
func Decode(data []byte, v any) error {
	target := reflect.ValueOf(v).Elem()
	data, lifted, content := liftBytes(data, target.Type())
	dec := NewDecoder(data)
	if err := check(dec, target.Type()); err != nil {
		return err
	}
	if _, err := dec.ReadToken(); !errors.Is(err, io.EOF) {
		return errors.New("unexpected text after the value")
	}
	// Only bad base64 gets this far: checking it first would decode megabytes twice.
	draft := reflect.New(target.Type())
	draft.Elem().Set(target)
	err := Unmarshal(data, draft.Interface())
	if err == nil {
		if lifted != nil {
			draft.Elem().FieldByIndex(lifted.Index).SetBytes(content)
		}
		target.Set(draft.Elem())
	} else if fault, ok := errors.AsType[*json.SemanticError](err); ok && fault.GoType != nil {
		return &FieldError{Path: slices.Collect(fault.JSONPointer.Tokens()), Problem: "expected " + describe(fault.GoType)}
	}
	return err
}

var selfDecoding = reflect.TypeFor[json.UnmarshalerFrom]()

func check(dec *Decoder, t reflect.Type) error {
	kind := valueKind(dec.PeekKind())
	switch {
	case kind == 0, t == reflect.TypeFor[Raw](), t.Kind() == reflect.Interface,
		t.Kind() == reflect.Pointer && kind == 'n':
		return dec.SkipValue()
	case t.Kind() == reflect.Pointer:
		return check(dec, t.Elem())
	case t.Kind() == reflect.Struct && ShapeOf(t).Union:
		return checkUnion(dec, ShapeOf(t))
	case reflect.PointerTo(t).Implements(selfDecoding):
		return reflect.New(t).Interface().(json.UnmarshalerFrom).UnmarshalJSONFrom(dec)
	case kind != kindOf(t):
		return mismatch(t)
	case kind == '{':
		return checkObject(dec, t)
	case kind == '[':
		return checkArray(dec, t.Elem())
	default:
		return checkScalar(dec, t)
	}
}

func checkUnion(dec *Decoder, shape *Shape) error {
	raw, err := dec.ReadValue()
	if err != nil {
		return err
	}
	variant, content, err := shape.variantOf(raw)
	if err != nil {
		return &FieldError{Problem: err.Error()}
	}
	if shape.Tag != "" {
		return check(NewDecoder(content), variant.Type)
	}
	if err = check(NewDecoder(content), pointee(variant.Type)); err != nil && variant.JSONName != "" {
		return Under(variant.JSONName, err)
	}
	return err
}

func checkObject(dec *Decoder, t reflect.Type) error {
	shape := &Shape{}
	if t.Kind() == reflect.Struct {
		shape = ShapeOf(t)
	}
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	seen := map[string]bool{}
	for dec.PeekKind() != '}' {
		key, err := dec.ReadToken()
		if err != nil {
			return err
		}
		name := key.String()
		switch field := shape.Field(name); {
		case seen[name]:
			err = errors.New("given twice")
		case t.Kind() == reflect.Map:
			err = check(dec, t.Elem())
		case field == nil, !field.Required && dec.PeekKind() == 'n':
			err = dec.SkipValue()
		default:
			err = check(dec, field.Type)
		}
		if err != nil {
			return Under(name, err)
		}
		seen[name] = true
	}
	for i := range shape.Fields {
		if field := &shape.Fields[i]; field.Required && !seen[field.JSONName] {
			return Missing(field.JSONName)
		}
	}
	_, err := dec.ReadToken()
	return err
}

// Missing is the error for a required member that is absent.
func Missing(name string) error { return &FieldError{Path: []string{name}, Problem: "is required"} }

func checkArray(dec *Decoder, element reflect.Type) error {
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	for i := 0; dec.PeekKind() != ']'; i++ {
		if err := check(dec, element); err != nil {
			return Under(strconv.Itoa(i), err)
		}
	}
	_, err := dec.ReadToken()
	return err
}

func checkScalar(dec *Decoder, t reflect.Type) error {
	raw, err := dec.ReadValue()
	if err != nil || t == reflect.TypeFor[string]() || t.Kind() == reflect.Bool || t.Kind() == reflect.Slice {
		return err
	}
	value := reflect.New(t)
	if Unmarshal(raw, value.Interface()) != nil {
		return mismatch(t)
	}
	switch typed := value.Interface().(type) {
	case Enum:
		if !slices.Contains(typed.Enum(), value.Elem().String()) {
			return &FieldError{Problem: fmt.Sprintf("expected %s, not %.60s", describe(t), raw)}
		}
	case Validator:
		if err := typed.Validate(); err != nil {
			return &FieldError{Problem: err.Error()}
		}
	}
	return nil
}

func mismatch(t reflect.Type) error { return &FieldError{Problem: "expected " + describe(t)} }

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

func kindOf(t reflect.Type) jsontext.Kind {
	switch t = pointee(t); t.Kind() {
	case reflect.Bool:
		return 't'
	case reflect.String:
		return '"'
	case reflect.Struct, reflect.Map:
		return '{'
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return '"'
		}
		return '['
	default:
		return '0'
	}
}

func describe(t reflect.Type) string {
	t = pointee(t)
	zero := reflect.Zero(t)
	if enum, ok := zero.Interface().(Enum); ok {
		return `one of "` + strings.Join(enum.Enum(), `", "`) + `"`
	}
	switch kind := kindOf(t); {
	case kind == 't':
		return "true or false"
	case kind == '"' && t.Kind() == reflect.Slice:
		return "a base64 string"
	case kind == '"':
		return "a string"
	case kind == '{':
		return "an object"
	case kind == '[':
		return "an array"
	case zero.CanUint():
		return fmt.Sprintf("a whole number from 0 to %d", ^uint64(0)>>(64-t.Bits()))
	case zero.CanInt():
		return "a whole number"
	default:
		return "a number"
	}
}
