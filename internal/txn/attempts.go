package txn

import (
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
)

// Mail is a mail job, with its attempt and the secrets that its payload holds.
type Mail struct {
	Job         *store.Job
	Attempt     *attempt.Attempt
	Token, Code string
	// OptOutPath is where, under the origin, the reader of an invitation leaves its list.
	OptOutPath string
	// Replaces is the earlier attempt of the same request, if this one only gives it a new link.
	Replaces uuid.UUID
}

// Attempt returns the attempt with an ID, or nil if it is gone or the ID is zero.
func (tx *Tx) Attempt(id uuid.UUID) *attempt.Attempt {
	require(id == uuid.Nil || tx.coversAttempt(id), "Attempts")
	return tx.set.Attempts[id]
}

// AttemptOf returns the attempt that a job mails. It is nil if that is gone, or if the job is of another kind.
func (tx *Tx) AttemptOf(job *store.Job) *attempt.Attempt {
	if !store.IsMail(job) {
		return nil
	}
	return tx.Attempt(job.SubjectID)
}

func (tx *Tx) coversAttempt(id uuid.UUID) bool {
	if key, owned := tx.set.signupOwners[id]; tx.attempts.has(id) || owned && tx.subscribers.has(key) {
		return true
	}
	a, names := tx.set.Attempts[id], &tx.scope.names
	if a == nil {
		return false
	}
	isRecipient := func(to address.Address) bool { return to.Key == a.Address.Key }
	return slices.Contains(names.Users, a.UserID) || slices.ContainsFunc(names.PendingTo, isRecipient)
}

// AttemptsWhere returns those of the scope's attempts that pass a test, in any order.
func (tx *Tx) AttemptsWhere(keep func(*attempt.Attempt) bool) (found []*attempt.Attempt) {
	for id, a := range tx.set.Attempts {
		if keep(a) && tx.coversAttempt(id) {
			found = append(found, a)
		}
	}
	return found
}

// NamedAttempts returns those that still exist of the attempts that were given to [Attempts].
func (tx *Tx) NamedAttempts() (found []*attempt.Attempt) {
	for _, id := range tx.scope.names.Attempts {
		if a := tx.set.Attempts[id]; a != nil {
			found = append(found, a)
		}
	}
	return found
}

// AttemptsOfUser returns the user's pending verifications, and those under the scope's idempotency keys.
func (tx *Tx) AttemptsOfUser(userID string) []*attempt.Attempt {
	require(slices.Contains(tx.scope.names.Users, userID), "User")
	return tx.AttemptsWhere(func(a *attempt.Attempt) bool { return a.UserID == userID })
}

// AttemptsOfAddress returns those of the scope's attempts that were mailed to an address.
func (tx *Tx) AttemptsOfAddress(of address.Address) []*attempt.Attempt {
	return tx.AttemptsWhere(func(a *attempt.Attempt) bool { return a.Address.Key == of.Key })
}

// AddAttempt adds an attempt together with the job that mails it, so that neither commits without the other.
func (tx *Tx) AddAttempt(mail *Mail) {
	a := mail.Attempt
	require(tx.subscribers.has(a.Address.Key), "Subscriber")
	tx.set.Attempts[a.ID], tx.set.signupOwners[a.ID] = a, a.Address.Key
	tx.set.newMail = append(tx.set.newMail, mail)
	tx.QueueJob(mail.Job)
}

// EndSignups ends the signups among the attempts. A verification that also subscribes can still prove its address.
func (tx *Tx) EndSignups(ids []uuid.UUID, reason attempt.Reason) {
	for _, id := range ids {
		a := tx.Attempt(id)
		if a == nil || a.Flow != attempt.Newsletter {
			continue
		}
		a.End(reason, tx.Now)
		if a.Mail.Delivery == attempt.Held {
			tx.DeleteJob(a.Mail.EventID)
			a.MarkGivenUp(attempt.HeldAndEnded, false, tx.Now)
		}
	}
}

// Tally is the count of one flow's mails to an address's mailbox within a day.
func (tx *Tx) Tally(a address.Address, flow attempt.Flow) *attempt.Tally {
	of := store.MailboxFlow{Mailbox: a.Mailbox(), Flow: flow}
	require(slices.Contains(tx.scope.names.Mailboxes, of.Mailbox), "Tally")
	if tx.set.Tallies[of] == nil {
		tx.set.Tallies[of] = &attempt.Tally{}
	}
	return tx.set.Tallies[of]
}
