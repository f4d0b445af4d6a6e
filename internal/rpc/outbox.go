package rpc

import (
	"io"
	"sync"
	"time"
)

const (
	// comfortableBacklog is where senders that can wait begin to.
	comfortableBacklog = 256 << 10
	// maxBacklog is where a peer that senders cannot wait for is given up.
	maxBacklog = 128 << 20
	// closePatience bounds the last write to a peer that has stopped reading.
	closePatience = 10 * time.Second
)

// outbox gathers messages while the previous ones are being written, so that a burst costs few
// system calls and a lone message waits for nothing.
type outbox struct {
	mu      sync.Mutex
	filled  sync.Cond
	emptied sync.Cond
	pending []byte
	closed  bool
	hurried bool
	giveUp  func()
	done    chan struct{}
}

func newOutbox(w io.Writer, giveUp func()) *outbox {
	o := &outbox{giveUp: giveUp, done: make(chan struct{})}
	o.filled.L, o.emptied.L = &o.mu, &o.mu
	go o.writeTo(w)
	return o
}

// put appends one message. If patient, it first waits for the peer to catch up.
func (o *outbox) put(patient bool, encode func([]byte) []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if patient {
		o.awaitRoom()
	}
	if len(o.pending) > maxBacklog {
		o.abandon()
	}
	if !o.closed {
		o.pending = append(encode(o.pending), '\n')
		o.filled.Signal()
	}
}

func (o *outbox) waitForRoom() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.awaitRoom()
}

func (o *outbox) awaitRoom() {
	for len(o.pending) > comfortableBacklog && !o.closed && !o.hurried {
		o.emptied.Wait()
	}
}

// hurry lets no sender wait any more, so that a peer that has stopped reading cannot keep us from ending.
func (o *outbox) hurry() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.hurried = true
	o.emptied.Broadcast()
}

func (o *outbox) abandon() {
	o.closed, o.pending = true, nil
	o.filled.Signal()
	o.emptied.Broadcast()
	go o.giveUp()
}

func (o *outbox) writeTo(w io.Writer) {
	defer close(o.done)
	var batch []byte
	for {
		if batch = o.swap(batch); len(batch) == 0 {
			return
		}
		if _, err := w.Write(batch); err != nil {
			o.mu.Lock()
			o.abandon()
			o.mu.Unlock()
			return
		}
	}
}

// swap trades a written buffer for the pending one. It returns nothing once the outbox is closed
// and empty.
func (o *outbox) swap(spent []byte) []byte {
	if cap(spent) > 4*comfortableBacklog {
		spent = nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.pending) == 0 && !o.closed {
		o.filled.Wait()
	}
	batch := o.pending
	o.pending = spent[:0]
	o.emptied.Broadcast()
	return batch
}

// close takes no more messages and waits for the pending ones to be written.
func (o *outbox) close() {
	o.mu.Lock()
	o.closed = true
	o.filled.Signal()
	o.emptied.Broadcast()
	o.mu.Unlock()
	select {
	case <-o.done:
	case <-time.After(closePatience):
	}
}
