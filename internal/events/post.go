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
	// maxDrained is how much of a response we read so that its connection can be reused.
	maxDrained = 64 << 10
)

func newClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = requestsAtOnce
	return &http.Client{
		Transport: transport, Timeout: timeout,
		// Following a redirect would send readers' addresses to a URL that the operator did not choose.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

func (s *Sender) post(ctx context.Context, event Event) *outbox.Failure {
	if event.Change == nil {
		return &outbox.Failure{Verdict: outbox.Broken, Reason: "the job is damaged; a replay sends its event again"}
	}
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	request, err := s.signedRequest(httptrace.WithClientTrace(ctx, trace), event)
	if err != nil {
		return &outbox.Failure{Verdict: outbox.Broken, Reason: mail.Scrub(err.Error())}
	}
	response, err := s.client.Do(request)
	if failed, ok := errors.AsType[*url.Error](err); ok { // The wrapper would quote the URL, which may be secret.
		return transportFailure(failed.Err, connected.Load())
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxDrained)
	return statusFailure(response)
}

func (s *Sender) signedRequest(ctx context.Context, event Event) (*http.Request, error) {
	body, err := s.Encode(event)
	if err != nil {
		return nil, err
	}
	id, now := event.ID.String(), time.Now()
	signature, err := s.signer.Sign(id, now, body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.endpoint.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", s.UserAgent)
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return request, nil
}

// transportFailure pauses the endpoint only if it cannot be reached. A time-out or a crash
// may have been caused by this one event, so it must not delay the others.
func transportFailure(cause error, connected bool) *outbox.Failure {
	if !connected {
		reason := "the endpoint cannot be reached: " + mail.Scrub(cause.Error())
		return &outbox.Failure{Verdict: outbox.Unavailable, Reason: reason}
	}
	// The cause is left out, because it may quote a response that repeats the URL or the event.
	reason := "the endpoint hung up, or its answer was not HTTP"
	if slow, ok := errors.AsType[net.Error](cause); ok && slow.Timeout() {
		reason = fmt.Sprintf("the endpoint did not answer within %s", timeout)
	}
	return &outbox.Failure{Verdict: outbox.Deferred, Reason: reason}
}

func statusFailure(response *http.Response) *outbox.Failure {
	if response.StatusCode/100 == 2 {
		return nil
	}
	reason := fmt.Sprintf("the endpoint answered %d", response.StatusCode)
	failure := &outbox.Failure{Verdict: outbox.Deferred, Reason: reason}
	if response.StatusCode == http.StatusTooManyRequests {
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		failure.Verdict, failure.RetryAfter = outbox.Throttled, time.Duration(min(max(seconds, 0), 3600))*time.Second
	}
	return failure
}
