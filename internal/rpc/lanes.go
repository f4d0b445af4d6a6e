package rpc

import "sync"

// Past either limit the connection stops reading until requests have been served.
const (
	maxUnanswered      = 16384
	maxUnansweredBytes = 2 * DefaultMaxMessage
)

// lanes run jobs in order within a key and side by side across keys. An empty lane has no goroutine.
type lanes struct {
	mu       sync.Mutex
	finished sync.Cond
	waiting  map[string][]job
	jobs     int
	bytes    int
}

type job struct {
	size int
	// run may call release to let the lane go on without it.
	run func(release func())
}

func newLanes() *lanes {
	l := &lanes{waiting: map[string][]job{}}
	l.finished.L = &l.mu
	return l
}

func (l *lanes) add(key string, size int, run func(release func())) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.jobs >= maxUnanswered || l.bytes >= maxUnansweredBytes {
		l.finished.Wait()
	}
	l.jobs++
	l.bytes += size
	queue, running := l.waiting[key]
	l.waiting[key] = append(queue, job{size, run})
	if !running {
		go l.work(key)
	}
}

func (l *lanes) work(key string) {
	for released := false; !released; {
		next, ok := l.take(key)
		if !ok {
			return
		}
		next.run(func() {
			if !released {
				released = true
				go l.work(key)
			}
		})
		l.mu.Lock()
		l.jobs--
		l.bytes -= next.size
		l.finished.Broadcast()
		l.mu.Unlock()
	}
}

func (l *lanes) take(key string) (job, bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	queue := l.waiting[key]
	if len(queue) == 0 {
		delete(l.waiting, key)
		return job{}, false
	}
	next := queue[0]
	queue[0] = job{}
	l.waiting[key] = queue[1:]
	return next, true
}

func (l *lanes) drain() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.jobs > 0 {
		l.finished.Wait()
	}
}
