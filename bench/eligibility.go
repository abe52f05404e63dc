package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"time"
)

const (
	// timedCalls gives a p99 that is not just the slowest call.
	timedCalls = 300
	// eligibilityBatch is the most that one request takes.
	eligibilityBatch = 1000
)

// measureEligibility draws new addresses for each call, so that no call finds the last one's pages in a cache.
func (r *run) measureEligibility() *report {
	a := newAPI(r.opts)
	var times []time.Duration
	for range timedCalls {
		took, err := r.askEligibility(a)
		if err != nil {
			r.fail(err)
			return r.snapshot()
		}
		times = append(times, took)
	}
	result := r.snapshot()
	result.Eligibility = new(latencyOf(times))
	return result
}

func (r *run) askEligibility(a api) (time.Duration, error) {
	emails := make([]string, eligibilityBatch)
	for i := range emails {
		emails[i] = r.randomSeeded()
	}
	var answer struct {
		Data []struct {
			Email, Reason string
			Allowed       bool
		}
	}
	took, err := a.time(a.post("/v1/eligibility", object{"list": r.opts.assentList(), "emails": emails}), http.StatusOK, &answer)
	if err == nil && len(answer.Data) != len(emails) {
		err = fmt.Errorf("got %d verdicts on %d addresses", len(answer.Data), len(emails))
	}
	// Unknown addresses are quicker to answer, and would flatter the figure.
	for _, verdict := range answer.Data {
		if !verdict.Allowed {
			return 0, fmt.Errorf("%s is %s: -run and -count must be those of the seeding", verdict.Email, verdict.Reason)
		}
	}
	return took, err
}

func (r *run) randomSeeded() string { return r.opts.address(r.opts.run, rand.N(r.opts.count)) }
