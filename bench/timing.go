package main

import (
	"errors"
	"math/rand/v2"
	"slices"
	"time"
)

// timing shows whether a signup's latency gives away the state of its address.
type timing struct {
	Classes map[string]classTiming `json:"classes"`
}

type classTiming struct {
	Signups int     `json:"signups"`
	Mails   int     `json:"mails"` // that those signups caused
	P25     float64 `json:"p25_ms"`
	P50     float64 `json:"p50_ms"`
	P75     float64 `json:"p75_ms"`
	// Quicker is how often one of these was quicker than a new address's signup. 50 tells nothing.
	Quicker float64 `json:"quicker_than_new_percent"`
}

// probe is one timed signup. Each address is probed once, since that changes its state.
type probe struct {
	class       string
	visitor     *visitor
	linksBefore int
	took        time.Duration
}

func (r *run) measureTiming() *report {
	probes := r.prepareProbes()
	// In a fixed order, one class would always pay for the mail of the one before.
	rand.Shuffle(len(probes), func(i, j int) { probes[i], probes[j] = probes[j], probes[i] })
	for _, p := range probes {
		if r.failed() {
			break
		}
		start := time.Now()
		if err := r.signUp(p.visitor); err != nil {
			r.fail(err)
		}
		p.took = time.Since(start)
	}
	r.awaitMail()
	return r.summarizeProbes(probes)
}

// prepareProbes brings -count addresses into each state.
func (r *run) prepareProbes() []*probe {
	signups, cycles := load{visits: r.opts.count}, load{visits: r.opts.count, confirm: true}
	classes := map[string][]*visitor{
		"pending":      r.apply(signups),
		"confirmed":    r.apply(cycles),
		"unsubscribed": r.apply(cycles),
	}
	for _, v := range classes["unsubscribed"] {
		if err := r.target.unsubscribe(v.email); err != nil {
			r.fail(err)
			break
		}
	}
	if r.failed() {
		return nil
	}
	time.Sleep(r.opts.cooldown) // or all three classes would be throttled too
	classes["throttled"] = r.apply(signups)
	r.awaitMail()

	r.mu.Lock()
	defer r.mu.Unlock()
	for range r.opts.count {
		classes["new"] = append(classes["new"], r.newVisitor())
	}
	var probes []*probe
	for class, visitors := range classes {
		for _, v := range visitors {
			probes = append(probes, &probe{class: class, visitor: v, linksBefore: v.links})
		}
	}
	return probes
}

func (r *run) summarizeProbes(probes []*probe) *report {
	r.mu.Lock()
	defer r.mu.Unlock()
	result := r.report
	if result.Errors > 0 {
		return &result
	}

	latencies, mails := map[string][]time.Duration{}, map[string]int{}
	for _, p := range probes {
		latencies[p.class] = append(latencies[p.class], p.took)
		caused := p.visitor.links - p.linksBefore
		mails[p.class] += caused
		result.Duplicates += max(p.linksBefore-1, 0) + max(caused-1, 0)
	}
	result.timing = &timing{Classes: map[string]classTiming{}}
	for class, took := range latencies {
		result.Classes[class] = classTiming{
			Signups: len(took), Mails: mails[class],
			P25: percentile(took, 25), P50: percentile(took, 50), P75: percentile(took, 75),
			Quicker: percentQuicker(took, latencies["new"]),
		}
	}

	// The replies all look alike, so only the mail shows that a class was what it claims.
	if mails["throttled"] > 0 {
		result.addError(errors.New("throttled addresses were mailed: lower -count, or lengthen the server's cooldown"))
	}
	if mails["pending"] < r.opts.count {
		result.addError(errors.New("pending addresses were not mailed: -cooldown must be at least the server's"))
	}
	return &result
}

// percentQuicker is the share of all pairs in which the first was quicker, a tie counting half.
func percentQuicker(these, those []time.Duration) float64 {
	those = slices.Sorted(slices.Values(those))
	halves := 0
	for _, took := range these {
		quicker, _ := slices.BinarySearch(those, took)
		noSlower, _ := slices.BinarySearch(those, took+1)
		halves += 2*len(those) - quicker - noSlower
	}
	return round(50 * float64(halves) / float64(len(these)*len(those)))
}
