package main

import (
	"math"
	"slices"
	"time"
)

// report is the output line. A section that the mode leaves nil is left out.
type report struct {
	Target  string `json:"target"`
	Mode    string `json:"mode"`
	Clients int    `json:"clients"`
	*throughput
	*burst
	*timing
	Eligibility *latency           `json:"eligibility,omitempty"`
	Routes      map[string]latency `json:"routes,omitempty"`
	Sync        *syncing           `json:"sync,omitempty"`

	PeakRSS     float64 `json:"peak_rss_mb,omitempty"`
	NeverMailed int     `json:"accepted_never_mailed"`
	Duplicates  int     `json:"duplicates"`
	NoLink      int     `json:"mails_without_link"`
	Stray       int     `json:"stray_mails"` // to addresses that are not this run's
	Errors      int     `json:"errors"`
	FirstError  string  `json:"first_error,omitempty"`
}

func (r *report) addError(err error) {
	if r.Errors == 0 {
		r.FirstError = err.Error()
	}
	r.Errors++
}

func (r *report) clean() bool {
	return r.Errors == 0 && r.NeverMailed == 0 && r.Duplicates == 0 && r.NoLink == 0
}

// latency sums up calls that were made one at a time.
type latency struct {
	Calls int     `json:"calls"`
	P50   float64 `json:"p50_ms"`
	P99   float64 `json:"p99_ms"`
	Worst float64 `json:"worst_ms"`
}

func latencyOf(times []time.Duration) latency {
	return latency{len(times), percentile(times, 50), percentile(times, 99), percentile(times, 100)}
}

// percentile sorts the durations and returns their nearest-rank percentile in
// milliseconds, to the microsecond.
func percentile(durations []time.Duration, p int) float64 {
	if len(durations) == 0 {
		return 0
	}
	slices.Sort(durations)
	return float64(durations[(len(durations)*p+99)/100-1].Microseconds()) / 1000
}

func round(x float64) float64 { return math.Round(x*100) / 100 }
