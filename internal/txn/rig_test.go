package txn

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// steppedStore holds each transaction just short of its commit until the test says how that ends.
type steppedStore struct {
	store.Store
	outcomes chan error
	// inFlight is the scope of the transaction that is held, or nil.
	inFlight    *store.Scope
	events      []store.Event
	subscribers map[string]*consent.Subscriber
}

func (*steppedStore) Now() time.Time { return time.Now() }

func (s *steppedStore) Transact(ctx context.Context, scope *store.Scope, decide func(*store.State) error) error {
	loaded := &store.State{Events: slices.Clone(s.events), Jobs: map[uuid.UUID]*store.Job{}, Subscribers: s.subscribers}
	err := decide(loaded)
	if err != nil {
		return err
	}
	s.inFlight = scope
	select {
	case err = <-s.outcomes:
	case <-ctx.Done():
		err = store.ErrUnavailable
	}
	if s.inFlight = nil; err == nil {
		s.events = loaded.Events
	}
	return err
}

// commitRig runs in a bubble, where time stands still and each step waits until nothing more can happen.
type commitRig struct {
	*testing.T
	db        *steppedStore
	committer *Runner
}

func withCommitRig(t *testing.T, test func(commitRig)) {
	synctest.Test(t, func(t *testing.T) {
		db := &steppedStore{outcomes: make(chan error)}
		r := commitRig{t, db, Start(db)}
		defer r.committer.Close()
		test(r)
	})
}

// sentCommand locks its own name and appends it to the events.
type sentCommand struct {
	name   string
	answer chan error
	// saw is the events that were there when it last ran.
	saw  []string
	runs int
}

func (r commitRig) send(name string) *sentCommand {
	return r.sendWith(r.Context(), name, func(*Tx) {})
}

func (r commitRig) sendWith(ctx context.Context, name string, also func(*Tx)) *sentCommand {
	c := &sentCommand{name: name, answer: make(chan error, 1)}
	go func() {
		c.answer <- r.committer.Do(ctx, Scope{names: store.Scope{Locks: []string{name}, Entries: []string{"count"}}}, func(tx *Tx) {
			c.saw, c.runs = eventDetails(tx.set.Events), c.runs+1
			tx.set.Events = append(tx.set.Events, store.Event{Detail: name})
			also(tx)
		})
	}()
	synctest.Wait()
	return c
}

// group has the commands that send sends wait behind another, so that they share the transaction in flight afterwards.
func (r commitRig) group(send func()) {
	r.Helper()
	r.send("first")
	send()
	r.finish(nil, "first")
}

// finish ends the transaction in flight, which must be that of the named commands.
func (r commitRig) finish(outcome error, names ...string) {
	r.Helper()
	if r.db.inFlight == nil || !slices.Equal(r.db.inFlight.Locks, names) {
		r.Fatalf("in flight is %+v, want a transaction of %q", r.db.inFlight, names)
	}
	r.db.outcomes <- outcome
	synctest.Wait()
}

func (r commitRig) wantAnswer(want error, commands ...*sentCommand) {
	r.Helper()
	for _, c := range commands {
		if len(c.answer) == 0 {
			r.Errorf("%s has no answer, want %v", c.name, want)
		} else if got := <-c.answer; !errors.Is(got, want) {
			r.Errorf("%s got %v, want %v", c.name, got, want)
		}
	}
}

// wantStored also wants that nothing more is being tried.
func (r commitRig) wantStored(names ...string) {
	r.Helper()
	if got := eventDetails(r.db.events); !slices.Equal(got, names) || r.db.inFlight != nil {
		r.Errorf("stored are %q with %+v in flight, want %q and nothing", got, r.db.inFlight, names)
	}
}

func eventDetails(events []store.Event) (details []string) {
	for _, event := range events {
		details = append(details, event.Detail)
	}
	return details
}
