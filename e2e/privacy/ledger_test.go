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
	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/app"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/store"
)

func TestLedgerVerifyPassesWhatTheServerWrote(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		expect.Equal(t, "an empty ledger", s.assent(t, "ledger", "verify").expectExit(t, 0).stdout, "Subscribers: 0. Events: 0. Mismatches: 0.\n")

		s.join(t, ana, "weekly", "offers")
		s.Leave(t, ana, "")
		s.join(t, ana, "offers")
		s.signUp(t, ben, "weekly")
		s.Leave(t, ben, "")
		s.signUp(t, ben, "offers")
		s.join(t, cy, "weekly")
		s.erase(t, object{"email": cy})
		s.expectNoChange(t, func() {
			expect.Equal(t, "the result", s.assent(t, "ledger", "verify", "--json").expectExit(t, 0).json(t),
				object{"subscribers": 2.0, "events": 5.0, "mismatches": []any{}})
		})
	})
}

func TestLedgerVerifyRaisesNoAlarmWhileReadersComeAndGo(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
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
			expectInOrder(t, s.assent(t, "ledger", "verify").expectExit(t, 0).stdout, "Subscribers: 1.", "Mismatches: 0.")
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
		s := start(t, db, usual)
		s.join(t, ana, "weekly")
		s.join(t, ben, "weekly")
		auditor := app.New(interrupted{s.Store, sync.OnceFunc(func() {
			s.Leave(t, ana, "weekly")
			s.erase(t, object{"email": ben, "keep": "nothing"})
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
		s := start(t, db, usual)
		s.addBystanders(t, 1000) // so that the mismatches are past the first page
		const (
			dee = "dee@example.org"
			its = ` WHERE subscriber_id = (SELECT id FROM subscribers WHERE email = $1)`
		)
		s.signUp(t, ana, "weekly")
		s.exec(t, `UPDATE subscriptions SET status = 'confirmed'`+its, ana)
		s.Leave(t, ben, "")
		s.exec(t, `UPDATE subscribers SET unsubscribed = false WHERE email = $1`, ben)
		s.join(t, cy, "offers")
		s.exec(t, `DELETE FROM subscriptions`+its, cy)
		s.join(t, dee, "weekly")
		s.exec(t, `UPDATE subscribers SET ledger_length = 2 WHERE email = $1`, dee)

		var ids []string
		for _, email := range []string{ana, ben, cy, dee} {
			ids = append(ids, s.Subscriber(t, email)["id"].(string))
		}
		failed := s.assent(t, "ledger", "verify").expectExit(t, 1)
		expectInOrder(t, failed.stdout, ids[0], "weekly is stored as confirmed, and replays as pending", ids[1], "global opt-out",
			ids[2], "offers is not stored", ids[3], "should have 2", "Subscribers: 1004.", "Mismatches: 4.")
		expectInOrder(t, failed.stderr, "differs from the ledger")
		expectNoText(t, "the report", failed.stdout, "@")
		expect.Equal(t, "the mismatches", summaries(s.assent(t, "--json", "ledger", "verify").expectExit(t, 1).json(t)["mismatches"], "subscriber_id"), ids)
	})
}

// addBystanders stores subscribers with no history, faster than signups would.
func (s site) addBystanders(t *testing.T, count int) {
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
