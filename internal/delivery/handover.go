package delivery

import (
	"time"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// mailTaker is a sender in this process that takes new mail straight from its commit.
type mailTaker interface {
	// Offer says how many mails it would take now, and under which lease.
	Offer() store.Claim
	Take(mails []*txn.Mail, offer store.Claim)
}

func (s *Jobs) handMailTo(taker mailTaker) { s.taker.Store(&taker) }

// HandOver is a hook that stores new mail as already leased to the sender, if the sender has room.
// This saves most mail the claim, which is a transaction, and the read of its attempt.
func (s *Jobs) HandOver(changes *txn.Changes) {
	taker := s.taker.Load()
	if taker == nil {
		return
	}
	var due []*txn.Mail
	for _, mail := range changes.NewMail {
		if mayHandOver(mail, changes.Tx.Now) {
			due = append(due, mail)
		}
	}
	if len(due) == 0 {
		return
	}
	offer := (*taker).Offer()
	leased := due[:min(len(due), max(offer.Limit, 0))]
	for _, mail := range leased {
		mail.Job.Lease, mail.Job.RunAt, mail.Job.Tries = offer.Lease, offer.Until, 1
	}
	if len(leased) > 0 {
		changes.AfterCommit(func() { (*taker).Take(leased, offer) })
	}
}

// mayHandOver leaves a reissued mail to the outbox, which checks again whether its address is blocked.
func mayHandOver(mail *txn.Mail, now time.Time) bool {
	job, a := mail.Job, mail.Attempt
	isReady := job.Kind == store.MailJob && job.State == store.Ready
	return isReady && a.Origin.IsNewRequest() && a.NextStep(false, now) == attempt.Send
}
