// Package resendtest is a fake of Resend's sending API, for tests and benchmarks.
//
// It is written from Resend's documentation and users' reports, not from
// recordings, and shares no code with the client that it checks. To add an
// endpoint, write a func(*call) reply and route it in New.
package resendtest

import (
	"cmp"
	"net/http"
	"sync"
	"time"
)

// APIKey is the key that a fake accepts unless Options name another.
const APIKey = "re_fake_full_access"

// Options configure a Fake. The zero value is a paid team at 10 requests a second.
type Options struct {
	// APIKey has full access. It defaults to the constant APIKey.
	APIKey string
	// SendOnlyKey, if set, works on the sending routes alone.
	SendOnlyKey string
	// RateLimit is requests per second. Zero means 10; for no limit, give a large one.
	RateLimit int
	// DailyQuota and MonthlyQuota count recipients. Zero means no quota.
	DailyQuota, MonthlyQuota int
	// Domains are the verified sending domains. If there are none, all are.
	Domains []string
	// Owner is the only address outside resend.dev that a resend.dev sender may write to.
	Owner string
	// RefusalUsesKey makes a request that was refused for its content or for
	// quota keep its idempotency key, as a success does. Resend does not say
	// whether it does, so callers must work either way.
	RefusalUsesKey bool
	// Latency is how long an admitted request takes.
	Latency time.Duration
	// Now is the clock for the rate, the quotas and the keys. It defaults to time.Now.
	Now func() time.Time
}

// Fake is an http.Handler that plays Resend. Its methods are safe for concurrent use.
type Fake struct {
	routes *http.ServeMux

	// mu guards the rest. Route handlers and what they call run with it held.
	mu      sync.Mutex
	options Options
	skew    time.Duration

	admitted []time.Time
	usage    usage
	keys     map[keyScope]*keyUse

	blocked, suppressed map[string]bool

	script   []Fault
	outage   *Fault
	released chan struct{}

	requests  []*Request
	mails     []Mail
	mailboxes map[string]*mailbox
}

// New returns a fake that has sent nothing.
func New(options Options) *Fake {
	options.APIKey = cmp.Or(options.APIKey, APIKey)
	options.RateLimit = cmp.Or(options.RateLimit, 10)
	if options.Now == nil {
		options.Now = time.Now
	}
	f := &Fake{
		routes:     http.NewServeMux(),
		options:    options,
		keys:       map[keyScope]*keyUse{},
		blocked:    map[string]bool{"example.com": true, "test.com": true},
		suppressed: map[string]bool{"suppressed@resend.dev": true},
		released:   make(chan struct{}),
		mailboxes:  map[string]*mailbox{},
	}
	wrongMethod := route{handle: always(refusal(http.StatusMethodNotAllowed, "method_not_allowed", "Method is not allowed for the requested path."))}
	f.route("POST /emails", route{sending: true, handle: f.sendOne})
	f.route("POST /emails/batch", route{sending: true, handle: f.sendBatch})
	f.route("/emails", wrongMethod)
	f.route("/emails/batch", wrongMethod)
	f.route("/", route{handle: always(refusal(http.StatusNotFound, "not_found", "The requested endpoint does not exist."))})
	return f
}

// ServeHTTP implements http.Handler.
func (f *Fake) ServeHTTP(w http.ResponseWriter, r *http.Request) { f.routes.ServeHTTP(w, r) }

// Advance moves the fake's clock ahead of Options.Now.
func (f *Fake) Advance(d time.Duration) { f.locked(func() { f.skew += d }) }

// SetLatency changes Options.Latency.
func (f *Fake) SetLatency(d time.Duration) { f.locked(func() { f.options.Latency = d }) }

func (f *Fake) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

func (f *Fake) now() time.Time { return f.options.Now().Add(f.skew) }
