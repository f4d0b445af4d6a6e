package model

import (
	"bytes"
	"io"
	"net/http"
	"slices"
)

// body is a request in pieces. A long history is sent from where it lies: joining it would cost more
// than all the rest of a turn.
type body [][]byte

func whole(data []byte, err error) (body, error) { return body{data}, err }

func (b body) join() []byte { return slices.Concat(b...) }

// attachTo makes it the body of a request.
func (b body) attachTo(request *http.Request) {
	for _, piece := range b {
		request.ContentLength += int64(len(piece))
	}
	request.GetBody = func() (io.ReadCloser, error) {
		// net/http sends a bytes.Reader in one packet with the headers.
		if len(b) == 1 {
			return io.NopCloser(bytes.NewReader(b[0])), nil
		}
		return io.NopCloser(&bodyReader{rest: b}), nil
	}
	if request.ContentLength <= bufferBytes && len(b) > 1 {
		b = body{b.join()}
	}
	request.Body, _ = request.GetBody()
}

// bodyReader leaves the body as it is, for a retry.
type bodyReader struct {
	piece []byte
	rest  body
}

func (r *bodyReader) Read(buffer []byte) (n int, err error) {
	for n < len(buffer) {
		if len(r.piece) == 0 {
			if len(r.rest) == 0 {
				return n, io.EOF
			}
			r.piece, r.rest = r.rest[0], r.rest[1:]
		}
		copied := copy(buffer[n:], r.piece)
		n, r.piece = n+copied, r.piece[copied:]
	}
	return n, nil
}
