package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
)

// command is a change to what its scope names.
type command struct {
	scope store.Scope
	// apply may run again after a rollback, so it sets each of its results every time.
	// A refusal is a result too: what apply changed is committed in any case.
	apply func(*state)
	err   error
}

// committer is the group commit: commands that arrive while a transaction is in flight share the next one.
type committer struct {
	*grouper[*command]
	store  store.Store
	queued map[store.JobKind]chan struct{}
	stats  statistician
	clock  clockWatch
	taker  atomic.Pointer[MailTaker]
	// committed is shown each transaction's state, once that is durable.
	committed func(*state)
}

func startCommitter(db store.Store, committed func(*state)) *committer {
	c := &committer{store: db, queued: map[store.JobKind]chan struct{}{}, committed: committed}
	for _, kind := range []store.JobKind{MailJob, TestMailJob, OptOutJob, OptInJob} {
		c.queued[kind] = make(chan struct{}, 1)
	}
	c.grouper = startGrouper(c.commit, func(cmd *command) int { return max(len(cmd.scope.Locks), 1) })
	return c
}

// run returns nil once the command is durable.
func (c *committer) run(ctx context.Context, scope store.Scope, apply func(*state)) error {
	cmd := &command{scope: scope, apply: apply}
	err := c.do(ctx, cmd)
	return cmp.Or(err, cmd.err)
}

// runAlone is run in a transaction that no other command shares.
func (c *committer) runAlone(scope store.Scope, apply func(*state)) error {
	return c.transact([]*command{{scope: scope, apply: apply}})
}

// commit retries one by one the commands of a group that certainly rolled
// back, so that one bad command fails alone. An outage fails all that are left,
// or each would wait out a time-out of its own.
func (c *committer) commit(group []*command) {
	err := c.transact(group)
	oneByOne := err != nil && len(group) > 1
	for i, cmd := range group {
		if oneByOne && !errors.Is(err, store.ErrUnavailable) {
			err = c.transact(group[i : i+1])
		}
		cmd.err = err
	}
}

func (c *committer) transact(group []*command) error {
	scope := store.Scope{TalliedSince: c.store.Now().Add(-attempt.CapWindow)}
	for _, cmd := range group {
		scope.Add(&cmd.scope)
	}
	ctx, cancel := context.WithTimeout(context.Background(), databaseTimeout)
	defer cancel()
	var shared state
	var leased []*DueMail
	var offer store.Claim
	taker := c.taker.Load()
	err := c.store.Transact(ctx, &scope, func(loaded *store.State) (err error) {
		defer func() {
			if fault := recover(); fault != nil {
				err = fmt.Errorf("a command panicked: %v\n%s", fault, debug.Stack())
			}
		}()
		shared.State = loaded
		shared.correctTimes()
		was := remember(&shared)
		for _, cmd := range group {
			cmd.apply(&shared)
			if shared.failure != nil {
				return shared.failure
			}
		}
		shared.encodeMarks()
		shared.tell(was)
		shared.Stats = c.stats.sum(shared.counts, shared.Now)
		if taker != nil {
			leased, offer = shared.leaseNewMail(*taker)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if len(leased) > 0 {
		(*taker).Take(leased, offer)
	}
	c.clock.observe(shared.Now)
	c.committed(&shared)
	c.wake(shared.queued)
	return nil
}

// wake tells the workers of jobs that are theirs to claim.
func (c *committer) wake(jobs []*store.Job) {
	for _, job := range jobs {
		if job.State == store.Ready && job.Lease == uuid.Nil {
			select {
			case c.queued[job.Kind] <- struct{}{}:
			default:
			}
		}
	}
}
