package client_test

import (
	"errors"
	"iter"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/assent-mail/assent/client"
	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

const (
	ada    = "ada@example.org"
	secret = "whsec_c2VjcmV0IG9mIHRoZXNlIHRlc3Rz"
	weekly = `
[[lists]]
key = "weekly"
name = "The Weekly"
consent_text = "Send me The Weekly by email."
form_version = "1"
policy_version = "1"
`
)

var ofAda = client.VerificationRequest{UserID: "42", Email: ada}

func start(t *testing.T, db harness.Database, config string) *harness.Replica {
	t.Helper()
	return harness.Start(t, db, harness.Options{Config: weekly + config, Env: map[string]string{"ASSENT_MAIL": "capture"}})
}

func connect(t *testing.T, url string) *client.Client {
	t.Helper()
	return must(client.New(url, harness.APIKey, &client.Options{FirstPause: time.Millisecond}))(t)
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		expect.NoError(t, err)
		return value
	}
}

func expectRefusal(t *testing.T, err error, code client.Code) client.Error {
	t.Helper()
	refused, ok := errors.AsType[*client.Error](err)
	if !ok || !errors.Is(err, code) {
		t.Fatalf("got %v, want %s", err, code)
	}
	return *refused
}

func errorOf[T any](_ T, err error) error { return err }

func collect[T any](t *testing.T, items iter.Seq2[T, error]) (all []T) {
	t.Helper()
	for item, err := range items {
		expect.NoError(t, err)
		all = append(all, item)
	}
	return all
}

// fault takes the place of the proxy's handling of one request.
type fault func(w http.ResponseWriter, r *http.Request, server http.Handler)

// dropReply lets the server commit and answer, and then hangs up on the client.
func dropReply(_ http.ResponseWriter, r *http.Request, server http.Handler) {
	server.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

func cutReply(w http.ResponseWriter, r *http.Request, server http.Handler) {
	whole := httptest.NewRecorder()
	server.ServeHTTP(whole, r)
	w.WriteHeader(whole.Code)
	w.Write(whole.Body.Bytes()[:10])
	w.(http.Flusher).Flush()
	panic(http.ErrAbortHandler)
}

func timeOutAtGateway(w http.ResponseWriter, r *http.Request, server http.Handler) {
	server.ServeHTTP(httptest.NewRecorder(), r)
	w.WriteHeader(http.StatusGatewayTimeout)
}

// proxy stands before a server, and has its faults in turn.
type proxy struct {
	*httptest.Server
	mu     sync.Mutex
	faults []fault
	keys   []string
}

func newProxy(t *testing.T, r *harness.Replica) *proxy {
	p, server := &proxy{}, httputil.NewSingleHostReverseProxy(must(url.Parse(r.URL))(t))
	server.Transport = &http.Transport{DisableKeepAlives: true}
	p.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Connection", "close") // or net/http would do some of the retrying
		if next := p.note(r); next != nil {
			next(w, r, server)
		} else {
			server.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(p.Close)
	return p
}

func (p *proxy) note(r *http.Request) (next fault) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.keys = append(p.keys, r.Header.Get("Idempotency-Key")); len(p.faults) > 0 {
		next, p.faults = p.faults[0], p.faults[1:]
	}
	return next
}

// fail sets the faults to come, and returns the key of each request since it was last called.
func (p *proxy) fail(faults ...fault) (keys []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	keys, p.keys, p.faults = p.keys, nil, faults
	return keys
}
