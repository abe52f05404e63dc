package main

import "time"

// throughput is what a load achieved. Latency is that of the signup request, or
// of the whole cycle where visitors confirm; failures are left out of it.
type throughput struct {
	Seconds           float64 `json:"seconds"`
	Accepted          int     `json:"accepted"`
	AcceptedPerS      float64 `json:"accepted_per_s"`
	Delivered         int     `json:"delivered"`
	DeliveredPerS     float64 `json:"delivered_per_s"` // up to the last mail, so a queue gains nothing
	DrainSeconds      float64 `json:"drain_seconds"`   // from the end of the load to the last mail
	LastMailSeconds   float64 `json:"first_signup_to_last_mail_seconds"`
	Cycles            int     `json:"cycles,omitempty"`
	CyclesPerS        float64 `json:"cycles_per_s,omitempty"`
	P50               float64 `json:"p50_ms"`
	P99               float64 `json:"p99_ms"`
	MailP50           float64 `json:"request_to_mail_p50_ms"`
	MailedNotAccepted int     `json:"mailed_not_accepted"`
	HitMax            bool    `json:"hit_max,omitempty"` // the addresses ran out before the time
}

func (r *run) measureThroughput(l load) *report {
	start := time.Now()
	visitors := r.apply(l)
	end := time.Now()
	r.awaitMail()
	time.Sleep(l.linger)

	r.mu.Lock()
	defer r.mu.Unlock()
	result := r.report
	result.throughput = &throughput{HitMax: end.Before(l.until)}
	var latencies, toMail []time.Duration
	lastMail := start
	for _, v := range visitors {
		if v.accepted {
			result.Accepted++
		}
		if v.took > 0 {
			latencies = append(latencies, v.took)
		}
		if v.mailed.IsZero() {
			continue
		}
		toMail = append(toMail, v.mailed.Sub(v.started))
		result.Duplicates += max(v.links-1, 0)
		if !v.accepted {
			result.MailedNotAccepted++
		}
		if v.mailed.After(lastMail) {
			lastMail = v.mailed
		}
	}

	loaded, mailing := end.Sub(start).Seconds(), lastMail.Sub(start).Seconds()
	result.Seconds, result.LastMailSeconds = round(loaded), round(mailing)
	result.DrainSeconds = round(max(mailing-loaded, 0))
	result.AcceptedPerS = round(float64(result.Accepted) / loaded)
	result.Delivered = len(toMail)
	result.DeliveredPerS = round(float64(result.Delivered) / max(loaded, mailing))
	if l.confirm {
		result.Cycles = len(latencies)
		result.CyclesPerS = round(float64(result.Cycles) / loaded)
	}
	result.P50, result.P99 = percentile(latencies, 50), percentile(latencies, 99)
	result.MailP50 = percentile(toMail, 50)
	return &result
}
