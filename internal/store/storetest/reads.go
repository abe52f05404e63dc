package storetest

import (
	"errors"
	"testing"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

func attemptsAreFoundByIDOrToken(t *testing.T, d Database) {
	db := d.Store(t)
	a, b := newSignup("ana@example.org"), newVerification("ben@example.org", "42", "key")
	insert(t, db, a, b, newSignup("cy@example.org"))

	find := func(ids []uuid.UUID, digests ...[]byte) []*attempt.Attempt {
		found, err := db.Attempts(t.Context(), ids, digests)
		check(t, err)
		return found
	}
	wantRecords(t, "by ID", find(append(idsOf(a, b), newID())), a, b)
	wantRecords(t, "by token", find(nil, a.TokenDigest, []byte("unknown")), a)
	wantRecords(t, "by either", find(idsOf(a), b.TokenDigest), a, b)
	wantRecords(t, "by a token that is cut off", find(nil, a.TokenDigest[:8], []byte{}))
	wantRecords(t, "by nothing", find(nil))
}

func liveAttemptsAreThoseACodeCouldBelongTo(t *testing.T, d Database) {
	db := d.Store(t)
	pending, consumed := newSignup("ana@example.org"), ended(newSignup("ana@example.org"), attempt.Consumed)
	insert(t, db, pending, consumed, ended(newSignup("ana@example.org"), attempt.Expired),
		newSignup("ana+tag@example.org"), newVerification("ana@example.org", "42", "key"))

	live, err := db.LiveAttemptsOfAddress(t.Context(), pending.Address, attempt.Newsletter, pending.ExpiresAt.Add(-tick))
	check(t, err)
	wantRecords(t, "just before the deadline", live, pending, consumed)
	live, err = db.LiveAttemptsOfAddress(t.Context(), pending.Address, attempt.Newsletter, pending.ExpiresAt)
	check(t, err)
	wantRecords(t, "on the deadline", live)
}

func pagesMissAndRepeatNothing(t *testing.T, d Database) {
	db, ctx := d.Store(t), t.Context()
	ana, ben := newSubscriber("ana@example.org"), newSubscriber("ben@example.org")
	var signups, verifications []*attempt.Attempt
	var lines []*consent.Event
	var events []*store.Event
	for i, key := range []string{"e", "d", "c", "b", "a"} {
		signups, verifications = append(signups, newSignup("ana@example.org")), append(verifications, newVerification("ana@example.org", "42", key))
		lines, events = append(lines, newOptIn(ana, i+1)), append(events, newEvent(ana, store.SignupSkipped))
	}
	for _, i := range []int{3, 0, 4, 2, 1} {
		insert(t, db, signups[i], verifications[i], lines[i], events[i],
			newSignup("ana+tag@example.org"), newVerification("ana@example.org", "43", verifications[i].IdempotencyKey),
			newOptIn(ben, i+1), newEvent(ben, store.SignupSkipped), newEvent(ana, store.CodeRefused))
	}

	wantPages(t, "signups", signups, func(last *attempt.Attempt, limit int) ([]*attempt.Attempt, error) {
		return db.SignupsOfAddress(ctx, ana.Address, store.Page{After: last.ID, Limit: limit})
	})
	wantPages(t, "verifications", verifications, func(last *attempt.Attempt, limit int) ([]*attempt.Attempt, error) {
		return db.AttemptsOfUser(ctx, "42", store.Page{After: last.ID, Limit: limit})
	})
	wantPages(t, "the ledger", lines, func(last *consent.Event, limit int) ([]*consent.Event, error) {
		return db.Ledger(ctx, ana.ID, last.Position, limit)
	})
	wantPages(t, "events", events, func(last *store.Event, limit int) ([]*store.Event, error) {
		return db.Events(ctx, ana.ID, store.SignupSkipped, store.Page{After: last.ID, Limit: limit})
	})
}

func wantPages[T any](t *testing.T, what string, five []*T, next func(last *T, limit int) ([]*T, error)) {
	t.Helper()
	last := new(T)
	for _, want := range [][]*T{five[:2], five[2:4], five[4:], nil} {
		got, err := next(last, 2)
		check(t, err)
		wantEqual(t, "a page of "+what, got, want)
		if want != nil {
			last = want[len(want)-1]
		}
	}
}

func whatIsMissingIsNotFound(t *testing.T, d Database) {
	db, ctx := d.Store(t), t.Context()
	insert(t, db, newSubscriber("ana@example.org"), newJob(noon))
	check(t, db.Capture(ctx, newCaptured("ana")))

	for what, err := range map[string]error{
		"a subscriber by ID":      errorOf(db.SubscriberByID(ctx, newID())),
		"a subscriber by address": errorOf(db.SubscriberByAddress(ctx, addressOf("ana+tag@example.org"))),
		"a job":                   errorOf(db.Job(ctx, newID())),
		"a captured mail":         errorOf(db.Captured(ctx, newID())),
		"a mail to take":          errorOf(db.TakeCaptured(ctx, "ben")),
	} {
		if !errors.Is(err, store.ErrNotFound) {
			t.Errorf("%s: got %v, want ErrNotFound", what, err)
		}
	}
}

func errorOf[T any](_ T, err error) error { return err }
