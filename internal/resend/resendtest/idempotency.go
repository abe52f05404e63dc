package resendtest

import (
	"bytes"
	"net/http"
	"time"
)

const (
	keyLifetime  = 24 * time.Hour
	maxKeyLength = 256
)

// keyScope shows that a key does not carry over from one endpoint to another.
type keyScope struct{ path, key string }

type keyUse struct {
	scope keyScope
	since time.Time
	body  []byte
	// answer is nil while the first request is in flight.
	answer *reply
}

// claimKey returns either the use that this request must settle, or the reply
// that an earlier use calls for. Both are nil for a request without a key.
func (f *Fake) claimKey(c *call) (*keyUse, *reply) {
	keys := c.Header.Values("Idempotency-Key")
	if len(keys) == 0 || !c.route.sending {
		return nil, nil
	}
	if keys[0] == "" || len(keys[0]) > maxKeyLength {
		return nil, new(refusal(http.StatusBadRequest, "invalid_idempotency_key", "The key must be between 1-256 chars."))
	}

	scope := keyScope{c.URL.Path, keys[0]}
	earlier := f.keys[scope]
	switch {
	case earlier == nil || f.now().Sub(earlier.since) >= keyLifetime:
		f.keys[scope] = &keyUse{scope: scope, since: f.now(), body: c.body}
		return f.keys[scope], nil
	case earlier.answer == nil:
		return nil, new(refusal(http.StatusConflict, "concurrent_idempotent_requests",
			"Same idempotency key used while original request is still in progress."))
	case !bytes.Equal(earlier.body, c.body):
		return nil, new(refusal(http.StatusConflict, "invalid_idempotent_request",
			"Same idempotency key used with a different request payload."))
	}
	return nil, earlier.answer
}

// settleKey keeps the answer for replays, or frees the key.
func (f *Fake) settleKey(use *keyUse, answer reply) {
	switch {
	case use == nil:
	case answer.status == http.StatusOK, f.options.RefusalUsesKey && answer.status != dropped.status:
		use.answer = &answer
	case f.keys[use.scope] == use:
		delete(f.keys, use.scope)
	}
}
