package relay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/admin"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/txn"
)

// maxBody holds the largest message of SNS, and a bounce from Postmark with the returned mail in it.
const maxBody = 1 << 20

// Webhooks answers 200 only once an event is stored, or can be ignored.
type Webhooks struct {
	APIKeys     *admin.APIKeys
	Commits     *txn.Runner
	Keys        *secret.Keys
	Subscribers *optin.Subscribers
	Log         *slog.Logger
}

// Register adds a route for each provider.
func (h *Webhooks) Register(mux *http.ServeMux) {
	for _, from := range providers {
		mux.HandleFunc("POST /webhooks/"+from.key, func(w http.ResponseWriter, r *http.Request) {
			if err := h.handle(w, r, from); err != nil {
				h.refuse(w, r, from, err)
			}
		})
	}
}

func (h *Webhooks) refuse(w http.ResponseWriter, r *http.Request, from provider, err error) {
	problem := httperror.Of(r.Context(), h.Log, err)
	if problem.Status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Basic realm="Assent"`)
	}
	// SNS sends each message without the password first, and repeats it once it has been challenged.
	if r.Header.Get("Authorization") != "" {
		h.Log.WarnContext(r.Context(), "webhook refused", "provider", from.key, "reason", problem.Detail)
	}
	problem.Write(w)
}

func (h *Webhooks) handle(w http.ResponseWriter, r *http.Request, from provider) error {
	if err := h.authenticate(r); err != nil {
		return err
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return httperror.TooLarge()
	}
	said, parseErr := from.parse(body)
	if err != nil || parseErr != nil {
		return httperror.InvalidBody("The body is not an event as " + from.name + " sends them.")
	}
	for _, e := range said.events {
		if err := h.apply(r.Context(), from, e); err != nil {
			return err
		}
	}
	// With raw message delivery, only a header names the topic.
	if topic := cmp.Or(said.topic, r.Header.Get("X-Amz-Sns-Topic-Arn")); topic != "" || said.subscribeURL != "" {
		return followSubscription(r.Context(), h.Commits, topic, said.subscribeURL)
	}
	return nil
}

func (h *Webhooks) authenticate(r *http.Request) error {
	_, password, _ := r.BasicAuth()
	key, err := h.APIKeys.Authenticate(r.Context(), password)
	if errors.Is(err, access.ErrUnauthorized) || err == nil && !key.Allows(access.Bounces) {
		return httperror.New(http.StatusUnauthorized, "unauthorized",
			"Use HTTP Basic authentication, with a key that has the scope bounces as the password.")
	}
	return err
}

func (h *Webhooks) apply(ctx context.Context, from provider, e event) error {
	to, err := parseRecipient(e.recipient)
	if err != nil || e.outcome == (outcome{}) {
		return nil // Assent never mails an address that it cannot parse.
	}
	report := optin.MailReport{
		To: to, At: e.at.UTC().Truncate(time.Microsecond), MessageID: e.messageID,
		Delivery: e.delivery, Suppress: e.suppress, KeepIfUnknown: true,
	}
	if e.delivery != attempt.Delivered {
		report.Problem = mail.Scrub(from.name + " reported: " + strings.TrimSpace(e.cause))
	}
	if e.suppress == consent.Complaint {
		report.OptOutSource = from.complaintSource
	}
	// The ID comes from the event and not from its envelope, as SES may publish one event on two topics.
	id := h.Keys.Fingerprint(fmt.Sprintf("@%s %q %v %d %s", from.key, e.providerID, e.outcome, e.at.UnixMicro(), to.Key))
	return h.Subscribers.HandleMailReport(ctx, id, report)
}
