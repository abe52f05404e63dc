package storetest

import (
	"errors"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// person is one row, or two, of each table that grows.
type person struct {
	subscriber           *consent.Subscriber
	signup, verification *attempt.Attempt
	job                  *store.Job
}

func newPerson(jobDue time.Time) person {
	name := newID().String()
	email := name + "@example.org"
	p := person{newSubscriber(email, "weekly"), newSignup(email), newVerification(email, name, "key"), newJob(jobDue)}
	p.subscriber.Subscriptions[0].OpenSignup = p.signup.ID
	return p
}

func (p person) records() []any {
	name := p.subscriber.Address.Key
	return []any{
		p.subscriber, p.signup, p.verification, p.job, newOptIn(p.subscriber, 1), newEvent(p.subscriber, store.SignupSkipped),
		newChange(noon), newAction(p.subscriber.ID), newStat(noon, name, 1), &store.Seen{ID: "seen " + name, KeptUntil: noon},
		&store.UserAddress{ID: p.verification.ID, CreatedAt: noon, VerifiedAt: noon, UserID: p.verification.UserID, Address: p.subscriber.Address},
		p.invitation(),
		&consent.KeptSuppression{Fingerprint: name, Cause: consent.Bounce}, &store.Erasure{ID: newID(), Fingerprint: name, ErasedAt: noon},
	}
}

func (p person) invitation() *consent.Invitation {
	return &consent.Invitation{
		InvitationKey: consent.InvitationKey{Fingerprint: p.subscriber.Address.Key, List: "weekly", PolicyVersion: "1"},
		SubscriberID:  p.subscriber.ID, Audience: consent.AudienceOutdated, RunID: p.subscriber.ID, AttemptID: p.signup.ID,
		InvitedAt: noon, ExpiresAt: noon, Delivery: attempt.Queued,
	}
}

func (p person) erasure() store.Erase {
	ids := []uuid.UUID{p.subscriber.ID}
	return store.Erase{
		Addresses: []address.Address{p.subscriber.Address}, Users: []string{p.verification.UserID},
		Subscribers: ids, Ledgers: ids, Recipients: []string{p.subscriber.Address.Key},
		Attempts: idsOf(p.signup), Subscriptions: p.subscriber.Subscriptions, Suppressions: []string{p.subscriber.Address.Key},
		Erasures: ids, Mails: ids,
	}
}

// Grow adds the rows of so many people to each table, with a backlog of jobs that are due and one that is held.
func Grow(t *testing.T, db store.Store, people int) {
	t.Helper()
	var records []any
	for range people {
		p := newPerson(noon)
		records = append(append(records, p.records()...), with(newJob(noon), func(held *store.Job) { held.State = store.Held }))
		capture(t, db, p.subscriber.Address.Key)
	}
	insert(t, db, records...)
}

// Exercise runs every statement that a request, a worker or a chore does, for one new person, so that
// a driver's tests can see how they are planned. It finishes one job. The outbox's count, which reads all of it, is left out.
func Exercise(t *testing.T, db store.Store) {
	t.Helper()
	ctx, p := t.Context(), newPerson(noon.Add(-time.Hour))
	id, to, page, few := p.subscriber.ID, p.subscriber.Address, store.Page{Limit: 10}, store.Page{Limit: 2}
	scope := store.Scope{
		Locks: []string{to.Key}, Subscribers: []string{to.Key}, Mailboxes: []string{to.Mailbox()},
		Users: []string{p.verification.UserID}, IdempotencyKeys: []string{"key"}, Attempts: idsOf(p.signup), Jobs: idsOf(p.job),
		SyncJobsOf: []string{to.Key}, Seen: []string{to.Key}, Entries: []string{to.Key}, Fingerprints: []string{to.Key},
		PendingTo: []address.Address{to},
	}
	read := func() {
		db.Agenda(ctx, noon, to.Key)
		c := claimAt(noon, 1)
		for _, err := range []error{
			errorOf(db.Attempts(ctx, idsOf(p.signup), nil)),
			errorOf(db.Attempts(ctx, idsOf(p.signup), [][]byte{p.verification.TokenDigest})),
			errorOf(db.AttemptsOfUser(ctx, p.verification.UserID, page)),
			errorOf(db.LatestAttemptsOfUser(ctx, p.verification.UserID, 10)),
			errorOf(db.LatestAttemptsOfAddress(ctx, to, 10)),
			errorOf(db.SignupsOfAddress(ctx, to, page)),
			errorOf(db.LiveAttemptsOfAddress(ctx, to, attempt.Newsletter, noon)),
			errorOf(db.SubscriberByID(ctx, id)),
			errorOf(db.SubscriberByAddress(ctx, to)),
			errorOf(db.AttemptsOfAddress(ctx, to)),
			errorOf(db.SubscribersByKey(ctx, []string{to.Key})),
			errorOf(db.SyncStates(ctx, "resend", []uuid.UUID{id})),
			errorOf(db.Ledgers(ctx, []uuid.UUID{id})),
			errorOf(db.Erasures(ctx, to.Key, id)),
			errorOf(db.ErasuresOf(ctx, []string{to.Key})),
			errorOf(db.KeptSuppressions(ctx, []string{to.Key})),
			errorOf(db.AttemptsOfAddresses(ctx, []address.Address{to})),
			errorOf(db.AddressesOfUser(ctx, p.verification.UserID, page)),
			errorOf(db.UsersOfAddresses(ctx, []string{to.Key})),
			errorOf(db.SubscriberRecords(ctx, id)),
			errorOf(db.WaitingRequests(ctx, nil, 2)),
			errorOf(db.WaitingVerifications(ctx, nil, 2)),
			errorOf(db.WaitingErasures(ctx, []string{p.verification.UserID})),
			errorOf(db.RefusedRequests(ctx, p.verification.UserID, []string{to.Key})),
			errorOf(db.RequestsByID(ctx, []uuid.UUID{id})),
			errorOf(db.CapturedIDs(ctx, to.Key)),
			errorOf(db.UserAddress(ctx, id)),
			errorOf(db.Ledger(ctx, id, 0, 10)),
			errorOf(db.Events(ctx, id, store.SignupSkipped, page)),
			errorOf(db.Job(ctx, p.job.ID)),
			errorOf(db.Claim(ctx, c)),
			errorOf(db.Claim(ctx, *with(new(c), func(c *store.Claim) { c.Probe = true }))),
			errorOf(db.Claim(ctx, *with(new(c), func(c *store.Claim) { c.PausedSender = "news" }))),
			db.ResumeSender(ctx, "news", 2),
			db.Renew(ctx, idsOf(p.job), []uuid.UUID{c.Lease}, c.Until),
			errorOf(db.TakeCaptured(ctx, to.Key)),
			errorOf(db.Captured(ctx, id)),

			errorOf(db.LiveKeys(ctx, [][]byte{id[:]})),
			errorOf(db.Entry(ctx, to.Key)),
			errorOf(db.Changes(ctx, 1, 2)),
			feedSpanError(db.FeedSpan(ctx)),
			errorOf(db.Stats(ctx, noon.Add(time.Hour))),
			errorOf(db.AuditLines(ctx, audit.Filter{SubscriberID: id, NewestFirst: true}, few)),
			errorOf(db.AuditLines(ctx, audit.Filter{NewestFirst: true}, few)),
			errorOf(db.AuditLines(ctx, audit.Filter{Action: "erase"}, few)),
			errorOf(db.AuditLines(ctx, audit.Filter{Author: audit.Author{KeyName: "desk"}}, few)),
			errorOf(db.Jobs(ctx, store.JobFilter{State: store.Held, NewestFirst: true}, few)),
			errorOf(db.Jobs(ctx, store.JobFilter{State: store.Unsolved, NewestFirst: true}, few)),
			errorOf(db.Jobs(ctx, store.JobFilter{State: store.Dead}, few)),
			errorOf(db.Subscribers(ctx, store.SubscriberFilter{}, few)),
			errorOf(db.OverdueAttempts(ctx, noon, noon.Add(time.Hour), 2)),
			errorOf(db.PrunableAttempts(ctx, noon, noon.Add(time.Hour), 2)),
			errorOf(db.SubscribersToRemind(ctx, noon, 2)),
			errorOf(db.InvitationsOf(ctx, []string{to.Key})),
			errorOf(db.WaitingInvitations(ctx, id, noon)),
			errorOf(db.InvitationProblems(ctx, id, 0)),
			errorOf(db.InvitationBacklog(ctx, noon)),
			errorOf(db.Prune(ctx, noon, noon, 2)),
		} {
			if !errors.Is(err, store.ErrNotFound) {
				check(t, err)
			}
		}
	}

	read()
	commit(t, db, scope, adding(p.records()...))
	capture(t, db, to.Key)
	read()
	commit(t, db, scope, func(state *store.State) {
		state.Subscribers[to.Key].LedgerLength++
		state.Subscribers[to.Key].Subscriptions[0].Status = consent.Confirmed
		state.Attempts[p.signup.ID].CodeTries++
		state.Jobs[p.job.ID].Problem = "none"
		state.Finished = idsOf(p.job)
		state.Invitations.Updated = []consent.Invitation{*p.invitation()}
		state.Invitations.Problems = map[string]consent.Suppression{to.Key: consent.Bounce}
	})
	commit(t, db, store.Scope{}, func(state *store.State) { state.Erase = p.erasure() })
}

func feedSpanError(_, _ int, err error) error { return err }
