package attempt

import "time"

// CapWindow is the rolling time over which a mailbox's mails are counted.
const CapWindow = 24 * time.Hour

// Tally counts the mails that one flow asked for, for one canonical mailbox,
// within CapWindow. A link issued anew in place of an unsent one counts once.
type Tally struct {
	Count  int
	Oldest time.Time
}

// Wait is how long until the mailbox may get another mail: zero if it may now,
// and always under a limit of zero.
func (t *Tally) Wait(limit int, now time.Time) time.Duration {
	if limit == 0 || t.Count < limit {
		return 0
	}
	return max(t.Oldest.Add(CapWindow).Sub(now), time.Second)
}

// Add counts one more mail.
func (t *Tally) Add(now time.Time) {
	if t.Count++; t.Count == 1 {
		t.Oldest = now
	}
}
