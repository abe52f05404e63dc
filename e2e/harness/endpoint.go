package harness

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// The secrets of an Endpoint: the one that signs its webhooks, and one that is part of its URL.
const (
	EndpointSecret    = "whsec_c2lnbmluZy1rZXktb2YtdGhlLXRlc3RzJy1hcHA="
	EndpointURLSecret = "hush-in-the-url"
)

// An Endpoint answers with a status, or with one of these.
const (
	Hang = iota - 2
	HangUp
)

// Endpoint receives webhooks as an application does, and checks each with the Standard Webhooks library.
type Endpoint struct {
	URL string
	// Release ends the requests that hang.
	Release func()

	mu                 sync.Mutex
	answer             func(event Object) int
	received, accepted []Object
}

// NewEndpoint starts one that accepts every webhook.
func NewEndpoint(t testing.TB) *Endpoint {
	t.Helper()
	verifier, err := standardwebhooks.NewWebhook(EndpointSecret)
	if err != nil {
		t.Fatal(err)
	}
	released := make(chan struct{})
	e := &Endpoint{Release: sync.OnceFunc(func() { close(released) })}
	e.AnswerAll(http.StatusNoContent)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var event Object
		body, _ := io.ReadAll(r.Body) // a short one fails the check
		err := verifier.Verify(body, r.Header)
		if err != nil || json.Unmarshal(body, &event) != nil || event["id"] != r.Header.Get("Webhook-Id") {
			t.Errorf("a bad webhook (%v): %v %s", err, r.Header, body)
		}
		status := e.record(event)
		switch status {
		case Hang:
			<-released
		case HangUp:
			panic(http.ErrAbortHandler)
		default:
			w.Header().Set("Location", r.URL.String())
			http.Error(w, r.URL.String()+string(body), status) // real error pages repeat such things
		}
	}))
	t.Cleanup(server.Close)
	t.Cleanup(e.Release)
	e.URL = server.URL + "/hooks/" + EndpointURLSecret + "?key=" + EndpointURLSecret
	return e
}

func (e *Endpoint) record(event Object) (status int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.received, status = append(e.received, event), e.answer(event)
	if status/100 == 2 {
		e.accepted = append(e.accepted, event)
	}
	return status
}

// Config returns its part of assent.toml.
func (e *Endpoint) Config() string {
	return fmt.Sprintf("[[webhooks]]\nurl = %q\nsecret = %q\n", e.URL, EndpointSecret)
}

// AnswerBy sets the function that picks the status for each event.
func (e *Endpoint) AnswerBy(answer func(event Object) int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.answer = answer
}

// AnswerAll sets the status for all events.
func (e *Endpoint) AnswerAll(status int) { e.AnswerBy(func(Object) int { return status }) }

// Tries counts the requests so far.
func (e *Endpoint) Tries() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.received)
}

// Await returns the events that it has accepted, once there are so many, in the order of the feed.
func (e *Endpoint) Await(t testing.TB, count int) (events []Object) {
	t.Helper()
	Eventually(t, fmt.Sprint("an endpoint has accepted ", count, " events"), func() bool {
		e.mu.Lock()
		defer e.mu.Unlock()
		events = slices.Clone(e.accepted)
		return len(events) >= count
	})
	slices.SortStableFunc(events, func(a, b Object) int { return int(a["seq"].(float64) - b["seq"].(float64)) })
	return events
}
