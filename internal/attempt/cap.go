package attempt

import "time"

// CapWindow is the rolling time over which a mailbox's mails are counted.
const CapWindow = 24 * time.Hour

// requestsPerMail bounds the requests that lead to no delivered mail. Without a bound,
// anybody could have a mailbox that refuses mail tried without end.
const requestsPerMail = 4

// Tally is what one flow has done for one canonical mailbox within CapWindow.
type Tally struct {
	// Mails are those that may have arrived, or still may. One that failed or bounced is
	// not among them, unless somebody has guessed at its code.
	Mails Recent
	// Requests count whatever became of their mail. A link issued anew in place of an unsent one is not a request.
	Requests Recent
}

// Recent counts something within CapWindow.
type Recent struct {
	Count  int
	Oldest time.Time
}

// Wait is how long until the mailbox may get another mail: zero if it may now,
// and always under a limit of zero.
func (t *Tally) Wait(limit int, now time.Time) time.Duration {
	return max(t.Mails.wait(limit, now), t.Requests.wait(limit*requestsPerMail, now))
}

// Add counts one more request and its mail.
func (t *Tally) Add(now time.Time) {
	t.Mails.add(now)
	t.Requests.add(now)
}

func (r *Recent) wait(limit int, now time.Time) time.Duration {
	if limit == 0 || r.Count < limit {
		return 0
	}
	return max(r.Oldest.Add(CapWindow).Sub(now), time.Second)
}

func (r *Recent) add(now time.Time) {
	if r.Count == 0 {
		r.Oldest = now
	}
	r.Count++
}
