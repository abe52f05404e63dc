package resendtest

import (
	"io"
	"net/http"
	"time"
)

type route struct {
	// sending routes take send-only keys and idempotency keys.
	sending bool
	// anyKey routes take send-only keys too.
	anyKey bool
	// handle runs with the fake locked.
	handle func(*call) reply
}

// call is one request on its way through the fake.
type call struct {
	*http.Request
	route route
	body  []byte
	// replyHeader is sent whatever the reply turns out to be.
	replyHeader http.Header

	// What lies ahead is settled as the request is recorded. A test that sees
	// it in Requests can thus count on its key being held, and on Release.
	fault    Fault
	latency  time.Duration
	released <-chan struct{}
	key      *keyUse
	// decided is the reply, if no handler is to run.
	decided *reply
}

func (f *Fake) route(pattern string, route route) {
	f.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		c := &call{Request: r, route: route, replyHeader: w.Header()}
		// The rate is judged on arrival, before a large body has been read.
		f.locked(func() { c.decided = f.admit(c) })
		var err error
		if c.body, err = io.ReadAll(r.Body); err != nil {
			c.decided = &dropped
		}

		var record *Request
		f.locked(func() {
			record = f.record(c)
			if c.decided == nil {
				f.plan(c)
			}
		})
		answer := f.serve(c)
		var webhooksFirst bool
		f.locked(func() { record.Status, webhooksFirst = answer.status, f.webhooks.endpoint.BeforeReply })
		if webhooksFirst {
			_ = f.WaitForWebhooks(r.Context()) // It fails only if the client has left.
		}
		answer.write(w)
	})
}

func (f *Fake) plan(c *call) {
	c.fault, c.latency, c.released = f.nextFault(c), f.options.Latency, f.released
	if c.fault.reply != nil && !c.fault.afterEffect {
		c.decided = c.fault.reply
		return
	}
	c.key, c.decided = f.claimKey(c)
	if c.fault.landsAfter > 0 && c.decided == nil {
		c.decided = &dropped
		f.after(c.fault.landsAfter, func() { f.settleKey(c.key, c.route.handle(c)) })
	}
}

func (f *Fake) serve(c *call) reply {
	// The work goes on even if the client leaves meanwhile.
	select {
	case <-time.After(c.latency):
	case <-f.open.Done():
	}
	if c.fault.stall && !c.fault.afterEffect && !f.stall(c) {
		f.locked(func() { f.settleKey(c.key, dropped) })
		return dropped
	}

	if c.decided == nil {
		f.locked(func() {
			c.decided = new(c.route.handle(c))
			f.settleKey(c.key, *c.decided)
		})
	}

	switch {
	case c.fault.reply != nil:
		return *c.fault.reply
	case c.fault.stall && c.fault.afterEffect && !f.stall(c):
		return dropped
	}
	return *c.decided
}
