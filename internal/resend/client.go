// Package resend is a small client for Resend's API. It makes one try per call
// and says what the outcome calls for; retrying is the outbox's business.
//
// Resend's own Go SDK is not used because it drops the error names that tell a
// rate limit from a spent quota, and one 409 from the other.
package resend

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/outbox"
)

const (
	// defaultTimeout is well above the 5 s that Resend is known to take at times.
	defaultTimeout = 15 * time.Second
	// maxReplyBytes is far more than a full batch's IDs need.
	maxReplyBytes = 1 << 20
	// idleConnections spares concurrent callers a handshake each.
	idleConnections = 16
)

// Options configure a Client.
type Options struct {
	APIKey  string
	BaseURL string
	// UserAgent is "assent" if empty. Resend refuses requests without one.
	UserAgent string
	// Timeout bounds one HTTP try, not the wait for its turn. Zero means 15 s.
	Timeout time.Duration
}

// Client calls Resend from any number of goroutines. Its calls share one rate
// limit, so a process needs exactly one.
type Client struct {
	options Options
	http    *http.Client
	limiter *limiter
}

// New returns a client. It does not touch the network.
func New(options Options) *Client {
	options.BaseURL = strings.TrimRight(options.BaseURL, "/")
	options.UserAgent = cmp.Or(options.UserAgent, "assent")
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = idleConnections
	return &Client{
		options: options,
		limiter: newLimiter(),
		http: &http.Client{
			Transport: transport,
			Timeout:   cmp.Or(options.Timeout, defaultTimeout),
			// Following one would hand live links to whoever it names.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// Close drops the idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// call waits for its turn, makes one try, and returns the body of a 2xx reply.
func (c *Client) call(ctx context.Context, method, path string, header http.Header, body []byte) ([]byte, *outbox.Failure) {
	// Until there is a connection, no byte of the request can have left.
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})

	request, err := http.NewRequestWithContext(ctx, method, c.options.BaseURL+path, bytes.NewReader(body))
	if err != nil {
		return nil, &outbox.Failure{Verdict: outbox.Paused, Reason: "ASSENT_RESEND_BASE_URL is not a URL"}
	}
	// With GetBody, net/http repeats a request that has an Idempotency-Key on its
	// own, and the second try's refusal would hide that the first is in doubt.
	request.GetBody = nil
	request.Header = header
	request.Header.Set("Authorization", "Bearer "+c.options.APIKey)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", c.options.UserAgent)

	if err := c.limiter.wait(ctx); err != nil {
		return nil, c.unavailable("gave up waiting for a turn at Resend", err, false)
	}
	response, err := c.http.Do(request)
	if err != nil && !connected.Load() {
		return nil, c.unavailable("cannot reach Resend", err, false)
	}
	if err != nil {
		return nil, c.unavailable("no answer from Resend", err, true)
	}
	defer response.Body.Close()

	c.limiter.follow(response.Header)
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err != nil {
		return nil, c.unavailable("Resend's answer broke off", err, true)
	}
	if response.StatusCode/100 == 2 {
		return reply, nil
	}
	return nil, c.refused(response, reply)
}

func (c *Client) refused(response *http.Response, reply []byte) *outbox.Failure {
	e := parseError(response.StatusCode, reply)
	verdict := classify(e)
	failure := &outbox.Failure{
		Verdict:    verdict.Verdict,
		Reason:     fmt.Sprintf("%s (%s)", verdict.Reason, c.scrub(e.String())),
		InDoubt:    verdict.InDoubt || e.Status >= http.StatusInternalServerError,
		RetryAfter: retryAfter(response.Header),
	}
	if failure.Verdict == outbox.Throttled {
		failure.RetryAfter = cmp.Or(failure.RetryAfter, seconds(response.Header.Get("Ratelimit-Reset")), rateWindow)
		c.limiter.holdFor(failure.RetryAfter)
	}
	return failure
}

func (c *Client) unavailable(what string, err error, inDoubt bool) *outbox.Failure {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	return &outbox.Failure{Verdict: outbox.Unavailable, Reason: what + ": " + c.scrub(err.Error()), InDoubt: inDoubt}
}

// scrub also hides the API key, which is too short for mail.Scrub to recognise.
func (c *Client) scrub(text string) string {
	const shortestRealKey = 8 // Hiding a shorter one would garble ordinary words.
	if len(c.options.APIKey) >= shortestRealKey {
		text = strings.ReplaceAll(text, c.options.APIKey, "[key]")
	}
	return mail.Scrub(text)
}
