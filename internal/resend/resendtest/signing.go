package resendtest

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

const (
	// WebhookSecret is the secret that a fake signs with.
	WebhookSecret = "whsec_YXNzZW50LXRlc3Qtc2lnbmluZy1rZXkh"
	signingKey    = "assent-test-signing-key!"
	// deliveryTimeout is what Svix, which posts Resend's webhooks, allows.
	deliveryTimeout = 15 * time.Second
)

// Header is the header of a delivery that is signed at that time.
func (w Webhook) Header(at time.Time) http.Header {
	timestamp := strconv.FormatInt(at.Unix(), 10)
	mac := hmac.New(sha256.New, []byte(signingKey))
	fmt.Fprintf(mac, "%s.%s.%s", w.ID, timestamp, w.Body)
	return http.Header{
		"Content-Type":   {"application/json"},
		"Svix-Id":        {w.ID},
		"Svix-Timestamp": {timestamp},
		"Svix-Signature": {"v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))},
	}
}

// Deliver posts a webhook to the endpoint's URL and returns the answer's
// status. It signs at time.Now, not on the fake's clock, because that is what
// a receiver compares with.
func (f *Fake) Deliver(ctx context.Context, webhook Webhook) (status int, err error) {
	var endpoint Endpoint
	f.locked(func() { endpoint = f.webhooks.endpoint })
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint.URL, bytes.NewReader(webhook.Body))
	if err != nil {
		return 0, err
	}
	request.Header = webhook.Header(time.Now())
	client := http.Client{
		Transport:     endpoint.Transport,
		Timeout:       deliveryTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body) // Only so that the connection is used again.
	if response.StatusCode/100 == 2 {
		f.locked(func() { f.noteDelivery(webhook.ID) })
	}
	return response.StatusCode, nil
}
