package privacy_test

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"testing"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/app"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/store"
)

func TestLedgerVerifyPassesWhatTheServerWrote(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		expect.Equal(t, "an empty ledger", program.Run(t.Context(), s.Env, "ledger", "verify").Expect(t, 0).Stdout, "Subscribers: 0. Events: 0. Mismatches: 0.\n")

		s.Join(t, ana, "weekly", "offers")
		s.Leave(t, ana, "")
		s.Join(t, ana, "offers")
		s.SignUp(t, ben, "weekly")
		s.Leave(t, ben, "")
		s.SignUp(t, ben, "offers")
		s.Join(t, cy, "weekly")
		s.Erase(t, object{"email": cy})
		expectNoChange(t, s, func() {
			expect.Equal(t, "the result", program.Run(t.Context(), s.Env, "ledger", "verify", "--json").Expect(t, 0).JSON(t),
				object{"subscribers": 2.0, "events": 5.0, "mismatches": []any{}})
		})
	})
}

func TestLedgerVerifyRaisesNoAlarmWhileReadersComeAndGo(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.Leave(t, ana, "weekly")

		verifying, done := context.WithCancel(t.Context())
		var reader sync.WaitGroup
		reader.Go(func() {
			for verifying.Err() == nil {
				expect.Equal(t, "a signup", s.Subscribe(t, ana, "weekly").Status, http.StatusAccepted)
				expect.Equal(t, "an opt-out", s.Call(t, "/v1/unsubscribes", object{"email": ana}).Status, http.StatusOK)
			}
		})
		defer reader.Wait()
		defer done()
		for range 3 {
			expect.InOrder(t, program.Run(t.Context(), s.Env, "ledger", "verify").Expect(t, 0).Stdout, "Subscribers: 1.", "Mismatches: 0.")
		}
	})
}

// interrupted lets something happen between the read of the states and that of their ledgers.
type interrupted struct {
	store.Store
	meanwhile func()
}

func (i interrupted) Ledgers(ctx context.Context, ids []uuid.UUID) ([]*consent.Event, error) {
	i.meanwhile()
	return i.Store.Ledgers(ctx, ids)
}

func TestChangeBetweenAnAuditsTwoReadsIsNoMismatch(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.Join(t, ana, "weekly")
		s.Join(t, ben, "weekly")
		auditor := app.New(interrupted{s.Store, sync.OnceFunc(func() {
			s.Leave(t, ana, "weekly")
			s.Erase(t, object{"email": ben, "keep": "nothing"})
		})}, nil, app.Settings{}, slog.New(slog.DiscardHandler))
		defer auditor.Close()

		audit, err := auditor.Records.AuditLedger(t.Context(), func(int) {})
		if err != nil {
			t.Fatal(err)
		}
		expect.Equal(t, "the audit", *audit, privacy.Audit{Subscribers: 2, Events: 2, Mismatches: []privacy.Mismatch{}})
	})
}

func TestLedgerVerifyNamesEachMismatchAndFails(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		addBystanders(t, s, 1000) // so that the mismatches are past the first page
		const (
			dee = "dee@example.org"
			its = ` WHERE subscriber_id = (SELECT id FROM subscribers WHERE email = $1)`
		)
		s.SignUp(t, ana, "weekly")
		s.Exec(t, `UPDATE subscriptions SET status = 'confirmed'`+its, ana)
		s.Leave(t, ben, "")
		s.Exec(t, `UPDATE subscribers SET unsubscribed = false WHERE email = $1`, ben)
		s.Join(t, cy, "offers")
		s.Exec(t, `DELETE FROM subscriptions`+its, cy)
		s.Join(t, dee, "weekly")
		s.Exec(t, `UPDATE subscribers SET ledger_length = 2 WHERE email = $1`, dee)

		var ids []string
		for _, email := range []string{ana, ben, cy, dee} {
			ids = append(ids, s.Subscriber(t, email)["id"].(string))
		}
		failed := program.Run(t.Context(), s.Env, "ledger", "verify").Expect(t, 1)
		expect.InOrder(t, failed.Stdout, ids[0], "weekly is stored as confirmed, and replays as pending", ids[1], "global opt-out",
			ids[2], "offers is not stored", ids[3], "should have 2", "Subscribers: 1004.", "Mismatches: 4.")
		expect.InOrder(t, failed.Stderr, "differs from the ledger")
		expect.NoText(t, failed.Stdout, "@")
		expect.Equal(t, "the mismatches", summaries(program.Run(t.Context(), s.Env, "--json", "ledger", "verify").Expect(t, 1).JSON(t)["mismatches"], "subscriber_id"), ids)
	})
}

// addBystanders stores subscribers with no history, faster than signups would.
func addBystanders(t *testing.T, s *harness.Replica, count int) {
	t.Helper()
	err := s.Store.Transact(t.Context(), &store.Scope{}, func(state *store.State) error {
		for range count {
			id := uuid.Must(uuid.NewV7())
			email := id.String() + "@example.org"
			state.Subscribers[email] = &consent.Subscriber{ID: id, Address: address.Address{Typed: email, Key: email}, CreatedAt: state.Now}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
