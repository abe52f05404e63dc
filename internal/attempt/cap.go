package attempt

import "time"

// CapWindow is the rolling time over which a mailbox's mails are counted.
const CapWindow = 24 * time.Hour

// requestsPerMail bounds the requests that lead to no delivered mail. Without a bound,
// anybody could have a mailbox that refuses mail tried without end.
const requestsPerMail = 4

// Tally is what one flow has done for one canonical mailbox within CapWindow.
type Tally struct {
	// Mails are those that may have arrived, or still may.
	Mails Recent
	// Requests count whatever became of their mail.
	Requests Recent
}

// Recent counts something within CapWindow.
type Recent struct {
	Count  int
	Oldest time.Time
}

// Alike counts a mailbox's stored attempts that agree in everything that the cap looks at.
type Alike struct {
	Origin    Origin
	Delivery  Delivery
	CodeTries int
	Recent
}

// Include adds stored attempts to the counts that they belong in.
func (t *Tally) Include(a Alike) {
	// The cap also bounds the guesses at a mailbox's codes, so a code that has been guessed at counts in any case.
	if a.Delivery != Failed && a.Delivery != Bounced || a.CodeTries > 0 {
		t.Mails.add(a.Recent)
	}
	if a.Origin.IsNewRequest() {
		t.Requests.add(a.Recent)
	}
}

// Wait is how long until the mailbox may get another mail: zero if it may now,
// and always under a limit of zero.
func (t *Tally) Wait(limit int, now time.Time) time.Duration {
	return max(t.Mails.wait(limit, now), t.Requests.wait(limit*requestsPerMail, now))
}

// Add counts one more request and its mail.
func (t *Tally) Add(now time.Time) {
	t.Mails.add(Recent{1, now})
	t.Requests.add(Recent{1, now})
}

func (r *Recent) wait(limit int, now time.Time) time.Duration {
	if limit == 0 || r.Count < limit {
		return 0
	}
	return max(r.Oldest.Add(CapWindow).Sub(now), time.Second)
}

func (r *Recent) add(more Recent) {
	if r.Count == 0 || more.Oldest.Before(r.Oldest) {
		r.Oldest = more.Oldest
	}
	r.Count += more.Count
}
