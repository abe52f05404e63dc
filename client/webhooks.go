package client

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// maxWebhook limits a webhook's body. It is many times the size of the largest event.
const maxWebhook = 1 << 20

// ErrBadSignature is a webhook that was not signed with the secret within five minutes of now.
var ErrBadSignature = errors.New("the webhook's signature is missing, wrong or over five minutes old")

// Webhooks verifies what Assent posts to one endpoint. Events come in any order, and may come again.
type Webhooks struct{ signer *standardwebhooks.Webhook }

// NewWebhooks takes the endpoint's secret, as it is in assent.toml.
func NewWebhooks(secret string) (*Webhooks, error) {
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return nil, errors.New("the webhook secret must be whsec_ and then base64")
	}
	return &Webhooks{signer}, nil
}

// Verify returns the event in a body, which must be byte for byte as it came.
func (w *Webhooks) Verify(header http.Header, body []byte) (*Event, error) {
	if w.signer.Verify(body, header) != nil {
		return nil, ErrBadSignature
	}
	var event Event
	if err := json.Unmarshal(body, &event); err != nil {
		return nil, fmt.Errorf("the webhook is signed, but holds no event: %w", err)
	}
	return &event, nil
}

// Handler is an endpoint that calls handle for each verified event.
// If that fails it answers 500, and Assent sends the event again later.
func (w *Webhooks) Handler(handle func(*http.Request, *Event) error) http.Handler {
	return http.HandlerFunc(func(answer http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(http.MaxBytesReader(answer, r.Body, maxWebhook)) // a part of it fails to verify
		switch event, err := w.Verify(r.Header, body); {
		case errors.Is(err, ErrBadSignature):
			http.Error(answer, err.Error(), http.StatusUnauthorized)
		case err != nil:
			http.Error(answer, err.Error(), http.StatusBadRequest)
		case handle(r, event) != nil:
			answer.WriteHeader(http.StatusInternalServerError)
		default:
			answer.WriteHeader(http.StatusNoContent)
		}
	})
}
