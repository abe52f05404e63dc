package service

import (
	"context"
	"time"

	"github.com/assent-mail/assent/internal/store"
)

// Mailable is ErrRestoring until a database that was restored has been brought
// up to date: it would name readers who have left since.
func (s *Service) Mailable(ctx context.Context) error {
	if s.atHome.Load() { // a restore needs a restart
		return nil
	}
	switch restored, err := store.RestoredAs(ctx, s.store); {
	case err != nil:
		return err
	case restored != "":
		return ErrRestoring
	}
	s.atHome.Store(true)
	return nil
}

const restoreMark = "restore"

// RestoreStage is how far a restore has got. Each stage can be done again if it was cut off.
type RestoreStage int

// The stages, in their order.
const (
	RestoreBegun RestoreStage = iota
	// RestoreSecured: see SecureRestore.
	RestoreSecured
	// RestoreCompared: Resend has been read, and syncs may run.
	RestoreCompared
)

// Restore is the pending restore, or else the last.
type Restore struct {
	Pending bool `json:"-"`
	// ID keeps a backup of a half-restored database from passing for one that has got that far.
	ID    string       `json:"id"`
	Stage RestoreStage `json:"stage"`
	// LastChange is the latest that the backup knew of, if any.
	LastChange time.Time `json:"last_change,omitzero"`
	BeganAt    time.Time `json:"began_at"`
	FeedStart  int       `json:"feed_start"`
	FinishedAt time.Time `json:"finished_at,omitzero"`
}

// Restore says how things stand. It changes nothing.
func (s *Service) Restore(ctx context.Context) (r Restore, err error) {
	id, err := store.RestoredAs(ctx, s.store)
	if err == nil {
		err = s.LoadMark(ctx, restoreMark, &r)
	}
	if r.Pending = id != ""; err != nil || !r.Pending || r.ID == id {
		return r, err
	}
	_, last, err := s.store.FeedSpan(ctx)
	if err != nil {
		return r, err
	}
	// The clock puts the feed beyond every earlier restore of this backup too. It stays below 2^53, for JavaScript, until 2255.
	r = Restore{Pending: true, ID: id, BeganAt: s.Now(), FeedStart: max(int(s.Now().UnixMicro()), last+feedJump)}
	changes, err := s.store.Changes(ctx, last, 1)
	if len(changes) > 0 && changes[0].Type != "" {
		r.LastChange = changes[0].OccurredAt
	}
	return r, err
}

// feedJump is more changes than can have been lost.
const feedJump = 1e12

// ReachStage stores a restore's progress. Of processes that begin it together, one's times count for all.
func (s *Service) ReachStage(ctx context.Context, r *Restore, stage RestoreStage) error {
	return s.commits.run(ctx, markScope(restoreMark), func(st *state) {
		stored := markIn[Restore](st, restoreMark)
		if stored.ID != r.ID {
			*stored = *r
		}
		stored.Stage, stored.Pending = max(stored.Stage, stage), true
		*r = *stored
	})
}

// FinishRestore lets the workers go, in every server.
func (s *Service) FinishRestore(ctx context.Context, r *Restore) error {
	home, err := s.store.Home(ctx)
	if err != nil {
		return err
	}
	r.FinishedAt = s.Now()
	if err := s.SaveMark(ctx, restoreMark, r); err != nil {
		return err
	}
	return s.store.SetMark(ctx, store.HomeMark, home)
}
