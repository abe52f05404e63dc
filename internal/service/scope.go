package service

import (
	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
)

// A mailbox's lock guards its tally, its subscribers and their signups. A
// user's lock guards their verifications.
func mailboxLock(a address.Address) string { return "mailbox " + a.Mailbox() }
func userLock(userID string) string        { return "user " + userID }

// subscriberScope covers an address's subscriber and open signups.
func subscriberScope(a address.Address) store.Scope {
	return store.Scope{Locks: []string{mailboxLock(a)}, Subscribers: []string{a.Key}}
}

// consentScope adds what a change of consent needs.
func (s *Service) consentScope(a address.Address) store.Scope {
	scope := subscriberScope(a)
	if len(s.settings.Targets) > 0 {
		scope.SyncJobsOf = scope.Subscribers
	}
	return scope
}

// mailingScope adds what deciding on a new mail to the address needs.
func (s *Service) mailingScope(a address.Address) store.Scope {
	scope := subscriberScope(a)
	scope.Suppressions = []string{s.keys.Fingerprint(a.Key)}
	if s.settings.MailboxPerDay > 0 {
		scope.Mailboxes = []string{a.Mailbox()}
	}
	scope.Add(new(testRunScope(a)))
	return scope
}

// attemptScope covers the attempts alone.
func attemptScope(attempts ...*attempt.Attempt) (scope store.Scope) {
	for _, a := range attempts {
		lock := userLock(a.UserID)
		if a.Flow == attempt.Newsletter {
			lock = mailboxLock(a.Address)
		}
		scope.Locks, scope.Attempts = append(scope.Locks, lock), append(scope.Attempts, a.ID)
	}
	return scope
}

// ownerScope covers the attempts, and the subscriber and the user that each may have.
func (s *Service) ownerScope(attempts ...*attempt.Attempt) store.Scope {
	scope := attemptScope(attempts...)
	for _, a := range attempts {
		if len(a.Lists) > 0 {
			scope.Add(new(s.consentScope(a.Address)))
		}
		if a.Flow == attempt.Verification {
			scope.Users = append(scope.Users, a.UserID)
		}
	}
	return scope
}

// consumeScope adds what consuming one of the attempts needs.
func (s *Service) consumeScope(attempts ...*attempt.Attempt) store.Scope {
	scope := s.ownerScope(attempts...)
	for _, a := range attempts {
		scope.Add(new(s.creditScope(a)))
	}
	return scope
}
