package attempt

import (
	"testing"
	"time"
)

func TestAFullMailboxWaitsForItsOldestMailToLeaveTheWindow(t *testing.T) {
	for name, c := range map[string]struct {
		mails, limit int
		later, want  time.Duration
	}{
		"one below the limit":         {2, 3, time.Hour, 0},
		"at the limit":                {3, 3, time.Hour, 23 * time.Hour},
		"over the limit":              {4, 3, time.Hour, 23 * time.Hour},
		"no limit":                    {4, 0, time.Hour, 0},
		"just before the window ends": {3, 3, CapWindow - instant, time.Second},
		// Zero would let the mail through, though the tally was loaded as full.
		"as the window ends":         {3, 3, CapWindow, time.Second},
		"just after the window ends": {3, 3, CapWindow + instant, time.Second},
	} {
		var tally Tally
		for i := range c.mails {
			tally.Add(issuedAt.Add(time.Duration(i) * time.Minute))
		}
		expect(t, name, tally.Wait(c.limit, issuedAt.Add(c.later)), c.want)
	}
}

func TestRequestsWhoseMailNeverArrivedHaveAHigherCap(t *testing.T) {
	const limit = 5
	now := time.Now()
	for requests, want := range map[int]time.Duration{limit: 0, 4*limit - 1: 0, 4 * limit: CapWindow} {
		tally := Tally{Requests: Recent{Count: requests, Oldest: now}}
		if got := tally.Wait(limit, now); got != want {
			t.Errorf("after %d requests the wait is %v, want %v", requests, got, want)
		}
	}
}
