package events

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/outbox"
)

const (
	timeout = 15 * time.Second
	// Only so much of an answer is read, to keep the connection.
	mostDrained = 64 << 10
)

func newClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = requestsAtOnce
	return &http.Client{
		Transport: transport, Timeout: timeout,
		// Following one would hand addresses to whoever it names.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (h *Sender) post(ctx context.Context, event Event) *outbox.Failure {
	if event.Change == nil {
		return &outbox.Failure{Verdict: outbox.Broken, Reason: "the job is damaged; a replay sends its event again"}
	}
	var connected atomic.Bool
	request, err := h.signed(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}), event)
	if err != nil {
		return &outbox.Failure{Verdict: outbox.Broken, Reason: mail.Scrub(err.Error())}
	}
	response, err := h.client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok { // it would quote the URL
		return unanswered(failed.Err, connected.Load())
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, mostDrained)
	return judge(response)
}

func (h *Sender) signed(ctx context.Context, event Event) (*http.Request, error) {
	body, err := h.Encode(event)
	if err != nil {
		return nil, err
	}
	id, now := event.ID.String(), time.Now()
	signature, err := h.signer.Sign(id, now, body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, h.endpoint.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", h.UserAgent)
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return request, nil
}

// unanswered has only an endpoint that cannot be reached probed at once. A time-out or a crash
// may be this event's doing, as may any status, and must not hold up the others.
func unanswered(cause error, connected bool) *outbox.Failure {
	if !connected {
		return &outbox.Failure{Verdict: outbox.Unavailable, Reason: "the endpoint cannot be reached: " + mail.Scrub(cause.Error())}
	}
	// The cause may quote what came back, and that the URL or the event.
	if slow, ok := errors.AsType[net.Error](cause); ok && slow.Timeout() {
		return &outbox.Failure{Verdict: outbox.Deferred, Reason: fmt.Sprintf("the endpoint did not answer within %s", timeout)}
	}
	return &outbox.Failure{Verdict: outbox.Deferred, Reason: "the endpoint hung up, or its answer was not HTTP"}
}

func judge(response *http.Response) *outbox.Failure {
	if response.StatusCode/100 == 2 {
		return nil
	}
	failure := &outbox.Failure{Verdict: outbox.Deferred, Reason: fmt.Sprintf("the endpoint answered %d", response.StatusCode)}
	if response.StatusCode == http.StatusTooManyRequests {
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		failure.Verdict, failure.RetryAfter = outbox.Throttled, time.Duration(min(max(seconds, 0), 3600))*time.Second
	}
	return failure
}
