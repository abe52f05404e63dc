package delivery

import (
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/store/sqlite"
	"github.com/assent-mail/assent/internal/txn"
)

func TestABatchIsDissolvedThoughAMembersAttemptIsGone(t *testing.T) {
	t.Parallel()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := sqlite.Open(t.Context(), filepath.Join(t.TempDir(), "assent.db"))
	check(err)
	defer db.Close()
	keys, _, err := secret.OpenDataKey(secret.NewDataKey("key"), []string{"key"})
	check(err)
	jobs := &Jobs{Store: db, Keys: keys, Commits: txn.Start(db), Log: slog.New(slog.DiscardHandler)}
	defer jobs.Commits.Close()

	now := db.Now()
	batch := store.Job{
		ID: store.NewID(), Kind: store.BatchJob, State: store.Ready, Lease: store.NewID(), CreatedAt: now, RunAt: now,
	}
	member := store.Job{
		ID: store.NewID(), Kind: store.MailJob, SubjectID: store.NewID(),
		State: store.Batched, BatchID: batch.ID, CreatedAt: now, RunAt: now,
	}
	check(jobs.Commits.Do(t.Context(), txn.Scope{}, func(tx *txn.Tx) {
		tx.QueueJob(new(batch))
		tx.QueueJob(new(member))
	}))

	loaded, err := jobs.loadBatch(t.Context(), &batch, true)
	check(err)
	after, err := db.Job(t.Context(), member.ID)
	check(err)
	if loaded != nil || after.State != store.Ready {
		t.Errorf("got the batch %v and a member that is %s, want no batch and a ready member", loaded, after.State)
	}
}
