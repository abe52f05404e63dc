package storetest

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

func values[Key comparable, T any](records map[Key]*T) []*T {
	return slices.Collect(maps.Values(records))
}

func ended(a *attempt.Attempt, status attempt.Status) *attempt.Attempt {
	a.Status, a.EndedAt = status, noon
	return a
}

func subscribersComeWithTheirOpenSignups(t *testing.T, d Database) {
	db := d.Store(t)
	ana := newSubscriber("ana@example.org", "a", "b", "c", "d")
	ben, cy := newSubscriber("ben@example.org"), newSubscriber("cy@example.org", "a")
	forTwoLists, runOut := newSignup("ana@example.org"), ended(newSignup("ana@example.org"), attempt.Expired)
	closed, cys := newSignup("ana@example.org"), newSignup("cy@example.org")
	ana.Subscriptions[0].OpenSignup, ana.Subscriptions[1].OpenSignup, ana.Subscriptions[2].OpenSignup = forTwoLists.ID, forTwoLists.ID, runOut.ID
	cy.Subscriptions[0].OpenSignup = cys.ID
	insert(t, db, ana, ben, cy, forTwoLists, runOut, closed, cys)

	state := load(t, db, store.Scope{Subscribers: []string{"ana@example.org", "ben@example.org", "nobody@example.org", "ana@example.org"}})
	wantEqual(t, "subscribers", state.Subscribers, map[string]*consent.Subscriber{"ana@example.org": ana, "ben@example.org": ben})
	wantRecords(t, "attempts", values(state.Attempts), forTwoLists, runOut)
}

func usersComeWithPendingAttemptsAndThoseOfTheKeys(t *testing.T, d Database) {
	db := d.Store(t)
	pending := newVerification("ana@example.org", "42", "first")
	underKey := ended(newVerification("ana@example.org", "42", "asked"), attempt.Expired)
	insert(t, db, pending, underKey,
		ended(newVerification("ana@example.org", "42", "old"), attempt.Consumed),
		newVerification("ana@example.org", "43", "asked"), newSignup("ana@example.org"))

	withKey := load(t, db, store.Scope{Users: []string{"42", "42"}, IdempotencyKeys: []string{"asked"}})
	wantRecords(t, "with a key", values(withKey.Attempts), pending, underKey)
	wantRecords(t, "without keys", values(load(t, db, store.Scope{Users: []string{"42"}}).Attempts), pending)
}

func talliesCountEachRequestOfTheWindowOnce(t *testing.T, d Database) {
	db := d.Store(t)
	at := func(a *attempt.Attempt, after time.Duration) *attempt.Attempt {
		a.RequestedAt, a.CreatedAt = noon.Add(after), noon.Add(after)
		return a
	}
	reissued := with(at(newSignup("ana@gmail.com"), time.Hour), func(a *attempt.Attempt) { a.Origin = attempt.FromReissue })
	ending := func(delivery attempt.Delivery, after time.Duration) *attempt.Attempt {
		return with(at(newSignup("ana@gmail.com"), after), func(a *attempt.Attempt) { a.Mail.Delivery = delivery })
	}
	refused := with(at(newVerification("cy@gmail.com", "43", "key"), tick), func(a *attempt.Attempt) { a.Mail.Delivery = attempt.Failed })
	guessedAt := with(ending(attempt.Failed, time.Hour), func(a *attempt.Attempt) { a.CodeTries = 1 })
	insert(t, db, reissued, refused, guessedAt, ending(attempt.Bounced, time.Second), ending(attempt.Unknown, time.Hour),
		at(newSignup("ana@gmail.com"), -tick), at(newSignup("ana@gmail.com"), 0), ending(attempt.Failed, tick),
		at(ended(newSignup("a.na+tag@gmail.com"), attempt.Expired), time.Minute),
		at(newVerification("ana@gmail.com", "42", "key"), time.Second),
		at(newSignup("ben@gmail.com"), time.Minute))

	state := load(t, db, store.Scope{Mailboxes: []string{"ana@gmail.com", "nobody@gmail.com", "ana@gmail.com", "cy@gmail.com"}, TalliedSince: noon})
	wantEqual(t, "the number of tallies", len(state.Tallies), 3)
	recent := func(count int, after time.Duration) attempt.Recent {
		return attempt.Recent{Count: count, Oldest: noon.Add(after)}
	}
	wantEqual(t, "only failures", state.Tallies[store.MailboxFlow{Mailbox: "cy@gmail.com", Flow: attempt.Verification}],
		&attempt.Tally{Requests: recent(1, tick)})
	for flow, want := range map[attempt.Flow]*attempt.Tally{
		attempt.Newsletter:   {Mails: recent(4, time.Minute), Requests: recent(5, tick)},
		attempt.Verification: {Mails: recent(1, time.Second), Requests: recent(1, time.Second)},
	} {
		wantEqual(t, string(flow), state.Tallies[store.MailboxFlow{Mailbox: "ana@gmail.com", Flow: flow}], want)
	}
}

func attemptsAndJobsAreLoadedByID(t *testing.T, d Database) {
	db := d.Store(t)
	signup, job := newSignup("ana@example.org"), newJob(noon)
	insert(t, db, signup, job, newSignup("ana@example.org"), newJob(noon), newSubscriber("ana@example.org"))

	state := load(t, db, store.Scope{Attempts: []uuid.UUID{signup.ID, newID(), signup.ID, uuid.Nil}, Jobs: []uuid.UUID{job.ID, newID(), job.ID}})
	wantRecords(t, "attempts", values(state.Attempts), signup)
	wantRecords(t, "jobs", values(state.Jobs), job)
	wantRecords(t, "subscribers", values(state.Subscribers))
}
