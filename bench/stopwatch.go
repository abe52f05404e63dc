package main

import "time"

// stopwatch collects the times of calls by name. After an error it makes no more.
type stopwatch struct {
	api
	times map[string][]time.Duration
	err   error
}

func newStopwatch(a api) *stopwatch { return &stopwatch{api: a, times: map[string][]time.Duration{}} }

func (s *stopwatch) time(name string, c call, status int, into any) {
	if s.err != nil {
		return
	}
	took, err := s.api.time(c, status, into)
	s.times[name], s.err = append(s.times[name], took), err
}

func (s *stopwatch) latencies() map[string]latency {
	latencies := map[string]latency{}
	for name, times := range s.times {
		latencies[name] = latencyOf(times)
	}
	return latencies
}
