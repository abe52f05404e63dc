package optin

import (
	"context"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/txn"
)

// MailReport is what the provider reports about a mail, which may be one of Assent's or a newsletter.
type MailReport struct {
	To address.Address
	At time.Time
	// Either ID identifies the attempt.
	MessageID, ProviderID string
	Delivery              attempt.Delivery
	Problem               string
	// Suppress is set when the address must get no more mail.
	Suppress consent.Suppression
	// OptOutSource is set if the reader has complained. It is the ledger's source for the opt-out that follows.
	OptOutSource string
}

func (r *MailReport) isAbout(a *attempt.Attempt) bool {
	return a.Mail.MessageID.String() == r.MessageID || r.ProviderID != "" && a.Mail.ProviderID == r.ProviderID
}

// HandleMailReport applies a webhook about a mail. A repeat of the webhook does nothing.
func (s *Subscribers) HandleMailReport(ctx context.Context, webhookID string, report MailReport) error {
	attempts, err := s.Store.AttemptsOfAddress(ctx, report.To)
	if err != nil || report.Suppress == "" && !slices.ContainsFunc(attempts, report.isAbout) {
		return err
	}
	fingerprint := s.Keys.Fingerprint(report.To.Key)
	scope := txn.Join(txn.Attempts(attempts...), txn.Subscriber(report.To), txn.Erasures(fingerprint))
	if report.Suppress != "" {
		suppressing, err := s.SuppressionScope(ctx, report.To)
		if err != nil {
			return err
		}
		scope.Add(suppressing)
	}
	return s.Commits.HandleWebhookOnce(ctx, webhookID, scope, func(tx *txn.Tx) bool {
		known := tx.Subscriber(report.To.Key) != nil
		for _, a := range tx.AttemptsOfAddress(report.To) {
			known = true
			if report.isAbout(a) {
				a.Report(report.Delivery, report.Problem, report.At)
			}
		}
		erased := tx.WasErased(fingerprint) || s.keptSuppression(tx, report.To) != nil
		switch {
		case report.Suppress == "":
		case known:
			s.Suppress(tx, s.SubscriberWithKept(tx, report.To), &report)
		case erased:
			s.Suppress(tx, s.StandIn(tx, report.To), &report)
		}
		return known || erased
	})
}
