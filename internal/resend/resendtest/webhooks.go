package resendtest

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// Endpoint says what becomes of webhooks. With the zero Endpoint the team has
// none, and events are lost.
type Endpoint struct {
	// URL is where they are posted, one at a time and in order. One that gets no
	// 2xx is held, not retried.
	URL string
	// Transport, if set, takes the place of the network. See HandlerTransport.
	Transport http.RoundTripper
	// Disabled loses them, and leaves the webhook listed.
	Disabled bool
	// Hold keeps them for TakeWebhooks instead of posting them.
	Hold bool
	// Events are the types subscribed to. If there are none, all are.
	Events []string
	// BeforeReply makes a request wait for its reply until what is queued has been posted.
	BeforeReply bool
}

// Webhook is one event. Delivering it again is a retry, with the same ID.
type Webhook struct {
	ID, Type string
	// Email is the address that it is about.
	Email string
	At    time.Time
	Body  []byte
}

type webhooks struct {
	endpoint     Endpoint
	others       []Endpoint
	made         int
	held, queued []Webhook
	log          []loggedEvent
	// drained is closed when the queue has been posted. It is nil while nothing is posting.
	drained chan struct{}
}

// SetEndpoint decides about the webhooks from now on. Those held stay held.
func (f *Fake) SetEndpoint(endpoint Endpoint) { f.locked(func() { f.webhooks.endpoint = endpoint }) }

// TakeWebhooks removes and returns the held webhooks, oldest first. The test
// can then Deliver them late, twice, out of order or never.
func (f *Fake) TakeWebhooks() (held []Webhook) {
	f.locked(func() { held, f.webhooks.held = f.webhooks.held, nil })
	return held
}

// WaitForWebhooks returns once the webhooks that are being posted have been answered.
func (f *Fake) WaitForWebhooks(ctx context.Context) error {
	var drained chan struct{}
	f.locked(func() { drained = f.webhooks.drained })
	if drained == nil {
		return nil
	}
	select {
	case <-drained:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// emit calls data at once or not at all, so that a fake without an endpoint pays nothing.
func (f *Fake) emit(eventType, address string, data func() object) {
	endpoint := f.webhooks.endpoint
	if endpoint.Disabled || (endpoint.URL == "" && !endpoint.Hold) ||
		(len(endpoint.Events) > 0 && !slices.Contains(endpoint.Events, eventType)) {
		return
	}
	f.webhooks.made++
	at := f.now().Add(max(f.options.EventLag, 0)).Truncate(time.Millisecond)
	webhook := Webhook{ID: fmt.Sprintf("msg_fake%019d", f.webhooks.made), Type: eventType, Email: address, At: at}
	webhook.Body, _ = json.Marshal(object{"type": eventType, "created_at": eventTime(at), "data": data()}) // It always encodes.
	f.webhooks.log = append(f.webhooks.log, loggedEvent{Webhook: webhook})
	f.after(f.options.EventLag, func() { f.postOrHold(webhook) })
}

func (f *Fake) postOrHold(webhook Webhook) {
	w := &f.webhooks
	if w.endpoint.Hold {
		w.held = append(w.held, webhook)
		return
	}
	w.queued = append(w.queued, webhook)
	if w.drained == nil {
		w.drained = make(chan struct{})
		go f.postQueue()
	}
}

func (f *Fake) postQueue() {
	for webhook, ok := f.nextQueued(); ok; webhook, ok = f.nextQueued() {
		if status, _ := f.Deliver(f.open, webhook); status/100 != 2 {
			f.locked(func() { f.webhooks.held = append(f.webhooks.held, webhook) })
		}
	}
}

// nextQueued ends the posting if there is none.
func (f *Fake) nextQueued() (webhook Webhook, ok bool) {
	f.lock()
	defer f.mu.Unlock()
	w := &f.webhooks
	if len(w.queued) == 0 {
		close(w.drained)
		w.drained = nil
		return Webhook{}, false
	}
	webhook, w.queued = w.queued[0], w.queued[1:]
	return webhook, true
}
