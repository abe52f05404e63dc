package resendtest

import (
	"context"
	"net/http"
)

// Fault is something that goes wrong with a request that passed the key check
// and the rate limit. It strikes before the request has any effect, unless
// AfterEffect says otherwise. The zero Fault lets a request through.
type Fault struct {
	reply       *reply
	stall       bool
	afterEffect bool
}

// Error answers with one of Resend's named errors.
func Error(status int, name, message string) Fault {
	return Fault{reply: new(refusal(status, name, message))}
}

// Raw answers with exactly this body.
func Raw(status int, contentType, body string) Fault {
	return Fault{reply: &reply{status: status, contentType: contentType, body: []byte(body)}}
}

// ServerError answers with Resend's 500.
func ServerError() Fault {
	return Error(http.StatusInternalServerError, "application_error", "An unexpected error occurred.")
}

// Unavailable answers with Resend's 503.
func Unavailable() Fault {
	return Error(http.StatusServiceUnavailable, "service_unavailable", "The API is temporarily unavailable.")
}

// BadGateway answers with a proxy's HTML 502.
func BadGateway() Fault {
	return Raw(http.StatusBadGateway, "text/html", "<html><body><h1>502 Bad Gateway</h1></body></html>")
}

// Drop cuts the connection without a reply.
func Drop() Fault { return Fault{reply: &dropped} }

// Stall holds the request until its client gives up, or until Release lets it
// carry on. Before the effect it also holds the idempotency key, so that a
// second try gets the concurrent 409.
func Stall() Fault { return Fault{stall: true} }

// AfterEffect makes the fault strike once the mail is sent and the key is stored.
func (fault Fault) AfterEffect() Fault {
	fault.afterEffect = true
	return fault
}

// WithRetryAfter adds that header to a fault that answers.
func (fault Fault) WithRetryAfter(value string) Fault {
	answer := *fault.reply
	answer.retryAfter = value
	fault.reply = &answer
	return fault
}

// Script queues faults for the coming requests, one each.
func (f *Fake) Script(faults ...Fault) { f.locked(func() { f.script = append(f.script, faults...) }) }

// StartOutage makes every request meet the fault, ahead of any script.
func (f *Fake) StartOutage(fault Fault) { f.locked(func() { f.outage = &fault }) }

// EndOutage ends the outage and releases what is stalled.
func (f *Fake) EndOutage() {
	f.locked(func() { f.outage = nil })
	f.Release()
}

// Release lets the requests that are stalled now carry on.
func (f *Fake) Release() {
	f.locked(func() {
		close(f.released)
		f.released = make(chan struct{})
	})
}

func (f *Fake) nextFault() (fault Fault) {
	switch {
	case f.outage != nil:
		fault = *f.outage
	case len(f.script) > 0:
		fault, f.script = f.script[0], f.script[1:]
	}
	return fault
}

// stall reports whether the request was released before its client left.
func stall(ctx context.Context, released <-chan struct{}) bool {
	select {
	case <-released:
		return true
	case <-ctx.Done():
		return false
	}
}
