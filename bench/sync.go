package main

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/resend/resendtest"
)

const (
	// The IDs in sync.toml.
	benchTopic   = "be9c0000-0000-4000-8000-000000000001"
	benchSegment = "be9c0000-0000-4000-8000-000000000002"

	webhookPath  = "/webhooks/resend"
	timedOptOuts = 20
	// optOutGap is doubled at most, at random, so that opt-outs do not fall in step with the server's polling.
	optOutGap = 400 * time.Millisecond
)

// syncing is how opt-outs fared behind a backlog of opt-ins.
type syncing struct {
	Confirmed int `json:"confirmed"`
	// Waiting is counted after the last opt-out, so at least as many waited during each.
	Waiting int `json:"opt_ins_waiting"`
	// An opt-out takes from the start of its request until no broadcast would reach the reader.
	OptOuts       latency `json:"opt_outs"`
	ListOptOuts   latency `json:"list_opt_outs"`
	GlobalOptOuts latency `json:"global_opt_outs"`

	CostNew      int `json:"requests_per_confirmation_new_contact"`
	CostExisting int `json:"requests_per_confirmation_existing_contact"`
	Requests     int `json:"provider_requests"`
	RateLimited  int `json:"provider_429s"`
}

func (r *run) measureSync() *report {
	figures, err := r.sync()
	if err != nil {
		r.fail(err)
	}
	result := r.snapshot()
	if result.Errors == 0 {
		result.Sync = figures
	}
	return result
}

func (r *run) sync() (*syncing, error) {
	listener, err := net.Listen("tcp", r.opts.resend.String())
	if err != nil {
		return nil, err
	}
	fake := r.newFake()
	defer fake.Close()
	fake.CreateTopic(resendtest.Topic{ID: benchTopic})
	fake.CreateSegment(benchSegment)
	fake.SetEndpoint(resendtest.Endpoint{URL: "http://" + r.opts.server.String() + webhookPath})
	// This holds up the first reconciliation, which would queue every seeded
	// subscriber ahead of the readers that must be in Resend before the backlog.
	fake.StartOutage(resendtest.Unavailable().On("GET", "/contacts"))
	defer r.serveFake(listener, fake).Close()

	newContact, existing := r.opts.address(r.name, 0), r.opts.address(r.name, 1)
	fake.CreateContacts(resendtest.Contact{}, existing)
	early := r.apply(load{visits: 2 + timedOptOuts, confirm: true})
	if !r.failed() && !r.await(func() bool { return countUnsynced(fake, early) == 0 }) {
		return nil, errors.New("confirmed readers did not reach the fake within -drain: the server needs sync.toml and no backlog from an earlier run")
	}
	backlog := r.apply(load{visits: r.opts.count, confirm: true})
	if r.failed() {
		return nil, nil
	}

	times, err := r.timeOptOuts(fake, early[2:])
	if err != nil {
		return nil, err
	}
	if len(fake.TakeWebhooks()) > 0 {
		return nil, errors.New("the server refused webhooks: set ASSENT_RESEND_WEBHOOK_SECRET=" + resendtest.WebhookSecret)
	}
	figures := &syncing{
		Confirmed: len(backlog), Waiting: countUnsynced(fake, backlog),
		OptOuts: latencyOf(slices.Concat(times[0], times[1])), ListOptOuts: latencyOf(times[0]), GlobalOptOuts: latencyOf(times[1]),
		// Counted last, so that any check which an echo brought on is in it.
		CostNew: countRequestsAbout(fake, newContact), CostExisting: countRequestsAbout(fake, existing),
	}
	figures.Requests, figures.RateLimited = countRequests(fake)
	return figures, nil
}

// timeOptOuts has the readers leave the list and all lists in turn, and returns the times of each kind.
func (r *run) timeOptOuts(fake *resendtest.Fake, readers []*visitor) (times [2][]time.Duration, err error) {
	a := newAPI(r.opts)
	for i, v := range readers {
		time.Sleep(optOutGap + rand.N(optOutGap))
		body := object{"email": v.email}
		if i%2 == 0 {
			body["list"] = r.opts.assentList()
		}
		start := time.Now()
		if _, err := a.time(a.post("/v1/unsubscribes", body), http.StatusOK, nil); err != nil {
			return times, err
		}
		// A broadcast may name only the topic or only the segment, so both must be shut.
		if !r.await(func() bool {
			return !fake.WouldSend(v.email, benchTopic, "") && !fake.WouldSend(v.email, "", benchSegment)
		}) {
			return times, fmt.Errorf("opt-out %d did not reach the fake within -drain", i+1)
		}
		times[i%2] = append(times[i%2], time.Since(start))
	}
	return times, nil
}

// await reports whether something came to be so within -drain.
func (r *run) await(isSo func() bool) bool {
	for deadline := time.Now().Add(r.opts.drain); !isSo(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func countUnsynced(fake *resendtest.Fake, readers []*visitor) (n int) {
	for _, v := range readers {
		if !fake.WouldSend(v.email, benchTopic, benchSegment) {
			n++
		}
	}
	return n
}

func countRequestsAbout(fake *resendtest.Fake, email string) (n int) {
	contact, _ := fake.Contact(email)
	for _, request := range fake.Requests() {
		if strings.Contains(request.Path, contact.ID) || strings.Contains(request.Path, email) || bytes.Contains(request.Body, []byte(email)) {
			n++
		}
	}
	return n
}
