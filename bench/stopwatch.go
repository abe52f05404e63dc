package main

import (
	"encoding/json"
	"time"
)

// stopwatch collects the times of calls by name. After an error it makes no more.
type stopwatch struct {
	api
	times map[string][]time.Duration
	err   error
}

func newStopwatch(a api) *stopwatch { return &stopwatch{api: a, times: map[string][]time.Duration{}} }

// time decodes the answer into a value, unless that is nil.
func (s *stopwatch) time(name string, c call, status int, into any) {
	if s.err != nil {
		return
	}
	start := time.Now()
	answer, err := s.do(c.method, c.uri, c.body, status, c.headers...)
	s.times[name] = append(s.times[name], time.Since(start))
	if s.err = err; err == nil && into != nil {
		s.err = json.Unmarshal([]byte(answer.body), into)
	}
}

func (s *stopwatch) latencies() map[string]latency {
	latencies := map[string]latency{}
	for name, times := range s.times {
		latencies[name] = latencyOf(times)
	}
	return latencies
}
