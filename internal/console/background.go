package console

import (
	"context"
	"sync"
	"time"
)

// background runs work that may outlast its request, but not the server.
type background struct {
	stopped context.Context
	stop    context.CancelFunc
	mu      sync.Mutex
	running sync.WaitGroup
}

func newBackground() *background {
	b := &background{}
	b.stopped, b.stop = context.WithCancel(context.Background())
	return b
}

// start keeps the request's ID for the log. The channel closes when the work has ended.
func (b *background) start(request context.Context, work func(context.Context)) <-chan struct{} {
	ctx, cancel := context.WithCancel(context.WithoutCancel(request))
	release, done := context.AfterFunc(b.stopped, cancel), make(chan struct{})
	run := func() {
		defer close(done)
		defer cancel()
		defer release()
		work(ctx)
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.stopped.Err() == nil {
		b.running.Go(run)
	} else {
		go run() // it finds its context ended
	}
	return done
}

// Close ends the work in the background, and waits for it.
func (b *background) Close() {
	b.mu.Lock()
	b.stop()
	b.mu.Unlock()
	b.running.Wait()
}

func endsWithin(done <-chan struct{}, timeout time.Duration) bool {
	select {
	case <-done:
		return true
	case <-time.After(timeout):
		return false
	}
}
