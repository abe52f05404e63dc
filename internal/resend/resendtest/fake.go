// Package resendtest is a fake of Resend's mail, contacts, webhooks and
// account, for tests and benchmarks.
//
// It is written from Resend's documentation and users' reports, not from
// recordings, and shares no code with the client that it checks. To add an
// endpoint, write a func(*call) reply and route it in addRoutes.
package resendtest

import (
	"cmp"
	"context"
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
	// SendOnlyKey, if set, works on the sending routes and /usage alone.
	SendOnlyKey string
	// RateLimit is requests per second. Zero means 10; for no limit, give a large one.
	RateLimit int
	// DailyQuota and MonthlyQuota count recipients. Zero means no quota.
	DailyQuota, MonthlyQuota int
	// ContactLimit is only reported: Resend goes on creating contacts past it.
	ContactLimit int
	// Domains are the verified sending domains. While the team has none, mail from any is taken.
	Domains []string
	// Owner is the only address outside resend.dev that a resend.dev sender may write to.
	Owner string
	// RefusalUsesKey makes a request that was refused for its content or for
	// quota keep its idempotency key, as a success does. Resend does not say
	// whether it does, so callers must work either way.
	RefusalUsesKey bool
	// Latency is how long an admitted request takes.
	Latency time.Duration
	// TopicLag is how long a contact's topics read as they were before a change.
	// Zero means 2 s; for none, give a negative one.
	TopicLag time.Duration
	// ContactLag is the same for a contact's global flag, and for its creation.
	// Zero means none.
	ContactLag time.Duration
	// EventLag is how long after a change its webhook is made and dated.
	EventLag time.Duration
	// LogLag is how long after that the event shows in the webhook's log.
	LogLag time.Duration
	// ImportTime is how long an import takes. Zero means none.
	ImportTime time.Duration
	// Unknowns settle what Resend leaves open about contacts.
	Unknowns Unknowns
	// Now is the clock for all but Latency and the time in a webhook's signature.
	// It defaults to time.Now, and must not call the fake.
	Now func() time.Time
}

// Fake is an http.Handler that plays Resend. Its methods are safe for concurrent use.
type Fake struct {
	routes *http.ServeMux
	// open ends with Close.
	open  context.Context
	close context.CancelFunc

	// mu guards the rest. Route handlers and what they call run with it held.
	mu      sync.Mutex
	options Options
	skew    time.Duration
	agenda  []appointment
	// replaying is the time of the appointment that is being kept, if any.
	replaying *time.Time

	admitted []time.Time
	usage    usage
	keys     map[keyScope]*keyUse

	blocked      map[string]bool
	suppressions []*suppression
	addedDomains []Domain

	// contacts is oldest first, with nil for a deleted one.
	contacts  []*contact
	byAddress map[string]*contact
	// byLowerCase holds only the contacts that have capitals in their address.
	byLowerCase map[string]*contact
	topics      []Topic
	segments    []string
	properties  []object
	// segmentNames has those that were made through the API.
	segmentNames map[string]string
	lastID       int

	imports        []*contactImport
	failNextImport bool
	broadcasts     []object

	webhooks webhooks

	unreachable bool
	script      []Fault
	outage      *Fault
	released    chan struct{}

	requests  []*Request
	mails     []Mail
	mailboxes map[string]*mailbox
}

// New returns a fake that has sent nothing.
func New(options Options) *Fake {
	options.APIKey = cmp.Or(options.APIKey, APIKey)
	options.RateLimit = cmp.Or(options.RateLimit, 10)
	options.TopicLag = cmp.Or(options.TopicLag, 2*time.Second)
	if options.Now == nil {
		options.Now = time.Now
	}
	f := &Fake{
		routes:      http.NewServeMux(),
		options:     options,
		keys:        map[keyScope]*keyUse{},
		blocked:     map[string]bool{"example.com": true, "test.com": true},
		byAddress:   map[string]*contact{},
		byLowerCase: map[string]*contact{},
		released:    make(chan struct{}),
		mailboxes:   map[string]*mailbox{},
	}
	f.open, f.close = context.WithCancel(context.Background())
	f.addRoutes()
	f.addSetupRoutes()
	return f
}

