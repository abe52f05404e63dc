package admin

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/txn"
)

const (
	submissionPrefix = "submission "
	// submissionLife is how long a form that is sent again still gets its first outcome.
	submissionLife = time.Hour
	// submissionTimeout bounds a form's work, which goes on after its browser has left.
	submissionTimeout = 10 * time.Second
	submissionPoll    = 25 * time.Millisecond
)

// ErrOutcomeUnknown means that a form was sent before, and that its work never reported an outcome.
var ErrOutcomeUnknown = errors.New("the form's outcome is unknown")

// Submissions makes the console's forms idempotent, on all replicas.
type Submissions struct {
	Store   Store
	Commits *txn.Runner
	Log     *slog.Logger
}

type submission struct {
	StartedAt time.Time `json:"started_at"`
	// Outcome is empty while the work is under way.
	Outcome []byte `json:"outcome,omitempty"`
}

// Once runs work for the first request with an ID. Later requests wait for it, and get its outcome.
// If work returns no outcome, the next request runs it again.
//
// The second press of a double click cancels the first request, so work gets a context that outlasts ctx.
func (s *Submissions) Once(ctx context.Context, id string, work func(context.Context) []byte) ([]byte, error) {
	name := submissionPrefix + id
	for {
		detached, cancel := context.WithTimeout(context.WithoutCancel(ctx), submissionTimeout)
		earlier, err := s.claim(detached, name)
		if err == nil && earlier == nil {
			outcome := work(detached)
			cancel()
			s.finish(ctx, name, outcome)
			return outcome, nil
		}
		cancel()
		switch {
		case err != nil:
			return nil, err
		case len(earlier.Outcome) > 0:
			return earlier.Outcome, nil
		case s.Commits.Now().Sub(earlier.StartedAt) > submissionTimeout:
			return nil, ErrOutcomeUnknown
		}
		if !outbox.Sleep(ctx, submissionPoll) {
			return nil, ErrOutcomeUnknown
		}
	}
}

// claim returns the earlier submission with that name, or else records a new one and returns nil.
func (s *Submissions) claim(ctx context.Context, name string) (*submission, error) {
	return txn.Run(ctx, s.Commits, txn.Entries(name).Alone(), func(tx *txn.Tx) (*submission, error) {
		stored := txn.Entry[submission](tx, name)
		if stored.StartedAt.IsZero() {
			stored.StartedAt = tx.Now
			return nil, nil
		}
		earlier := *stored
		return &earlier, nil
	})
}

// finish stores the outcome and deletes old submissions. The work is done by now, so a failure is only logged.
func (s *Submissions) finish(ctx context.Context, name string, outcome []byte) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), submissionTimeout)
	defer cancel()
	obsolete, listErr := s.expired(ctx)
	if len(outcome) == 0 {
		obsolete = append(obsolete, name)
	}
	err := s.Commits.Do(ctx, txn.Entries(name).Alone(), func(tx *txn.Tx) {
		txn.Entry[submission](tx, name).Outcome = outcome
		tx.DeleteEntries(obsolete...)
	})
	if err := errors.Join(listErr, err); err != nil {
		s.Log.WarnContext(ctx, "the outcome of a form may not have been stored", "error", err)
	}
}

func (s *Submissions) expired(ctx context.Context) (names []string, err error) {
	entries, err := s.Store.EntriesUnder(ctx, submissionPrefix)
	for _, entry := range entries {
		var old submission
		damage := txn.DecodeEntry(entry, &old)
		if damage != nil || s.Commits.Now().Sub(old.StartedAt) > submissionLife {
			names = append(names, entry.Name)
		}
	}
	return names, err
}
