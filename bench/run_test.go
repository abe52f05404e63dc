package main

import (
	"testing"
	"time"
)

// A server that loses or repeats mail must not get a clean report.
func TestOnlyOneLinkPerSignupIsClean(t *testing.T) {
	const link = "http://h.test/confirm?token=a"
	for name, tt := range map[string]struct {
		mails []string // the link in each
		clean bool
	}{
		"one mail":           {[]string{link}, true},
		"and a welcome mail": {[]string{link, ""}, true},
		"lost":               {nil, false},
		"repeated":           {[]string{link, link}, false},
		"no link":            {[]string{""}, false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRun(options{clients: 2, drain: time.Millisecond}, target{})
			r.target.signup = func(email string) error {
				for _, link := range tt.mails {
					r.receive([]string{email}, link)
				}
				return nil
			}
			got := r.measureThroughput(load{visits: 5})
			if got.clean() != tt.clean || got.Accepted != 5 || got.Delivered != 5*min(len(tt.mails), 1) {
				t.Errorf("got %+v with %+v, want clean = %v", *got, *got.throughput, tt.clean)
			}
		})
	}
}
