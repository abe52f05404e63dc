package main

import (
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/assent-mail/assent/internal/resend/resendtest"
)

const (
	// timedErasures are few, as each one clears SQLite's files of the address.
	timedErasures = 10
	timedWalks    = 20
)

// reader is a subscriber, as the API shows one.
type reader struct {
	ID, Email      string
	UnsubscribeURL string `json:"unsubscribe_url"`
	Subscriptions  []struct {
		UnsubscribeURL string `json:"unsubscribe_url"`
	}
	// unsubscribePath is that of the first list, or of all for someone who was imported as bounced.
	unsubscribePath string
}

// route is timed once for each of its readers.
type route struct {
	name    string
	readers []reader
	call    func(reader) call
}

// measureRoutes only reads the seeded subscribers. It confirms readers of its own for the routes that write.
func (r *run) measureRoutes() *report {
	a := newAPI(r.opts)
	var seeded, own []string
	for range timedCalls {
		seeded = append(seeded, r.randomSeeded())
	}
	r.name += uniqueRun()
	// The private signup meets no challenge, so this also runs while one is due.
	r.target.signup = func(email string) error {
		return a.postJSON("/v1/subscriptions", object{"email": email, "consent": true, "list": r.opts.assentList()}, http.StatusAccepted, a.authorization)
	}
	for _, v := range r.apply(load{visits: 3*timedCalls + timedErasures, confirm: true}) {
		own = append(own, v.email)
	}
	toRead, toChange := r.lookUp(a, seeded), r.lookUp(a, own)
	if r.failed() {
		return r.snapshot()
	}

	watch := newStopwatch(a)
	r.timeIntegration(watch, timedCalls)
	r.timeOperator(watch, timedCalls)
	r.timeBounces(watch, timedCalls)
	r.timeMoves(watch, toChange)
	for _, route := range append(r.readingRoutes(a, toRead), r.writingRoutes(a, toChange)...) {
		for _, who := range route.readers {
			watch.time(route.name, route.call(who), http.StatusOK, nil)
		}
	}
	if watch.err != nil {
		r.fail(watch.err)
		return r.snapshot()
	}
	result := r.snapshot()
	result.Routes = watch.latencies()
	return result
}

func (r *run) lookUp(a api, emails []string) []reader {
	readers := make([]reader, len(emails))
	for i := 0; i < len(emails) && !r.failed(); i++ {
		who := &readers[i]
		_, err := a.time(a.post("/v1/subscribers/lookup", object{"email": emails[i]}), http.StatusOK, who)
		if len(who.Subscriptions) > 0 {
			who.UnsubscribeURL = who.Subscriptions[0].UnsubscribeURL
		}
		if err != nil {
			r.fail(err)
		} else if link, err := url.Parse(who.UnsubscribeURL); err != nil {
			r.fail(err)
		} else {
			who.unsubscribePath = link.Path
		}
	}
	return readers
}

func (r *run) readingRoutes(a api, readers []reader) []route {
	below := func(path string) func(reader) call {
		return func(who reader) call { return a.get("/v1/subscribers/" + who.ID + path) }
	}
	// Each page starts at a random subscriber, so most are deep in the listing.
	page := func(filter string) func(reader) call {
		return func(who reader) call { return a.get("/v1/subscribers?limit=100&after=" + who.ID + filter) }
	}
	list := "&list=" + r.opts.assentList()
	return []route{
		{"lookup", readers, func(reader) call { return a.post("/v1/subscribers/lookup", object{"email": r.randomSeeded()}) }},
		{"subscriber", readers, below("")},
		{"listing", readers, page("")},
		{"listing_by_list", readers, page(list)},
		{"listing_confirmed", readers, page(list + "&status=confirmed")},
		// If thousands are pending, these two walk past all the seeded, so they get few calls.
		{"listing_pending", readers[:timedWalks], page(list + "&status=pending")},
		{"listing_pending_on_any_list", readers[:timedWalks], page("&status=pending")},
		{"listing_newest", readers, page("&order=newest")},
		{"listing_to_mail", readers, page(list + "&status=confirmed&suppressed=false")},
		{"listing_by_source", readers, page("&source=nowhere")},
		{"listing_by_policy", readers, page("&policy_version=none")},
		{"listing_by_date", readers, page("&since=2020-01-01")},
		{"access_report", readers, func(who reader) call { return a.post("/v1/access-reports", object{"email": who.Email}) }},
		{"verification_lookup", readers, func(who reader) call {
			return a.post(verificationsPath+"/lookup", object{"email": who.Email})
		}},
		{"events", readers, below("/events")},
		{"signups", readers, below("/signups")},
		{"proof", readers, below("/proof")},
		{"proof_page", readers, below("/proof?format=html")},
		{"preference_page", readers, func(who reader) call { return call{method: "GET", uri: who.unsubscribePath} }},
		{"move_page", readers, func(who reader) call { return call{method: "GET", uri: who.unsubscribePath + "/move"} }},
		{"own_data_page", readers, func(who reader) call { return call{method: "GET", uri: who.unsubscribePath + "/data"} }},
	}
}

// writingRoutes have readers of their own, so that no call is a repeat with nothing to do.
func (r *run) writingRoutes(a api, readers []reader) []route {
	return []route{
		{"one_click", readers[:timedCalls], func(who reader) call {
			return call{"POST", who.unsubscribePath, "List-Unsubscribe=One-Click", []string{"Content-Type: application/x-www-form-urlencoded"}}
		}},
		{"unsubscribe", readers[timedCalls : 2*timedCalls], func(who reader) call {
			return a.post("/v1/unsubscribes", object{"email": who.Email, "list": r.opts.assentList()})
		}},
		{"webhook", readers[2*timedCalls : 3*timedCalls], optOutWebhook},
		{"erasure", readers[3*timedCalls:], func(who reader) call { return a.post("/v1/erasures", object{"email": who.Email}) }},
	}
}

// timeMoves starts changes of address that nobody confirms. Their mails count as strays.
func (r *run) timeMoves(s *stopwatch, readers []reader) {
	for i, who := range readers[:timedCalls] {
		signup := object{"email": r.opts.address(r.name+"m", i), "consent": true, "list": r.opts.assentList(), "replaces": who.Email}
		s.time("move", s.post("/v1/subscriptions", signup), http.StatusAccepted, nil)
	}
}

func optOutWebhook(who reader) call {
	now := time.Now()
	webhook := resendtest.Webhook{ID: "msg_" + who.ID, Body: fmt.Appendf(nil,
		`{"type":"contact.updated","created_at":%q,"data":{"id":%q,"email":%q,"unsubscribed":true}}`,
		now.UTC().Format(time.RFC3339Nano), who.ID, who.Email)}
	signed := call{method: "POST", uri: webhookPath, body: string(webhook.Body)}
	for name, values := range webhook.Header(now) {
		signed.headers = append(signed.headers, name+": "+values[0])
	}
	return signed
}
