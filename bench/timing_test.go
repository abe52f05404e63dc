package main

import (
	"testing"
	"time"
)

func TestPercentQuickerCountsPairs(t *testing.T) {
	type times = []time.Duration
	for want, pair := range map[float64][2]times{
		100:  {{1, 2}, {4, 3}},
		0:    {{5}, {4, 3}},
		50:   {{1, 2, 3}, {3, 2, 1}},
		62.5: {{1, 3}, {3, 2}},
	} {
		if got := percentQuicker(pair[0], pair[1]); got != want {
			t.Errorf("%v beside %v: got %v, want %v", pair[0], pair[1], got, want)
		}
	}
}
