package resend

import (
	"context"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
	"github.com/assent-mail/assent/internal/txn"
)

var deliveries = map[string]attempt.Delivery{
	resend.EmailSent: attempt.Sent, resend.EmailDelivered: attempt.Delivered, resend.EmailComplained: attempt.Delivered,
	resend.EmailBounced: attempt.Bounced, resend.EmailFailed: attempt.Failed, resend.EmailSuppressed: attempt.Failed,
}

// handleEvent applies an event, from a webhook or from the log. A repeat does nothing.
func (c *Contacts) handleEvent(ctx context.Context, event *resend.Event) error {
	// An unknown type has no address. A mail to several people is not ours, and does not say whom it is about.
	if len(event.Emails) != 1 {
		return nil
	}
	about, err := address.Parse(event.Emails[0])
	if err != nil {
		return nil // It is nobody we know.
	}
	if delivery, ofMail := deliveries[event.Type]; ofMail {
		return c.Subscribers.HandleMailReport(ctx, event.ID, mailReport(event, about, delivery))
	}
	switch event.Type {
	case resend.SuppressionAdded:
		return c.Subscribers.HandleMailReport(ctx, event.ID, suppressionReport(about, event.SuppressionID, event.Cause, event.At))
	case resend.SuppressionRemoved:
		return c.handleRemoval(ctx, event, about)
	}
	notice := contact.Notice{
		At: event.At, ContactID: event.ContactID, Deleted: event.Type == resend.ContactDeleted,
		Flagged: event.Unsubscribed, OptedIn: event.Topics,
	}
	scope, fingerprint := txn.Consent(about), c.Keys.Fingerprint(about.Key)
	if notice.Deleted {
		scope.Add(txn.Erasures(fingerprint))
		if notice.AfterFirstLine, err = c.hadLedgerBefore(ctx, about, event.At); err != nil {
			return err
		}
	}
	return c.Commits.HandleWebhookOnce(ctx, event.ID, scope, func(tx *txn.Tx) (known bool) {
		subscriber := tx.Subscriber(about.Key)
		if subscriber == nil {
			return false
		}
		s := open(tx, subscriber)
		targets := c.Targets()
		notice.AfterErasure = notice.Deleted && tx.WasErased(fingerprint)
		targets.HandleNotice(s, notice, tx.Now)
		c.saveAndQueue(tx, targets, s)
		return true
	})
}

func (c *Contacts) hadLedgerBefore(ctx context.Context, of address.Address, at time.Time) (bool, error) {
	found, err := c.Store.SubscribersByKey(ctx, []string{of.Key})
	if err != nil || found[of.Key] == nil {
		return false, err
	}
	first, err := c.Store.Ledger(ctx, found[of.Key].ID, 0, 1)
	return len(first) > 0 && first[0].OccurredAt.Before(at), err
}

func mailReport(event *resend.Event, to address.Address, delivery attempt.Delivery) optin.MailReport {
	report := optin.MailReport{
		To: to, At: event.At, MessageID: event.MessageID, ProviderID: event.EmailID, Delivery: delivery,
	}
	if delivery == attempt.Bounced || delivery == attempt.Failed {
		report.Problem = strings.TrimSuffix("Resend reported "+event.Type+": "+event.Cause, ": ")
	}
	switch {
	case event.Type == resend.EmailComplained,
		event.Type == resend.EmailSuppressed && strings.Contains(event.Cause, "complaint"):
		report.Suppress, report.OptOutSource = consent.Complaint, contact.SourceComplaint
	case event.Permanent || event.Type == resend.EmailSuppressed:
		report.Suppress = consent.Bounce
	}
	return report
}

// suppressionReport is for an entry of Resend's suppression list. One that was made by hand counts as a bounce:
// it stops mail, and says nothing of consent.
func suppressionReport(of address.Address, id, origin string, at time.Time) optin.MailReport {
	report := optin.MailReport{To: of, At: at, Suppress: consent.Bounce, SuppressionEntry: id}
	if origin == resend.OriginComplaint {
		report.Suppress, report.OptOutSource = consent.Complaint, contact.SourceComplaint
	}
	return report
}

func suppressionRemoval(of address.Address, at time.Time) optin.SuppressionRemoval {
	return optin.SuppressionRemoval{Of: of, At: at, Reason: "Removed from Resend's suppression list."}
}
