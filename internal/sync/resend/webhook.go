package resend

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"strings"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/httplimit"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
	"github.com/assent-mail/assent/internal/txn"
)

// Webhook takes Resend's signed events. It answers 200 only once an event is stored, or can be ignored.
type Webhook struct {
	Contacts    *Contacts
	Subscribers *optin.Subscribers
	// Verifier is nil when no secret is set, and every event is then refused.
	Verifier *resend.WebhookVerifier
	Log      *slog.Logger
}

func (h *Webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	event, err := h.open(w, r)
	if err == nil {
		err = h.handle(r.Context(), event)
	}
	if err != nil {
		problem := httperror.Of(r.Context(), h.Log, err)
		h.Log.WarnContext(r.Context(), "webhook refused", "reason", problem.Detail)
		problem.Write(w)
	}
}

func (h *Webhook) open(w http.ResponseWriter, r *http.Request) (*resend.Event, error) {
	if h.Verifier == nil {
		return nil, httperror.New(http.StatusUnauthorized, "bad_signature", "ASSENT_RESEND_WEBHOOK_SECRET is not set.")
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, httplimit.MaxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, httperror.TooLarge()
	}
	event, err := h.Verifier.Open(r.Header, body) // a body that broke off fails here
	switch {
	case errors.Is(err, resend.ErrMalformed):
		return nil, httperror.InvalidBody("The body is not an event as Resend sends them.")
	case err != nil:
		return nil, httperror.New(http.StatusUnauthorized, "bad_signature",
			"The signature is wrong or over five minutes old. Check ASSENT_RESEND_WEBHOOK_SECRET and this machine's clock.")
	}
	return event, nil
}

var deliveries = map[string]attempt.Delivery{
	resend.EmailSent: attempt.Sent, resend.EmailDelivered: attempt.Delivered, resend.EmailComplained: attempt.Delivered,
	resend.EmailBounced: attempt.Bounced, resend.EmailFailed: attempt.Failed, resend.EmailSuppressed: attempt.Failed,
}

func (h *Webhook) handle(ctx context.Context, event *resend.Event) error {
	// An unknown type has no address. A mail to several people is not ours, and does not say whom it is about.
	if len(event.Emails) != 1 {
		return nil
	}
	about, err := address.Parse(event.Emails[0])
	if err != nil {
		return nil // It is nobody we know.
	}
	if delivery, ofMail := deliveries[event.Type]; ofMail {
		return h.Subscribers.HandleMailReport(ctx, event.ID, mailReport(event, about, delivery))
	}
	notice := contact.Notice{
		At: event.At, ContactID: event.ContactID, Deleted: event.Type == resend.ContactDeleted,
		Flagged: event.Unsubscribed, OptedIn: event.Topics,
	}
	c := h.Contacts
	return c.Commits.HandleWebhookOnce(ctx, event.ID, txn.Consent(about), func(tx *txn.Tx) (known bool) {
		subscriber := tx.Subscriber(about.Key)
		if subscriber == nil {
			return false
		}
		s := open(tx, subscriber)
		targets := c.Targets()
		targets.HandleNotice(s, notice, tx.Now)
		c.saveAndQueue(tx, targets, s)
		return true
	})
}

func mailReport(event *resend.Event, to address.Address, delivery attempt.Delivery) optin.MailReport {
	report := optin.MailReport{
		To: to, At: event.At, MessageID: event.MessageID, ProviderID: event.EmailID, Delivery: delivery,
	}
	if delivery == attempt.Bounced || delivery == attempt.Failed {
		report.Problem = strings.TrimSuffix("Resend reported "+event.Type+": "+event.Cause, ": ")
	}
	switch {
	case event.Type == resend.EmailComplained:
		report.Suppress, report.OptOutSource = consent.Complaint, contact.SourceComplaint
	case event.Type == resend.EmailSuppressed && strings.Contains(event.Cause, "complaint"):
		report.Suppress = consent.Complaint
	case event.Permanent || event.Type == resend.EmailSuppressed:
		report.Suppress = consent.Bounce
	}
	return report
}
