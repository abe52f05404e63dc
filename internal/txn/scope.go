package txn

import (
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
)

// Scope names the records that a command touches. Each constructor adds the lock that guards its records:
// a mailbox's lock guards its subscribers, signups and daily count, and a user's guards their verifications.
type Scope struct {
	names         store.Scope
	alone, dryRun bool
}

// Join returns a scope that covers all the others.
func Join(scopes ...Scope) (joined Scope) {
	joined.Add(scopes...)
	return joined
}

// Add widens the scope to cover the others.
func (s *Scope) Add(others ...Scope) {
	for i := range others {
		s.names.Add(&others[i].names)
		s.alone, s.dryRun = s.alone || others[i].alone, s.dryRun || others[i].dryRun
	}
}

// IsEmpty reports whether the scope locks nothing.
func (s Scope) IsEmpty() bool { return len(s.names.Locks) == 0 }

// Alone gives the command a transaction of its own. Erasing needs that, and bulk work holds up nobody's group.
func (s Scope) Alone() Scope {
	s.alone = true
	return s
}

// DryRun runs the command alone and then rolls it back, with no hooks.
func (s Scope) DryRun() Scope {
	s.alone, s.dryRun = true, true
	return s
}

// LocksOnly keeps the scope's locks, and loads none of its records.
func (s Scope) LocksOnly() Scope { return Scope{names: store.Scope{Locks: s.names.Locks}} }

func mailboxLock(a address.Address) string { return "mailbox " + a.Mailbox() }
func userLock(userID string) string        { return "user " + userID }

// Subscriber covers an address's subscriber and open signups.
func Subscriber(a address.Address) Scope {
	return Scope{names: store.Scope{Locks: []string{mailboxLock(a)}, Subscribers: []string{a.Key}}}
}

// Consent is Subscriber for a command that may change consent. It also covers the sync's states and job.
func Consent(a address.Address) Scope {
	scope := Subscriber(a)
	scope.names.SyncJobsOf = scope.names.Subscribers
	return scope
}

// Tally covers the count of mails that an address's mailbox has had in a day. To add to it, cover the Subscriber too.
func Tally(a address.Address) Scope {
	return Scope{names: store.Scope{Mailboxes: []string{a.Mailbox()}}}
}

// Attempts covers attempts that were read before the transaction.
func Attempts(attempts ...*attempt.Attempt) (scope Scope) {
	for _, a := range attempts {
		lock := userLock(a.UserID)
		if a.Flow == attempt.Newsletter {
			lock = mailboxLock(a.Address)
		}
		scope.names.Locks = append(scope.names.Locks, lock)
		scope.names.Attempts = append(scope.names.Attempts, a.ID)
	}
	return scope
}

// User covers a user's pending verifications, and those with one of the idempotency keys.
func User(userID string, idempotencyKeys ...string) Scope {
	names := store.Scope{Locks: []string{userLock(userID)}, Users: []string{userID}, IdempotencyKeys: idempotencyKeys}
	return Scope{names: names}
}

// PendingTo covers the pending attempts of both flows to the addresses.
// Their users are not known here, so add the locks of those attempts too.
func PendingTo(addresses ...address.Address) Scope {
	return Scope{names: store.Scope{PendingTo: addresses}}
}

// Jobs covers jobs, which no worker can claim until the transaction ends.
func Jobs(ids ...uuid.UUID) Scope { return Scope{names: store.Scope{Jobs: ids}} }

// JobWithAttempt covers a job and the attempt that it mails, which is nil if it was not found.
func JobWithAttempt(job *store.Job, a *attempt.Attempt) Scope {
	if a == nil {
		return Scope{names: store.Scope{Jobs: []uuid.UUID{job.ID}, Attempts: []uuid.UUID{job.SubjectID}}}
	}
	return Join(Jobs(job.ID), Attempts(a))
}

// Entries covers a key-value entry, and any others that the first one's lock guards too.
func Entries(first string, others ...string) Scope {
	return Scope{names: store.Scope{Locks: []string{"mark " + first}, Entries: append([]string{first}, others...)}}
}

// Once covers something that counts only once, such as a webhook or a solved challenge.
func Once(id string) Scope {
	return Scope{names: store.Scope{Locks: []string{id}, Seen: []string{id}}}
}

// Suppressions covers the suppressions that were kept, by fingerprint, when addresses were erased.
func Suppressions(fingerprints ...string) Scope {
	return Scope{names: store.Scope{Suppressions: fingerprints}}
}

// Erasures is Suppressions for a command that also asks whether the addresses were erased.
func Erasures(fingerprints ...string) Scope {
	return Scope{names: store.Scope{Fingerprints: fingerprints}}
}

// nameSet answers whether a scope has a name. Most scopes have one or two, and an import's has hundreds.
type nameSet[T comparable] struct {
	names []T
	index map[T]bool
}

func (s *nameSet[T]) has(name T) bool {
	const fewEnoughToScan = 8
	if len(s.names) <= fewEnoughToScan {
		return slices.Contains(s.names, name)
	}
	if s.index == nil {
		s.index = make(map[T]bool, len(s.names))
		for _, each := range s.names {
			s.index[each] = true
		}
	}
	return s.index[name]
}
