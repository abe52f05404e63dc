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
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/outbox"
)

const (
	// defaultTimeout is well above the 5 s that Resend is known to take at times.
	defaultTimeout = 15 * time.Second
	// maxReplyBytes is far more than a full batch's IDs or a page of contacts need.
	maxReplyBytes = 1 << 20
)

// Options configure a Client.
type Options struct {
	APIKey  string
	BaseURL string
	// UserAgent is "assent" if empty. Resend refuses requests without one.
	UserAgent string
	// Timeout bounds one HTTP try, not the wait for its turn. Zero means 15 s.
	Timeout time.Duration
	// RateShare is the part of the team's rate to use, so that a command can run
	// beside the server. Zero, like anything outside 0 to 1, means all of it.
	RateShare float64
	// Transport, if set, takes the place of the network. Its errors leave the outcome unknown
	// unless it reports through httptrace that it got no connection.
	Transport http.RoundTripper
	// Timed, if set, is called after each try, with whether Resend served it.
	Timed func(took time.Duration, ok bool)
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
	transport := options.Transport
	if transport == nil {
		transport = newTransport()
	}
	return &Client{
		options: options,
		limiter: newLimiter(options.RateShare),
		http: &http.Client{
			Transport: transport,
			Timeout:   cmp.Or(options.Timeout, defaultTimeout),
			// Following a redirect would hand live links to whatever server it names.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// Close drops the idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// answer is a whole reply, of any status.
type answer struct {
	status int
	header http.Header
	body   []byte
}

func (a *answer) ok() bool { return a.status/100 == 2 }

// try makes one request, at once. It fails only if there is no whole reply.
func (c *Client) try(ctx context.Context, method, path string, header http.Header, body []byte) (*answer, *outbox.Failure) {
	if err := ctx.Err(); err != nil {
		return nil, c.unavailable("gave up before asking Resend", err, false)
	}
	ctx, progress := watch(ctx)
	request, err := http.NewRequestWithContext(ctx, method, c.options.BaseURL+path, bytes.NewReader(body))
	if err != nil {
		return nil, &outbox.Failure{Verdict: outbox.Paused, Reason: "ASSENT_RESEND_BASE_URL is not a URL"}
	}
	// With GetBody, net/http repeats a request that has an Idempotency-Key on its
	// own, and the second try's refusal would hide that the first may have worked.
	request.GetBody = nil
	if len(body) > 0 {
		request.Header.Set("Content-Type", "application/json")
	}
	maps.Copy(request.Header, header)
	request.Header.Set("Authorization", "Bearer "+c.options.APIKey)
	request.Header.Set("User-Agent", c.options.UserAgent)

	response, err := c.http.Do(request)
	if err != nil && progress.neverLeft(c.options.Transport == nil) {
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
	return &answer{status: response.StatusCode, header: response.Header, body: reply}, nil
}

// refused adds the details of an answer to what it means.
func (c *Client) refused(a *answer, meaning outbox.Failure) *outbox.Failure {
	failure := &outbox.Failure{
		Verdict:        meaning.Verdict,
		About:          meaning.About,
		Reason:         fmt.Sprintf("%s (%s)", meaning.Reason, c.scrub(a.apiError().String())),
		OutcomeUnknown: meaning.OutcomeUnknown || a.status >= http.StatusInternalServerError,
		NeverTaken:     meaning.NeverTaken,
		RetryAfter:     retryAfter(a.header),
	}
	if failure.Verdict == outbox.Throttled {
		failure.RetryAfter = cmp.Or(failure.RetryAfter, seconds(a.header.Get("Ratelimit-Reset")), rateWindow)
		c.limiter.holdFor(failure.RetryAfter)
	}
	return failure
}

// notResends is the failure for a 2xx answer of the wrong shape.
func notResends() *outbox.Failure {
	return &outbox.Failure{
		Verdict:        outbox.Unavailable,
		OutcomeUnknown: true,
		Reason:         "a 2xx answer was not Resend's; check ASSENT_RESEND_BASE_URL and any proxy",
	}
}

func (c *Client) unavailable(what string, err error, outcomeUnknown bool) *outbox.Failure {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	reason := what + ": " + c.scrub(err.Error())
	return &outbox.Failure{Verdict: outbox.Unavailable, Reason: reason, OutcomeUnknown: outcomeUnknown}
}

// scrub also hides the API key, which is too short for mail.Scrub to recognise.
func (c *Client) scrub(text string) string {
	const shortestRealKey = 8 // Hiding a shorter one would garble ordinary words.
	if len(c.options.APIKey) >= shortestRealKey {
		text = strings.ReplaceAll(text, c.options.APIKey, "[key]")
	}
	return mail.Scrub(text)
}
