package restore

import (
	"context"
	"time"

	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

const restoreEntry = "restore"

// Stage is how far a restore has got. Each stage can be done again if it was cut off.
type Stage int

// The stages, in their order.
const (
	Begun Stage = iota
	// Secured: see Secure.
	Secured
	// Compared: Resend has been read, and syncs may run.
	Compared
)

// Progress is the pending restore, or else the last.
type Progress struct {
	Pending bool `json:"-"`
	// ID keeps a backup of a half-restored database from passing for one that has got that far.
	ID    string `json:"id"`
	Stage Stage  `json:"stage"`
	// LastChange is the latest that the backup knew of, if any.
	LastChange time.Time `json:"last_change,omitzero"`
	BeganAt    time.Time `json:"began_at"`
	FeedStart  int       `json:"feed_start"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
}

// Status says how things stand. It changes nothing.
func (s *Restorer) Status(ctx context.Context) (r Progress, err error) {
	id, err := store.RestoredAs(ctx, s.Store)
	if err == nil {
		err = s.Commits.LoadEntry(ctx, restoreEntry, &r)
	}
	r.Pending = id != ""
	if err != nil || !r.Pending || r.ID == id {
		return r, err
	}
	_, last, err := s.Store.FeedSpan(ctx)
	if err != nil {
		return r, err
	}
	// The clock puts the feed beyond every earlier restore of this backup too. It stays below 2^53, for JavaScript, until 2255.
	r = Progress{
		Pending: true, ID: id, BeganAt: s.Commits.Now(), FeedStart: max(int(s.Commits.Now().UnixMicro()), last+feedJump),
	}
	changes, err := s.Store.Changes(ctx, last, 1)
	if len(changes) > 0 && changes[0].Type != "" {
		r.LastChange = changes[0].OccurredAt
	}
	return r, err
}

// feedJump is more changes than can have been lost.
const feedJump = 1e12

// ReachStage stores a restore's progress, and updates r. If processes begin it together, the first one's times count.
func (s *Restorer) ReachStage(ctx context.Context, r *Progress, stage Stage) error {
	reached, err := txn.Run(ctx, s.Commits, txn.Entries(restoreEntry), func(tx *txn.Tx) (Progress, error) {
		stored := txn.Entry[Progress](tx, restoreEntry)
		if stored.ID != r.ID {
			*stored = *r
		}
		stored.Stage, stored.Pending = max(stored.Stage, stage), true
		return *stored, nil
	})
	if err == nil {
		*r = reached
	}
	return err
}

// Finish lets the workers go, in every server.
func (s *Restorer) Finish(ctx context.Context, r *Progress) error {
	home, err := s.Store.Home(ctx)
	if err != nil {
		return err
	}
	r.FinishedAt = s.Commits.Now()
	if err := s.Commits.SaveEntry(ctx, restoreEntry, r); err != nil {
		return err
	}
	return s.Store.SetEntry(ctx, store.HomeEntry, home)
}
