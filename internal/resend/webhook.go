package resend

import (
	"errors"
	"fmt"
	"net/http"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

var (
	// ErrSignature means that a webhook is forged, stale or from the future.
	ErrSignature = errors.New("the webhook's signature is not valid")
	// ErrMalformed means that a webhook is signed but cannot be understood.
	ErrMalformed = errors.New("the webhook is malformed")
)

// WebhookVerifier opens the webhooks of one endpoint. It is safe for concurrent use.
type WebhookVerifier struct{ webhook *standardwebhooks.Webhook }

// NewWebhookVerifier takes the endpoint's signing secret as Resend shows it.
func NewWebhookVerifier(secret string) (*WebhookVerifier, error) {
	webhook, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return nil, errors.New("a webhook signing secret is whsec_ followed by base64")
	}
	return &WebhookVerifier{webhook}, nil
}

// Open checks that the raw body was signed within five minutes of now, and
// reads it. An error is ErrSignature or ErrMalformed, and quotes nothing that
// the request held.
func (v *WebhookVerifier) Open(header http.Header, body []byte) (*Event, error) {
	id := header.Get("Svix-Id")
	standard := http.Header{}
	standard.Set(standardwebhooks.HeaderWebhookID, id)
	standard.Set(standardwebhooks.HeaderWebhookTimestamp, header.Get("Svix-Timestamp"))
	standard.Set(standardwebhooks.HeaderWebhookSignature, header.Get("Svix-Signature"))

	switch err := v.webhook.Verify(body, standard); {
	case errors.Is(err, standardwebhooks.ErrMessageTooOld), errors.Is(err, standardwebhooks.ErrMessageTooNew):
		return nil, fmt.Errorf("%w: its time is too far from this machine's clock", ErrSignature)
	case err != nil:
		return nil, ErrSignature
	}
	return parseEvent(id, body)
}
