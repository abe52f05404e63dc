package apps_test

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

	"github.com/assent-mail/assent/e2e/harness"
)

const (
	hookSecret = "whsec_c2lnbmluZy1rZXktb2YtdGhlLXRlc3RzJy1hcHA="
	urlSecret  = "hush-in-the-url"
)

// An endpoint answers with a status, or with one of these.
const (
	hang = iota - 2
	hangUp
)

// endpoint is an application's, which checks each webhook with the Standard Webhooks library.
type endpoint struct {
	url string
	// release ends the requests that hang.
	release func()

	mu           sync.Mutex
	answer       func(event object) int
	asked, taken []object
}

func newEndpoint(t *testing.T) *endpoint {
	t.Helper()
	verifier, err := standardwebhooks.NewWebhook(hookSecret)
	if err != nil {
		t.Fatal(err)
	}
	released := make(chan struct{})
	e := &endpoint{release: sync.OnceFunc(func() { close(released) })}
	e.answerAll(http.StatusNoContent)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var event object
		body, _ := io.ReadAll(r.Body) // a short one fails the check
		if err := verifier.Verify(body, r.Header); err != nil || json.Unmarshal(body, &event) != nil || event["id"] != r.Header.Get("Webhook-Id") {
			t.Errorf("a bad webhook (%v): %v %s", err, r.Header, body)
		}
		switch status := e.note(event); status {
		case hang:
			<-released
		case hangUp:
			panic(http.ErrAbortHandler)
		default:
			w.Header().Set("Location", r.URL.String())
			http.Error(w, r.URL.String()+string(body), status) // error pages echo such things
		}
	}))
	t.Cleanup(server.Close)
	t.Cleanup(e.release)
	e.url = server.URL + "/hooks/" + urlSecret + "?key=" + urlSecret
	return e
}

func (e *endpoint) note(event object) (status int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.asked, status = append(e.asked, event), e.answer(event); status/100 == 2 {
		e.taken = append(e.taken, event)
	}
	return status
}

// config is its part of assent.toml.
func (e *endpoint) config() string {
	return fmt.Sprintf("[[webhooks]]\nurl = %q\nsecret = %q\n", e.url, hookSecret)
}

func (e *endpoint) answerBy(answer func(event object) int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.answer = answer
}

func (e *endpoint) answerAll(status int) { e.answerBy(func(object) int { return status }) }

func (e *endpoint) tries() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.asked)
}

// await returns the events that it has taken, once there are so many, in the order of the feed.
func (e *endpoint) await(t *testing.T, count int) (events []object) {
	t.Helper()
	harness.Eventually(t, fmt.Sprint("an endpoint has taken ", count, " events"), func() bool {
		e.mu.Lock()
		defer e.mu.Unlock()
		events = slices.Clone(e.taken)
		return len(events) >= count
	})
	slices.SortStableFunc(events, func(a, b object) int { return int(a["seq"].(float64) - b["seq"].(float64)) })
	return events
}