func (f *Fake) addRoutes() {
	wrongMethod := route{
		handle: always(refusal(http.StatusMethodNotAllowed, "method_not_allowed",
			"Method is not allowed for the requested path.")),
	}
	f.route("POST /emails", route{sending: true, handle: f.sendOne})
	f.route("POST /emails/batch", route{sending: true, handle: f.sendBatch})
	f.route("GET /usage", route{anyKey: true, handle: f.getUsage})
	f.route("/emails", wrongMethod)
	f.route("/emails/batch", wrongMethod)
	for pattern, handle := range map[string]func(*call) reply{
		"POST /contacts":                                f.createContact,
		"GET /contacts":                                 f.listContacts,
		"GET /contacts/{contact}":                       f.withContact(f.getContact),
		"PATCH /contacts/{contact}":                     f.withContact(f.patchContact),
		"DELETE /contacts/{contact}":                    f.deleteContact,
		"POST /contacts/imports":                        f.ifImportsAreOffered(f.createImport),
		"GET /contacts/imports":                         f.ifImportsAreOffered(f.listImports),
		"GET /contacts/{contact}/{part}":                f.getBelowContacts,
		"PATCH /contacts/{contact}/topics":              f.withContact(f.patchContactTopics),
		"POST /contacts/{contact}/segments/{segment}":   f.withContact(f.addToSegment),
		"DELETE /contacts/{contact}/segments/{segment}": f.withContact(f.removeFromSegment),
		"GET /contact-properties":                       f.listProperties,
		"POST /contact-properties":                      f.createProperty,
		"GET /topics":                                   f.listTopics,
		"POST /topics":                                  f.postTopic,
		"POST /segments":                                f.postSegment,
		"GET /segments":                                 f.listSegments,
		"GET /segments/{segment}/contacts":              f.listContacts,
		"DELETE /topics/{topic}":                        f.deleteTopic,
		"DELETE /segments/{segment}":                    f.deleteSegment,
		"GET /suppressions":                             f.ifSuppressionsAreOffered(f.listSuppressions),
		"POST /suppressions":                            f.ifSuppressionsAreOffered(f.postSuppression),
		"GET /suppressions/{suppression}":               f.ifSuppressionsAreOffered(f.getSuppression),
		"DELETE /suppressions/{suppression}":            f.ifSuppressionsAreOffered(f.deleteSuppression),
		"GET /broadcasts":                               f.listBroadcasts,
		"GET /domains":                                  f.listDomains,
		"GET /webhooks":                                 f.listEndpoints,
		"GET /webhooks/{webhook}":                       f.getEndpoint,
		"GET /webhooks/{webhook}/events":                f.withEventLog(f.listLoggedEvents),
		"GET /webhooks/{webhook}/events/{event}":        f.withEventLog(f.getLoggedEvent),
		"/":                                             always(noRoute),
	} {
		f.route(pattern, route{handle: handle})
	}
}

// Close cuts short whatever is waiting: latency, stalls and the posting of
// webhooks. Without it, those would outlive a synctest bubble.
func (f *Fake) Close() { f.close() }

// ServeHTTP implements http.Handler.
func (f *Fake) ServeHTTP(w http.ResponseWriter, r *http.Request) { f.routes.ServeHTTP(w, r) }

// SetLatency changes Options.Latency.
func (f *Fake) SetLatency(d time.Duration) { f.locked(func() { f.options.Latency = d }) }

func (f *Fake) locked(do func()) {
	f.lock()
	defer f.mu.Unlock()
	do()
}

// lock also catches up with the clock, which a test can move without telling us.
func (f *Fake) lock() {
	f.mu.Lock()
	f.keepAppointments()
}
