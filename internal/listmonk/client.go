// Package listmonk is a client for the parts of listmonk's API that keep a list in step. It needs listmonk 6.1.
//
// Several of listmonk's calls undo an unsubscribe or send an opt-in mail as a side effect. This client makes none
// of those, and each method says what it does to a subscriber who has left.
package listmonk

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/outbox"
)

const (
	requestTimeout = 15 * time.Second
	// maxReply is far more than a page of subscribers needs.
	maxReply = 64 << 20
	// idleConnections spares concurrent callers a handshake each.
	idleConnections = 16
)

// Options say which listmonk to call.
type Options struct {
	// URL is its root, without a slash at the end.
	URL string
	// APIKey is an API user's name and token, joined by a colon.
	APIKey    string
	UserAgent string
	// Transport, if set, takes the place of the network.
	Transport http.RoundTripper
	// Timed, if set, is told how long each request took.
	Timed func(took time.Duration, ok bool)
}

// Client is safe for concurrent use.
type Client struct {
	options Options
	http    *http.Client
}

// New makes a client without any I/O.
func New(options Options) *Client {
	if options.Transport == nil {
		transport := http.DefaultTransport.(*http.Transport).Clone()
		transport.MaxIdleConnsPerHost = idleConnections
		options.Transport = transport
	}
	return &Client{options, &http.Client{
		Transport: options.Transport, Timeout: requestTimeout,
		// Following a redirect would turn a write into a GET, whose success would pass for the write's.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Close ends the connections that are idle.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// call makes one request, and decodes the reply's "data" into result, which may be nil.
func (c *Client) call(ctx context.Context, method, path string, body, result any) *outbox.Failure {
	began := time.Now()
	status, reply, err := c.exchange(ctx, method, path, body)
	if c.options.Timed != nil {
		c.options.Timed(time.Since(began), err == nil && status == http.StatusOK)
	}
	if err != nil {
		return unanswered(err)
	}
	var envelope struct {
		Data    json.RawMessage `json:"data"`
		Message string          `json:"message"`
	}
	_ = json.Unmarshal(reply, &envelope) // What is not listmonk's JSON has neither field.
	switch {
	case status != http.StatusOK:
		return refused(status, envelope.Message)
	case envelope.Data == nil, result != nil && json.Unmarshal(envelope.Data, result) != nil:
		return notListmonk("its answer is not that of listmonk's API")
	}
	return nil
}

func (c *Client) exchange(ctx context.Context, method, path string, body any) (status int, reply []byte, err error) {
	var content []byte
	if body != nil {
		content, _ = json.Marshal(body) // Texts and numbers cannot fail.
	}
	request, err := http.NewRequestWithContext(ctx, method, c.options.URL+path, bytes.NewReader(content))
	if err != nil {
		return 0, nil, err
	}
	request.Header.Set("Authorization", "token "+c.options.APIKey)
	request.Header.Set("User-Agent", c.options.UserAgent)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.http.Do(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	reply, err = io.ReadAll(io.LimitReader(response.Body, maxReply))
	return response.StatusCode, reply, err
}

func unanswered(err error) *outbox.Failure {
	if withURL, ok := errors.AsType[*url.Error](err); ok { // The URL's query may name a reader.
		err = withURL.Err
	}
	network, ok := errors.AsType[*net.OpError](err)
	return &outbox.Failure{
		Verdict: outbox.Unavailable, OutcomeUnknown: !ok || network.Op != "dial",
		Reason: "listmonk did not answer at ASSENT_LISTMONK_URL: " + mail.Scrub(err.Error()),
	}
}

func notListmonk(why string) *outbox.Failure {
	return &outbox.Failure{Verdict: outbox.Paused, Reason: "check ASSENT_LISTMONK_URL: " + why}
}

// refused judges by the status alone, since listmonk translates its messages.
func refused(status int, message string) *outbox.Failure {
	said := fmt.Sprintf("listmonk answered %d", status)
	if message != "" {
		said += ": " + mail.Scrub(message)
	}
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return &outbox.Failure{Verdict: outbox.Paused, Reason: "check ASSENT_LISTMONK_API_KEY: " + said}
	case status < http.StatusBadRequest:
		return notListmonk("it redirects to another address")
	case message == "" && status == http.StatusNotFound:
		return notListmonk("listmonk's API is not there")
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		return &outbox.Failure{
			Verdict: outbox.Deferred, Reason: said + "; Assent needs listmonk 6.1 or later at ASSENT_LISTMONK_URL",
		}
	case message != "" && status == http.StatusBadRequest:
		return &outbox.Failure{Verdict: outbox.Refused, Reason: said}
	case message != "" && status != http.StatusTooManyRequests:
		return &outbox.Failure{Verdict: outbox.Deferred, Reason: said}
	}
	// This comes from a proxy, behind which listmonk may still be working on the request.
	return &outbox.Failure{Verdict: outbox.Unavailable, Reason: said, OutcomeUnknown: status >= http.StatusInternalServerError}
}
