package service

import (
	"slices"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
)

// MailTaker is a sender in this process that takes new mail straight from its commit.
type MailTaker interface {
	// Offer says how much it would take now, and under which lease.
	Offer() store.Claim
	Take(mails []*DueMail, offer store.Claim)
}

// HandMailTo spares most mail the claim, which is a transaction, and the read of its attempt.
func (s *Service) HandMailTo(taker MailTaker) { s.commits.taker.Store(&taker) }

// WatchMailer is where MailerStatus gets its answer from.
func (s *Service) WatchMailer(status func() outbox.Status) { s.mailerStatus.Store(&status) }

// MailerStatus is what this replica has heard from the provider lately. It is empty in a process that sends no mail.
func (s *Service) MailerStatus() outbox.Status {
	if status := s.mailerStatus.Load(); status != nil {
		return (*status)()
	}
	return outbox.Status{}
}

// leaseNewMail stores as much of the transaction's new mail as the taker offers to take as leased to it.
func (st *state) leaseNewMail(taker MailTaker) (leased []*DueMail, offer store.Claim) {
	due := slices.DeleteFunc(st.issued, func(mail *DueMail) bool {
		job := mail.Job
		return job.Kind != MailJob || job.State != store.Ready || st.Jobs[job.ID] != job || mail.Attempt.NextStep(false, st.Now) != attempt.Send
	})
	if len(due) == 0 {
		return nil, offer
	}
	offer = taker.Offer()
	leased = due[:min(len(due), max(offer.Limit, 0))]
	for _, mail := range leased {
		mail.Job.Lease, mail.Job.RunAt, mail.Job.Tries = offer.Lease, offer.Until, 1
	}
	return leased, offer
}
