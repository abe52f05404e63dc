package storetest

import (
	"fmt"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/store"
)

// noon is the time of every record. The store is told the time wherever it compares one.
var noon = time.Date(2026, 9, 1, 12, 0, 0, 0, time.UTC)

// tick is the finest time that both databases keep.
const tick = time.Microsecond

const mailJob store.JobKind = "mail"

func newID() uuid.UUID { return uuid.Must(uuid.NewV7()) }

func addressOf(email string) address.Address { return address.Address{Typed: email, Key: email} }

func newSignup(email string) *attempt.Attempt {
	id := newID()
	return attempt.Issue(id, attempt.Newsletter, attempt.Request{Origin: attempt.FromSignup, Address: addressOf(email)},
		attempt.Credentials{TokenDigest: id[:], CodeDigest: []byte("code")},
		attempt.Mail{EventID: newID(), MessageID: newID()}, time.Hour, noon)
}

func newVerification(email, userID, key string) *attempt.Attempt {
	a := newSignup(email)
	a.Flow, a.UserID, a.IdempotencyKey = attempt.Verification, userID, key
	return a
}

func newSubscriber(email string, lists ...string) *consent.Subscriber {
	s := &consent.Subscriber{ID: newID(), Address: addressOf(email), CreatedAt: noon}
	for _, list := range lists {
		s.Subscriptions = append(s.Subscriptions, &consent.Subscription{SubscriberID: s.ID, List: list, Status: consent.Pending})
	}
	return s
}

func newOptIn(s *consent.Subscriber, position int) *consent.Event {
	return &consent.Event{
		ID: newID(), SubscriberID: s.ID, Position: position, Action: consent.OptIn,
		List: "weekly", Source: "form", AttemptID: newID(), OccurredAt: noon,
	}
}

func newEvent(s *consent.Subscriber, kind store.EventType) *store.Event {
	return &store.Event{ID: newID(), Type: kind, SubscriberID: s.ID, OccurredAt: noon}
}

func newJob(runAt time.Time) *store.Job {
	return &store.Job{ID: newID(), Kind: mailJob, CreatedAt: noon, State: store.Ready, RunAt: runAt}
}

func newChange(at time.Time) *store.Change {
	return &store.Change{ID: newID(), Type: store.SubscriptionConfirmed, SubjectID: newID(), List: "weekly", OccurredAt: at}
}

func newAction(subscriberID uuid.UUID) *audit.Line {
	return &audit.Line{
		ID: newID(), Author: audit.Author{KeyName: "office", Via: audit.Console}, Action: "proof", Detail: "looked",
		SubscriberID: subscriberID, OccurredAt: noon,
	}
}

func newStat(day time.Time, source string, count int) *store.Stat {
	return &store.Stat{Day: day, Step: funnel.Requested, List: "weekly", Source: source, Count: count}
}

func newKey(name string) *access.Key {
	id := newID()
	return &access.Key{ID: id, Name: name, Digest: id[:], Grants: "read verify", CreatedAt: noon}
}

func newCaptured(recipient string) *store.CapturedMail {
	return &store.CapturedMail{ID: newID(), Recipient: recipient, Sealed: []byte("sealed")}
}

// with changes a record on its way into a list.
func with[T any](record *T, change func(*T)) *T {
	change(record)
	return record
}

// adding is the change that inserts records of any kind.
func adding(records ...any) func(*store.State) {
	return func(state *store.State) {
		for _, record := range records {
			switch record := record.(type) {
			case *consent.Subscriber:
				state.Subscribers[record.Address.Key] = record
			case *attempt.Attempt:
				state.Attempts[record.ID] = record
			case *store.Job:
				state.Jobs[record.ID] = record
			case *consent.Event:
				state.Ledger = append(state.Ledger, *record)
			case *store.Event:
				state.Events = append(state.Events, *record)
			case *store.Change:
				state.Feed = append(state.Feed, *record)
			case *store.Stat:
				state.Stats = append(state.Stats, *record)
			case *audit.Line:
				state.AuditLines = append(state.AuditLines, *record)
			case *consent.Invitation:
				state.Invitations.Added = append(state.Invitations.Added, *record)
			case *store.UserAddress:
				state.UserAddresses = append(state.UserAddresses, *record)
			case *consent.KeptSuppression:
				state.Suppressions[record.Fingerprint] = record
			case *store.Erasure:
				state.Erasures = append(state.Erasures, *record)
			case *store.Seen:
				state.Seen[record.ID] = record
			default:
				panic(fmt.Sprintf("a %T is no record", record))
			}
		}
	}
}

func insert(t *testing.T, db store.Store, records ...any) {
	t.Helper()
	commit(t, db, store.Scope{}, adding(records...))
}
