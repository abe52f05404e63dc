package resend

import (
	"errors"
	"io"
	"log/slog"
	"net/http"

	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/httplimit"
	"github.com/assent-mail/assent/internal/resend"
)

// Webhook takes Resend's signed events. It answers 200 only once an event is stored, or can be ignored.
type Webhook struct {
	Contacts *Contacts
	// Verifier is nil when no secret is set, and every event is then refused.
	Verifier *resend.WebhookVerifier
	Log      *slog.Logger
}

func (h *Webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	event, err := h.open(w, r)
	if err == nil {
		err = h.Contacts.handleEvent(r.Context(), event)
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
