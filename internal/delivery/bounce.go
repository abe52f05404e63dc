package delivery

import (
	"context"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// suppressRecipient records the hard bounce of an attempt's mail, unless the attempt was erased during the send.
func (s *Jobs) suppressRecipient(tx *txn.Tx, of *attempt.Attempt) {
	if tx.Attempt(of.ID) != nil {
		report := &optin.MailReport{To: of.Address, At: tx.Now, Suppress: consent.Bounce}
		s.Subscribers.Suppress(tx, s.Subscribers.SubscriberWithKept(tx, of.Address), report)
	}
}

// suppressSubscriber records the hard bounce of a mail that has no attempt.
func (s *Jobs) suppressSubscriber(ctx context.Context, job *store.Job) error {
	reader, err := s.Store.SubscriberByID(ctx, job.SubjectID)
	if err != nil {
		return store.UnlessNotFound(err)
	}
	return s.Subscribers.HandleMailReport(ctx, "", optin.MailReport{To: reader.Address, Suppress: consent.Bounce})
}
