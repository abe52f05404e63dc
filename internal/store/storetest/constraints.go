package storetest

import (
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

func duplicatesAreRefused(t *testing.T, d Database) {
	db := d.Store(t)
	ana, verification := newSubscriber("ana@example.org"), newVerification("ana@example.org", "42", "key")
	line := newOptIn(ana, 1)
	insert(t, db, ana, verification, line)

	for what, duplicate := range map[string]any{
		"an address":                     newSubscriber("ana@example.org"),
		"a subscription":                 newSubscriber("ben@example.org", "weekly", "weekly"),
		"a user's idempotency key":       newVerification("ben@example.org", "42", "key"),
		"a token":                        with(newSignup("ben@example.org"), func(a *attempt.Attempt) { a.TokenDigest = verification.TokenDigest }),
		"a position in the ledger":       newOptIn(ana, 1),
		"an attempt's consent to a list": with(newOptIn(ana, 2), func(e *consent.Event) { e.AttemptID = line.AttemptID }),
	} {
		wantRefusal(t, "repeating "+what, transact(t, db, store.Scope{}, adding(duplicate)))
	}

	// Each of these is as near to a duplicate as is allowed.
	insert(t, db,
		newVerification("ana@example.org", "43", "key"), newVerification("ana@example.org", "42", "other key"),
		newSignup("ana@example.org"), newSignup("ana@example.org"),
		newOptIn(newSubscriber("ben@example.org"), 1),
		with(newOptIn(ana, 2), func(e *consent.Event) { e.AttemptID, e.List = line.AttemptID, "daily" }))
}

func anAttemptEndsOnceAndKeepsItsDeadline(t *testing.T, d Database) {
	db := d.Store(t)
	pending, consumed, expired := newSignup("ana@example.org"), newSignup("ben@example.org"), newSignup("cy@example.org")
	check(t, consumed.Consume(attempt.Answer{Method: attempt.ByLink}, noon))
	expired.End(attempt.Cancelled, noon)
	insert(t, db, pending, consumed, expired)

	change := func(a *attempt.Attempt, change func(*attempt.Attempt)) error {
		return transact(t, db, store.Scope{Attempts: idsOf(a)}, func(state *store.State) { change(state.Attempts[a.ID]) })
	}
	wantRefusal(t, "reviving an expired attempt", change(expired, func(a *attempt.Attempt) { a.Status = attempt.Pending }))
	wantRefusal(t, "consuming an expired attempt", change(expired, func(a *attempt.Attempt) { a.Status = attempt.Consumed }))
	wantRefusal(t, "reviving a consumed attempt", change(consumed, func(a *attempt.Attempt) { a.Status = attempt.Pending }))
	wantRefusal(t, "consuming an attempt again", change(consumed, func(a *attempt.Attempt) { a.EndedAt = noon.Add(time.Second) }))
	check(t, change(consumed, func(a *attempt.Attempt) { a.MarkSent("late news of its mail", noon) }))

	wantSQLRefused(t, d, `UPDATE attempts SET expires_at = created_at WHERE status = 'pending'`, "its deadline never moves")
}

func theLedgerIsAppendOnly(t *testing.T, d Database) {
	db := d.Store(t)
	ana := newSubscriber("ana@example.org")
	line := newOptIn(ana, 1)
	insert(t, db, ana, line)

	for _, statement := range append([]string{`UPDATE consent_events SET source = 'edited'`, `DELETE FROM consent_events`}, d.LedgerRewrites...) {
		wantSQLRefused(t, d, statement, "append-only")
	}
	ledger, err := db.Ledger(t.Context(), ana.ID, 0, 10)
	check(t, err)
	wantEqual(t, "the ledger", ledger, []*consent.Event{line})

	for _, erasure := range []string{`DELETE FROM subscribers`, `DELETE FROM consent_events`} {
		_, err := d.SQL.Exec(erasure)
		check(t, err)
	}
	wantEqual(t, "lines after a full erasure", d.Count(t, "consent_events"), 0)
}

func wantSQLRefused(t *testing.T, d Database, statement, reason string) {
	t.Helper()
	if _, err := d.SQL.Exec(statement); err == nil || !strings.Contains(err.Error(), reason) {
		t.Errorf("%s: got %v, want %q", statement, err, reason)
	}
}
