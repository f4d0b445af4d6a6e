package rollout

import (
	"cmp"
	"runtime"
	"sync"
	"sync/atomic"
)

// inParallel shares the indexes below n out among the cores, in runs.
func inParallel(n int, work func(from, to int)) {
	const shortestRun, longestRun = 8, 64
	cores := runtime.GOMAXPROCS(0)
	run := min(max(n/(4*cores), shortestRun), longestRun)
	var next atomic.Int64
	worker := func() {
		for end := int(next.Add(int64(run))); end-run < n; end = int(next.Add(int64(run))) {
			work(end-run, min(end, n))
		}
	}
	var helpers sync.WaitGroup
	for range min(cores, n/run) - 1 {
		helpers.Go(worker)
	}
	worker()
	helpers.Wait()
}

// each calls read for every index below n, in parallel, each core on its own view of the text.
func (t *text) each(n int, read func(view *text, i int)) (err error) {
	var mu sync.Mutex
	inParallel(n, func(from, to int) {
		view := &text{parts: t.parts, size: t.size}
		failure := view.use(func() error {
			for i := from; i < to; i++ {
				read(view, i)
			}
			return nil
		})
		mu.Lock()
		defer mu.Unlock()
		t.damaged, err = append(t.damaged, view.damaged...), cmp.Or(err, failure)
	})
	return err
}
