package resendtest

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Fault is something that goes wrong with a request that passed the key check
// and the rate limit. It strikes before the request has any effect, unless
// AfterEffect or LandsAfter says otherwise. The zero Fault lets a request through.
type Fault struct {
	reply        *reply
	stall        bool
	afterEffect  bool
	landsAfter   time.Duration
	method, path string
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

// Locked answers with the 409 for an object that another request is changing.
func Locked() Fault {
	return Error(http.StatusConflict, "resource_locked", "Another request is already updating this resource.")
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

// AfterEffect makes the fault strike once the work is done and any key is stored.
func (fault Fault) AfterEffect() Fault {
	fault.afterEffect = true
	return fault
}

// LandsAfter makes the request take effect that long after it arrived, on the
// fake's clock, whether or not its client is still there. A Stall then never answers.
func (fault Fault) LandsAfter(d time.Duration) Fault {
	fault.landsAfter, fault.afterEffect = d, true
	return fault
}

// On keeps the fault for requests with that method and unescaped path, in which
// * stands for any one segment, as in "/contacts/*/topics". Either may be "" for any.
func (fault Fault) On(method, path string) Fault {
	fault.method, fault.path = method, path
	return fault
}

func (fault Fault) meets(c *call) bool {
	sameSegment := func(want, escaped string) bool {
		got, _ := url.PathUnescape(escaped) // EscapedPath is always valid.
		return want == "*" || want == got
	}
	return (fault.method == "" || fault.method == c.Method) &&
		(fault.path == "" ||
			slices.EqualFunc(strings.Split(fault.path, "/"), strings.Split(c.URL.EscapedPath(), "/"), sameSegment))
}

// WithRetryAfter adds that header to a fault that answers.
func (fault Fault) WithRetryAfter(value string) Fault {
	answer := *fault.reply
	answer.retryAfter = value
	fault.reply = &answer
	return fault
}

// Script queues faults for the coming requests. Each request uses up the first
// one that applies to it.
func (f *Fake) Script(faults ...Fault) { f.locked(func() { f.script = append(f.script, faults...) }) }

// ClearScript drops the faults that no request has met, and says how many there were.
func (f *Fake) ClearScript() (unmet int) {
	f.locked(func() { unmet, f.script = len(f.script), nil })
	return unmet
}

// StartOutage makes every request that the fault applies to meet it, ahead of any script.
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

func (f *Fake) nextFault(c *call) Fault {
	if f.outage != nil && f.outage.meets(c) {
		return *f.outage
	}
	for i, fault := range f.script {
		if fault.meets(c) {
			f.script = slices.Delete(f.script, i, i+1)
			return fault
		}
	}
	return Fault{}
}

// stall reports whether the request was released before its client left.
func (f *Fake) stall(c *call) bool {
	select {
	case <-c.released:
		return true
	case <-c.Context().Done():
	case <-f.open.Done():
	}
	return false
}

// TakeMails removes and returns the mails sent, and forgets the requests, so that
// a long run can bound its memory. It is not for use beside NextMail.
func (f *Fake) TakeMails() (mails []Mail) {
	f.locked(func() {
		mails, f.mails, f.requests = f.mails, nil, nil
		clear(f.mailboxes)
	})
	return mails
}

// ForgetKeys drops the idempotency keys of that age, as Resend does after a day.
func (f *Fake) ForgetKeys(age time.Duration) {
	f.locked(func() {
		maps.DeleteFunc(f.keys, func(_ keyScope, use *keyUse) bool { return f.now().Sub(use.since) > age })
	})
}
