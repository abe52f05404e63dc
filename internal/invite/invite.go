// Package invite asks a list's readers to confirm: those under an older policy version, and those who were
// imported. It follows their answers, and can afterwards unsubscribe those who gave none.
//
// The operator only stores a Run. A server then works through it a batch at a time, in worker.go.
package invite

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// Invitations starts and stops runs, and shows what came of them.
type Invitations struct {
	Store        store.Invitations
	Keys         *secret.Keys
	Commits      *txn.Runner
	Lists        *lists.Catalog
	Attempts     *optin.Attempts
	RestoreGuard *store.RestoreGuard
	Blocked      address.Blocklist
	Log          *slog.Logger
	// SpareMails is how much of the provider's quota invitations may still use. It is nil if the provider cannot say.
	SpareMails func(context.Context) (int, error)
}

// countPage is larger than a batch, because counting holds no locks.
const countPage = 1000

// Count is how many readers a run would reach if it started now. It changes nothing.
func (s *Invitations) Count(ctx context.Context, listKey string, kind Kind) (int, error) {
	run, err := s.plan(ctx, listKey, kind)
	if err != nil {
		return 0, err
	}
	return run.Count, nil
}

// Start stores a run, unless there is nobody for it to reach, and returns how many there are.
// If one is running already, it goes back to the first reader, and passes over those whom it has reached.
func (s *Invitations) Start(ctx context.Context, listKey string, kind Kind) (int, error) {
	planned, err := s.plan(ctx, listKey, kind)
	if err != nil || planned.Count == 0 {
		return 0, err
	}
	err = s.changeRuns(ctx, func(all *runs, now time.Time) {
		run := all.find(listKey, kind)
		if run != nil && run.State == Running && run.PolicyVersion == planned.PolicyVersion {
			run.After, run.AtEnd, run.Count = uuid.Nil, false, run.Done+planned.Count
			run.QuotaCheckAt = time.Time{}
			run.Revision++
			return
		}
		started := *planned
		started.StartedAt, started.KeyName = now, audit.AuthorOf(ctx).KeyName
		*all = append(slices.DeleteFunc(*all, func(other *Run) bool { return other == run }), &started)
	})
	if err != nil {
		return 0, err
	}
	s.Log.InfoContext(ctx, "invitation run started", "list", listKey, "kind", string(kind), "count", planned.Count)
	return planned.Count, nil
}

// plan checks a request, and returns its run with the count.
func (s *Invitations) plan(ctx context.Context, listKey string, kind Kind) (*Run, error) {
	list, err := s.Lists.Find(listKey)
	switch {
	case err != nil:
		return nil, err
	case list.Archived:
		return nil, input.Invalid("list", "This list is archived, so nobody can be invited to it. Bring it back first.")
	case !slices.Contains(Kinds, kind):
		return nil, input.Invalid("audience", "The audience must be outdated or pending.")
	}
	if err := s.RestoreGuard.Check(ctx); err != nil {
		return nil, err
	}
	run := &Run{ID: store.NewID(), List: listKey, Kind: kind, PolicyVersion: list.PolicyVersion, State: Running}
	for page := (store.Page{Limit: countPage}); ; {
		batch, err := s.readBatch(ctx, run, page)
		if err != nil {
			return nil, err
		}
		run.Count += len(batch.due)
		if batch.isLast {
			return run, nil
		}
		page.After = batch.lastID
	}
}

// Stop ends a list's runs, and takes their mail out of the outbox unless it is being sent.
// It returns how many were running. Whoever was not mailed is in the next run.
func (s *Invitations) Stop(ctx context.Context, listKey string) (int, error) {
	if err := s.Lists.Check(listKey); err != nil {
		return 0, err
	}
	return s.stopWhere(ctx, ByOperator, func(run *Run) bool { return run.List == listKey })
}

// AfterRestore stops every run, because the backup does not know how far each has got. Nor does it know the
// answers and reminders that came later, so no open invitation counts as unanswered, and no reminder is sent.
func (s *Invitations) AfterRestore(ctx context.Context, backupAt time.Time) error {
	if _, err := s.stopWhere(ctx, ByRestore, func(*Run) bool { return true }); err != nil {
		return err
	}
	return s.Store.ResetAfterRestore(ctx, backupAt)
}

func (s *Invitations) stopWhere(ctx context.Context, reason Reason, matches func(*Run) bool) (int, error) {
	var stopped []Run
	err := s.changeRuns(ctx, func(all *runs, now time.Time) {
		stopped = nil
		for _, run := range *all {
			if run.State == Running && matches(run) {
				run.stop(reason, now)
				stopped = append(stopped, *run)
			}
		}
	})
	if err != nil {
		return 0, err
	}
	for i := range stopped {
		run := &stopped[i]
		s.Log.WarnContext(ctx, "invitation run stopped", "list", run.List, "kind", string(run.Kind), "reason", string(reason))
		if err := s.withdraw(ctx, run); err != nil {
			return 0, err
		}
	}
	return len(stopped), nil
}

func (s *Invitations) changeRuns(ctx context.Context, change func(all *runs, now time.Time)) error {
	return s.Commits.Do(ctx, txn.Entries(runsEntry), func(tx *txn.Tx) { change(txn.Entry[runs](tx, runsEntry), tx.Now) })
}

// Runs are the latest of each list and kind.
func (s *Invitations) Runs(ctx context.Context) (all []*Run, err error) {
	err = s.Commits.LoadEntry(ctx, runsEntry, &all)
	return all, err
}
