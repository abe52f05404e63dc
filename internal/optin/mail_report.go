package optin

import (
	"cmp"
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
	// At is zero for something that has just happened.
	At time.Time
	// Either ID identifies the attempt.
	MessageID, ProviderID string
	Delivery              attempt.Delivery
	Problem               string
	// Suppress is set when the address must get no more mail.
	Suppress consent.Suppression
	// SuppressionEntry is set if the report is of an entry on the provider's suppression list, and is its ID.
	SuppressionEntry string
	// OptOutSource is set if the reader has complained. It is the ledger's source for the opt-out that follows.
	OptOutSource string
	// KeepIfUnknown keeps the suppression of an address that Assent has never seen, under its fingerprint.
	KeepIfUnknown bool
}

func (r *MailReport) isAbout(a *attempt.Attempt) bool {
	return a.Mail.MessageID.String() == r.MessageID || r.ProviderID != "" && a.Mail.ProviderID == r.ProviderID
}

// HandleMailReport applies a webhook about a mail. A repeat of the webhook does nothing.
// webhookID is empty for a report that came in another way.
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
	return s.handleOnce(ctx, webhookID, scope, func(tx *txn.Tx) bool {
		report := report // The command may run twice.
		report.At = cmp.Or(report.At, tx.Now)
		known := tx.Subscriber(report.To.Key) != nil
		for _, a := range tx.AttemptsOfAddress(report.To) {
			known = true
			if report.isAbout(a) {
				report.applyTo(tx, a)
			}
		}
		keepsFingerprint := report.KeepIfUnknown || tx.WasErased(fingerprint) || s.keptSuppression(tx, report.To) != nil
		switch {
		case report.Suppress == "":
		case known:
			s.Suppress(tx, s.SubscriberWithKept(tx, report.To), &report)
		case keepsFingerprint:
			s.Suppress(tx, s.StandIn(tx, report.To), &report)
		}
		return known || keepsFingerprint
	})
}

// applyTo also deletes the job of a mail that was given up, if the report shows that it went after all.
func (r *MailReport) applyTo(tx *txn.Tx, a *attempt.Attempt) {
	wasGivenUp := a.Mail.Delivery == attempt.Unknown || a.Mail.Delivery == attempt.Failed
	a.Report(r.Delivery, r.Problem, r.At)
	if wasGivenUp && a.IsReportedSent() {
		tx.DeleteJob(a.Mail.EventID)
	}
}

func (s *Subscribers) handleOnce(ctx context.Context, webhookID string, scope txn.Scope, apply func(*txn.Tx) bool) error {
	if webhookID == "" {
		return s.Commits.Do(ctx, scope, func(tx *txn.Tx) { apply(tx) })
	}
	return s.Commits.HandleWebhookOnce(ctx, webhookID, scope, apply)
}
