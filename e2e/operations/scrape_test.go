package operations_test

import (
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
)

// series are values by name and labels, as a scrape writes them.
type series map[string]float64

func parseSeries(text string) series {
	all := series{}
	for line := range strings.Lines(text) {
		if name, value, _ := strings.Cut(strings.TrimSpace(line), " "); strings.HasPrefix(name, "assent_") {
			all[name] = must(strconv.ParseFloat(value, 64))
		}
	}
	return all
}

func (s *surgeRig) scrape() series {
	s.t.Helper()
	return parseSeries(s.Read(s.t, "/metrics").Expect(s.t, http.StatusOK).Body)
}

func isFunnelCounter(name string) bool {
	return strings.Contains(name, "_total") || strings.HasPrefix(name, "assent_time_to_confirm_seconds_count")
}

// expectMoves insists that a cause moves these counters by so much, and no other.
func (s *surgeRig) expectMoves(want series, cause func()) {
	s.t.Helper()
	before := s.scrape()
	cause()
	var moved series
	harness.Eventually(s.t, "the counters have moved", func() bool {
		moved = series{}
		for name, value := range s.scrape() {
			if old, known := before[name]; !known {
				s.t.Fatalf("%s was not there from the start", name)
			} else if isFunnelCounter(name) && value != old {
				moved[name] = value - old
			}
		}
		for name, by := range want {
			if moved[name] < by {
				time.Sleep(50 * time.Millisecond) // a scrape is too costly to repeat at once
				return s.t.Failed()
			}
		}
		return true
	})
	if !maps.Equal(moved, want) {
		s.t.Errorf("the counters moved by\n%v, want\n%v", moved, want)
	}
}
