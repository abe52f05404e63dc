package txn

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/assent-mail/assent/internal/store"
)

const (
	// LargestGroup keeps a transaction short, and its locks within PostgreSQL's table of them.
	LargestGroup = 256
	// DatabaseTimeout is longer than PostgreSQL is let wait for a lock.
	DatabaseTimeout = 8 * time.Second
	// stallTime is how long a group may take before those behind it are told to come back later.
	// It is longer than a frozen replica keeps its locks.
	stallTime = 3500 * time.Millisecond
	// stallAgainTime takes its place after a stall, since the database is most likely still away.
	stallAgainTime = 250 * time.Millisecond
)

var (
	errStopped = fmt.Errorf("%w: the server is stopping", store.ErrUnavailable)
	errStalled = fmt.Errorf("%w: it is taking too long to answer", store.ErrUnavailable)
)

// errEnded is for a call whose context ended before it began, so that it is safe to try again.
func errEnded(ctx context.Context) error {
	return fmt.Errorf("%w: %w", store.ErrUnavailable, ctx.Err())
}

// Group lets calls that arrive while the database is busy with one group
// share the next. There is no timer, so a lone call waits for nobody.
type Group[Call any] struct {
	// serve answers each call of a group, in the call itself.
	serve  func([]Call)
	weight func(Call) int
	// waiting has no buffer: a call that is not yet in a group can still give up.
	waiting           chan waiter[Call]
	stopping, stopped chan struct{}
	// stalled is closed while a group is taking too long.
	stalled atomic.Pointer[chan struct{}]
}

type waiter[Call any] struct {
	call   Call
	served chan struct{}
}

// StartGroup returns a group that hands its calls to serve. Their weights bound the size of one group.
func StartGroup[Call any](serve func([]Call), weight func(Call) int) *Group[Call] {
	g := &Group[Call]{
		serve: serve, weight: weight, waiting: make(chan waiter[Call]), stopping: make(chan struct{}),
		stopped: make(chan struct{}),
	}
	g.stalled.Store(new(make(chan struct{})))
	go g.loop()
	return g
}

// Stop waits for the group in flight. Later calls fail with store.ErrUnavailable.
func (g *Group[Call]) Stop() {
	close(g.stopping)
	<-g.stopped
}

// Do returns nil once the call has been served. One with a deadline does not queue behind a stall.
func (g *Group[Call]) Do(ctx context.Context, call Call) error {
	w := waiter[Call]{call, make(chan struct{})}
	var stalled chan struct{}
	if _, hurried := ctx.Deadline(); hurried {
		stalled = *g.stalled.Load()
	}
	select {
	case <-stalled:
		return errStalled
	case g.waiting <- w:
		<-w.served
		return nil
	case <-ctx.Done():
		return errEnded(ctx)
	case <-g.stopping:
		return errStopped
	}
}

func (g *Group[Call]) loop() {
	defer close(g.stopped)
	for patience := stallTime; ; {
		select {
		case <-g.stopping:
			return
		case first := <-g.waiting:
			group := g.gather(first)
			calls := make([]Call, len(group))
			for i, w := range group {
				calls[i] = w.call
			}
			began := time.Now()
			g.serveWatched(calls, patience)
			patience = stallTime
			if time.Since(began) > stallTime {
				patience = stallAgainTime
			}
			for _, w := range group {
				close(w.served)
			}
		}
	}
}

func (g *Group[Call]) serveWatched(calls []Call, patience time.Duration) {
	stalled := *g.stalled.Load()
	watch := time.AfterFunc(patience, func() { close(stalled) })
	g.serve(calls)
	if !watch.Stop() {
		g.stalled.Store(new(make(chan struct{})))
	}
}

func (g *Group[Call]) gather(first waiter[Call]) []waiter[Call] {
	runtime.Gosched() // callers that are ready to run get to join
	group := []waiter[Call]{first}
	for size := g.weight(first.call); size < LargestGroup; {
		select {
		case next := <-g.waiting:
			group, size = append(group, next), size+g.weight(next.call)
		default:
			return group
		}
	}
	return group
}

// BulkSize is how many people bulk work puts in one transaction. Each takes a place in PostgreSQL's table of locks.
const BulkSize = 500
