package rpc

import (
	"encoding/json"
	"errors"
	"io"
	"strconv"

	"github.com/sourcegraph/jsonrpc2"
	"go.uber.org/zap"

	"github.com/appserver/appserver/internal/jsonx"
)

// objectStream is the jsonrpc2.ObjectStream of a Conn.
type objectStream struct{ c *Conn }

// ReadObject serves requests and notifications until a response comes, and hands jsonrpc2 a skeleton
// of that. attachIncoming fills it in, so that a large message is scanned only once.
func (s objectStream) ReadObject(target any) error {
	c := s.c
	<-c.ready
	for {
		line, err := c.lines.next()
		if err != nil && !errors.Is(err, errTooLong) {
			c.finish()
			return io.EOF
		}
		if err == nil {
			c.incoming, err = parseEnvelope(line)
		}
		switch message := &c.incoming; {
		case errors.Is(err, errTooLong), errors.Is(err, jsonx.ErrTooDeep):
			c.refuse(line, err)
		case err != nil:
			c.options.Log.Debug("dropped a line that is not a message", zap.Int("bytes", len(line)))
		case message.method == "":
			skeleton := append(appendID([]byte(`{"result":0,"id":`), message.id), '}')
			// It fails on a negative id, which we never use: the response is a stray one.
			if message.id.IsString || int64(message.id.Num) >= 0 {
				return target.(json.Unmarshaler).UnmarshalJSON(skeleton)
			}
		default:
			request := &Request{Method: message.method, Params: message.params, Notification: !message.hasID, id: message.id, conn: c}
			c.incoming = envelope{}
			c.handler.Receive(request)
		}
	}
}

// refuse answers a line that is past a limit, under its id if that can be found at its start.
func (c *Conn) refuse(line []byte, cause error) {
	id := []byte("null")
	if found, ok := parseID(jsonx.Member(line, "id")); ok {
		id = appendID(nil, found)
	}
	c.outbox.put(true, func(out []byte) []byte {
		return appendResponse(out, id, "error", encoded(jsonx.MustMarshal(&Error{Code: CodeInvalidRequest, Message: cause.Error()})))
	})
}

func (c *Conn) attachIncoming(_ *jsonrpc2.Request, response *jsonrpc2.Response) {
	message := c.incoming
	c.incoming = envelope{}
	if message.failure != nil {
		response.Error = message.failure.library()
	} else {
		response.Result = (*json.RawMessage)(&message.result)
	}
}

func (c *Conn) takeOutgoing(request *jsonrpc2.Request, _ *jsonrpc2.Response) { c.outgoing = request }

// WriteObject writes the request that takeOutgoing has just been given. Responses and notifications
// go straight to the outbox.
func (s objectStream) WriteObject(any) error {
	request := s.c.outgoing
	s.c.outgoing = nil
	s.c.outbox.put(false, func(out []byte) []byte {
		out = jsonx.AppendString(append(out, `{"method":`...), request.Method)
		out = appendID(append(out, `,"id":`...), request.ID)
		return append(append(append(out, `,"params":`...), *request.Params...), '}')
	})
	return nil
}

// Close is called by jsonrpc2 once ReadObject has failed and the pending calls are released.
func (s objectStream) Close() error {
	defer close(s.c.done)
	return s.c.closer.Close()
}

func appendResponse(out, id []byte, member string, value Appender) []byte {
	out = append(append(out, `{"id":`...), id...)
	out = append(append(append(out, `,"`...), member...), `":`...)
	return append(value.AppendJSON(out), '}')
}

// appendID reads a numeric id as the signed integer that the peer sent.
func appendID(out []byte, id jsonrpc2.ID) []byte {
	if id.IsString {
		return jsonx.AppendString(out, id.Str)
	}
	return strconv.AppendInt(out, int64(id.Num), 10)
}
