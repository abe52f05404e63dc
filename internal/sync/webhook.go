package sync

import (
	"context"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
	"github.com/assent-mail/assent/internal/txn"
)

// HandleContactNotice takes in a webhook about a contact, once.
func (s *Contacts) HandleContactNotice(ctx context.Context, webhookID string, about address.Address, notice contact.Notice) error {
	return s.Commits.HandleWebhookOnce(ctx, webhookID, txn.Consent(about), func(tx *txn.Tx) bool {
		subscriber := tx.Subscriber(about.Key)
		if subscriber != nil {
			opened := open(tx, subscriber)
			s.Targets.HandleNotice(opened, notice, tx.Now)
			s.saveAndQueue(tx, s.Targets, opened)
		}
		return subscriber != nil
	})
}
