package optin

import (
	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/sandbox"
	"github.com/assent-mail/assent/internal/txn"
)

// mailingScope adds what deciding on a new mail to the address needs.
func (s *Attempts) mailingScope(a address.Address) txn.Scope {
	scope := txn.Subscriber(a)
	scope.Add(txn.Suppressions(s.Keys.Fingerprint(a.Key)))
	if s.MailboxPerDay > 0 {
		scope.Add(txn.Tally(a))
	}
	scope.Add(sandbox.TestRunScope(a))
	return scope
}

// OwnerScope covers the attempts, and the subscriber and the user that each may have.
func (s *Attempts) OwnerScope(attempts ...*attempt.Attempt) txn.Scope {
	scope := txn.Attempts(attempts...)
	for _, a := range attempts {
		if len(a.Lists) > 0 {
			scope.Add(txn.Consent(a.Address))
		}
		if a.Flow == attempt.Verification {
			scope.Add(txn.User(a.UserID))
		}
	}
	return scope
}

// tally counts a mailbox's mails. Without a daily cap nothing is loaded, and the count is thrown away.
func (s *shared) tally(tx *txn.Tx, to address.Address, flow attempt.Flow) *attempt.Tally {
	if s.MailboxPerDay == 0 {
		return &attempt.Tally{}
	}
	return tx.Tally(to, flow)
}
