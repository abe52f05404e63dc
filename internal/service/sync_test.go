package service

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/store"
)

type revivingStore struct {
	store.Store
	revived []store.JobKind
}

func (*revivingStore) Now() time.Time { return time.Now() }

func (s *revivingStore) Revive(_ context.Context, kind store.JobKind, _ time.Time) error {
	s.revived = append(s.revived, kind)
	return nil
}

func TestAStartRevivesEverySyncThatCanHaveFailed(t *testing.T) {
	db := &revivingStore{}
	err := (&Service{store: db}).ReviveSyncs(t.Context())
	if want := []store.JobKind{OptOutJob, OptInJob, ImportedOptOutJob, ImportedJob}; err != nil || !slices.Equal(db.revived, want) {
		t.Errorf("revived %q with the error %v, want %q", db.revived, err, want)
	}
}
