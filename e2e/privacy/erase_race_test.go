package privacy_test

import (
	"context"
	"log/slog"
	"sync"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/app"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
)

// overtakenStore lets something happen just after what earlier erasures left has been read.
type overtakenStore struct {
	store.Store
	overtake func()
}

func (s overtakenStore) ErasuresOf(ctx context.Context, fingerprints []string) ([]*store.Erasure, error) {
	defer s.overtake()
	return s.Store.ErasuresOf(ctx, fingerprints)
}

func TestAnErasureThatKeepsNothingAlsoDeletesTheProofOfOneThatOvertookIt(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.Join(t, ana, "weekly")
		keys, overtaken := newKeys(t), false
		erase := func(through store.Store, keep store.Keep) {
			replica := app.New(through, keys, app.Settings{}, slog.New(slog.DiscardHandler))
			defer replica.Close()
			_, err := replica.Eraser.Erase(t.Context(), ana, "", keep)
			expect.NoError(t, err)
		}

		erase(overtakenStore{s.Store, sync.OnceFunc(func() {
			erase(s.Store, store.KeepProof)
			overtaken = true
			expect.Equal(t, "proofs kept in between", s.Count(t, "erasures"), 1)
		})}, store.KeepNothing)
		expect.Equal(t, "it was overtaken", overtaken, true)
		expect.Equal(t, "what erasures left", s.Count(t, "erasures"), 0)
		expect.Equal(t, "lines of the ledger", s.Count(t, "consent_events"), 0)
	})
}

func newKeys(t *testing.T) *secret.Keys {
	t.Helper()
	const secretKey = "of a service beside the server"
	keys, _, err := secret.OpenDataKey(secret.NewDataKey(secretKey), []string{secretKey})
	expect.NoError(t, err)
	return keys
}

func TestAnOptOutByLinkThatAnErasureOvertakesStoresNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.Join(t, ana, "weekly")
		replica := app.New(s.Store, newKeys(t), app.Settings{}, slog.New(slog.DiscardHandler))
		defer replica.Close()
		opened, err := replica.Subscribers.ByEmail(t.Context(), ana)
		expect.NoError(t, err)

		s.Erase(t, object{"email": ana, "keep": "nothing"})
		_, err = replica.Subscribers.UnsubscribeByLink(t.Context(), opened, "", "one-click")
		expect.NoError(t, err)
		expectNotStored(t, s, ana)
	})
}
