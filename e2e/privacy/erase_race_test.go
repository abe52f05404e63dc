package privacy_test

import (
	"context"
	"log/slog"
	"sync"
	"testing"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/service"
	"github.com/assent-mail/assent/internal/store"
)

// overtakenStore lets something happen just after what earlier erasures left has been read.
type overtakenStore struct {
	store.Store
	overtake func()
}

func (s overtakenStore) Erasures(ctx context.Context, fingerprint string, subscriberID uuid.UUID) ([]*store.Erasure, error) {
	defer s.overtake()
	return s.Store.Erasures(ctx, fingerprint, subscriberID)
}

func TestAnErasureThatKeepsNothingAlsoDeletesTheProofOfOneThatOvertookIt(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.join(t, ana, "weekly")
		const secretKey = "of these two services"
		keys, _, err := secret.OpenDataKey(secret.NewDataKey(secretKey), []string{secretKey})
		expect.NoError(t, err)
		erase := func(through store.Store, keep service.Keep) {
			replica := service.New(through, keys, service.Settings{}, slog.New(slog.DiscardHandler))
			defer replica.Close()
			_, err := replica.Erase(t.Context(), ana, "", keep)
			expect.NoError(t, err)
		}

		erase(overtakenStore{s.Store, sync.OnceFunc(func() {
			erase(s.Store, service.KeepProof)
			expect.Equal(t, "proofs kept in between", s.count(t, "erasures"), 1)
		})}, service.KeepNothing)
		expect.Equal(t, "what erasures left", s.count(t, "erasures"), 0)
		expect.Equal(t, "lines of the ledger", s.count(t, "consent_events"), 0)
	})
}
