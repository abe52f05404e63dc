package optin

import (
	"cmp"
	"context"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/input"
)

// ReportSuppression records a bounce or a complaint that has just happened, also of an address that is not stored.
// A repeat does nothing. source is the ledger's source for the opt-out that follows a complaint, and may be empty.
func (s *Subscribers) ReportSuppression(ctx context.Context, email string, cause consent.Suppression, source string) error {
	to, err := input.ParseEmail(email)
	if err := cmp.Or(err, input.CheckText("source", source, input.MaxText)); err != nil {
		return err
	}
	report := MailReport{To: to, Suppress: cause, KeepIfUnknown: true}
	if cause == consent.Complaint {
		report.OptOutSource = cmp.Or(input.Label(source), consent.SourceComplaint)
	}
	return s.HandleMailReport(ctx, "", report)
}
