package invite

import (
	"testing"

	"github.com/assent-mail/assent/internal/store"
)

func TestARunStopsWhenProblemsRise(t *testing.T) {
	for _, c := range []struct {
		problems store.Problems
		sent     int
		want     Reason
	}{
		{store.Problems{Bounces: 9, RecentBounces: 9, Complaints: 2}, 10, ""},
		{store.Problems{Bounces: 10}, 249, ByBounces},
		{store.Problems{Bounces: 10}, 250, ""},
		{store.Problems{Bounces: 51, RecentBounces: 51}, 50_000, ByBounces},
		{store.Problems{Bounces: 1000, RecentBounces: 50, Complaints: 40}, 50_000, ""},
		{store.Problems{Complaints: 41}, 50_000, ByComplaints},
	} {
		if got := reasonToStop(c.problems, c.sent); got != c.want {
			t.Errorf("%+v of %d: got %q, want %q", c.problems, c.sent, got, c.want)
		}
	}
}
