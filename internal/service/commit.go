package service

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
)

const (
	// locksPerGroup keeps a transaction short, and within PostgreSQL's lock table.
	locksPerGroup = 256
	// transactionTimeout is longer than PostgreSQL is let wait for a lock.
	transactionTimeout = 8 * time.Second
)

var errStopped = fmt.Errorf("%w: the service has stopped", store.ErrUnavailable)

// command is a change to what its scope names.
type command struct {
	scope store.Scope
	// apply may run again after a rollback, so it sets each of its results every time.
	// A refusal is a result too: what apply changed is committed in any case.
	apply func(*state)
	done  chan error
}

// committer is the group commit. Commands that arrive while a transaction is in
// flight share the next one. There is no timer, so a lone command waits for nobody.
type committer struct {
	store store.Store
	// waiting has no buffer: a command that is not yet in a group can still give up.
	waiting           chan *command
	stopping, stopped chan struct{}
	mailQueued        chan struct{}
}

func startCommitter(db store.Store) *committer {
	c := &committer{
		store: db, waiting: make(chan *command), mailQueued: make(chan struct{}, 1),
		stopping: make(chan struct{}), stopped: make(chan struct{}),
	}
	go c.loop()
	return c
}

func (c *committer) stop() {
	close(c.stopping)
	<-c.stopped
}

// run returns nil once the command is durable.
func (c *committer) run(ctx context.Context, scope store.Scope, apply func(*state)) error {
	cmd := &command{scope, apply, make(chan error, 1)}
	select {
	case c.waiting <- cmd:
		return <-cmd.done
	case <-ctx.Done():
		return fmt.Errorf("%w: %w", store.ErrUnavailable, ctx.Err())
	case <-c.stopping:
		return errStopped
	}
}

func (c *committer) loop() {
	defer close(c.stopped)
	for {
		select {
		case <-c.stopping:
			return
		case first := <-c.waiting:
			c.commit(c.gather(first))
		}
	}
}

func (c *committer) gather(first *command) []*command {
	group := []*command{first}
	for locks := len(first.scope.Locks); locks < locksPerGroup; {
		select {
		case next := <-c.waiting:
			group, locks = append(group, next), locks+len(next.scope.Locks)
		default:
			return group
		}
	}
	return group
}

// commit retries one by one the commands of a group that certainly rolled
// back, so that one bad command fails alone.
func (c *committer) commit(group []*command) {
	err := c.transact(group)
	if err != nil && len(group) > 1 && !errors.Is(err, store.ErrUnavailable) {
		for i := range group {
			c.commit(group[i : i+1])
		}
		return
	}
	for _, cmd := range group {
		cmd.done <- err
	}
}

func (c *committer) transact(group []*command) error {
	scope := store.Scope{TalliedSince: c.store.Now().Add(-attempt.CapWindow)}
	for _, cmd := range group {
		scope.Add(&cmd.scope)
	}
	ctx, cancel := context.WithTimeout(context.Background(), transactionTimeout)
	defer cancel()
	var shared state
	err := c.store.Transact(ctx, &scope, func(loaded *store.State) (err error) {
		defer func() {
			if fault := recover(); fault != nil {
				err = fmt.Errorf("a command panicked: %v\n%s", fault, debug.Stack())
			}
		}()
		shared.State = loaded
		for _, cmd := range group {
			cmd.apply(&shared)
		}
		return nil
	})
	if err == nil && shared.mailQueued {
		select {
		case c.mailQueued <- struct{}{}:
		default:
		}
	}
	return err
}
