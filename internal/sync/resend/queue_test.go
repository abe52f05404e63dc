package resend

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

type revivingStore struct {
	store.Store
	revived []store.JobKind
}

func (*revivingStore) Now() time.Time { return time.Now() }

func (s *revivingStore) Requeue(_ context.Context, kind store.JobKind, _ time.Time) error {
	s.revived = append(s.revived, kind)
	return nil
}

func TestAStartRevivesEverySyncThatCanHaveFailed(t *testing.T) {
	db := &revivingStore{}
	commits := txn.Start(db)
	defer commits.Close()
	err := (&Contacts{Store: db, Commits: commits}).RequeueFailed(t.Context())
	if want := []store.JobKind{store.OptOutJob, store.OptInJob, store.ImportedOptOutJob, store.ImportedJob}; err != nil || !slices.Equal(db.revived, want) {
		t.Errorf("revived %q with the error %v, want %q", db.revived, err, want)
	}
}
