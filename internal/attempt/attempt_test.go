package attempt

import (
	"reflect"
	"testing"
	"time"

	"github.com/google/uuid"
)

const (
	lifetime = 30 * time.Minute
	instant  = time.Nanosecond
)

var (
	issuedAt  = time.Date(2026, 9, 1, 12, 0, 0, 0, time.UTC)
	soon      = issuedAt.Add(time.Minute)
	deadline  = issuedAt.Add(lifetime)
	rightCode = []byte("right")
	wrongCode = []byte("wrong")
)

func queued(flow Flow) *Attempt {
	return Issue(uuid.New(), flow, Request{}, Credentials{CodeDigest: rightCode}, Mail{}, lifetime, issuedAt)
}

func sent() *Attempt {
	a := queued(Newsletter)
	a.MarkSent("", issuedAt)
	return a
}

func consumed(a *Attempt) *Attempt {
	a.Status, a.EndedAt, a.Answer = Consumed, soon, Answer{Method: ByLink, IdempotencyKey: "first"}
	return a
}

func expired(a *Attempt, reason Reason) *Attempt {
	a.Status, a.Reason, a.EndedAt = Expired, reason, soon
	return a
}

// ending is the part of an attempt that moves once.
type ending struct {
	Status Status
	Reason Reason
	At     time.Time
}

func endingOf(a *Attempt) ending { return ending{a.Status, a.Reason, a.EndedAt} }

var (
	stillPending = ending{Status: Pending}
	timedOut     = ending{Expired, Timeout, deadline}
)

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func TestANewAttemptIsPendingForItsLifetime(t *testing.T) {
	a := queued(Newsletter)
	expect(t, "its state", endingOf(a), stillPending)
	expect(t, "its delivery", a.Mail.Delivery, Queued)
	expect(t, "its times", []time.Time{a.RequestedAt, a.CreatedAt, a.ExpiresAt}, []time.Time{issuedAt, issuedAt, deadline})

	again := a.Request
	again.Origin = FromReissue
	anew := Issue(uuid.New(), a.Flow, again, Credentials{}, Mail{}, a.Lifetime(), soon)
	expect(t, "the times of one issued anew", []time.Time{anew.RequestedAt, anew.CreatedAt, anew.ExpiresAt}, []time.Time{issuedAt, soon, soon.Add(lifetime)})
}

func TestAnAttemptExpiresOnItsDeadlineHoweverLateThatIsSeen(t *testing.T) {
	for after, want := range map[time.Duration]ending{-instant: stillPending, 0: timedOut, instant: timedOut, 1000 * time.Hour: timedOut} {
		a := sent()
		a.Age(deadline.Add(after))
		expect(t, after.String()+" after the deadline", endingOf(a), want)
	}
}

func TestTheFirstEndingStands(t *testing.T) {
	for name, c := range map[string]struct {
		attempt *Attempt
		at      time.Time
		want    ending
	}{
		"just before the deadline": {sent(), deadline.Add(-instant), ending{Expired, Cancelled, deadline.Add(-instant)}},
		"on the deadline":          {sent(), deadline, timedOut},
		"replaced before":          {expired(sent(), Replaced), deadline, ending{Expired, Replaced, soon}},
		"consumed before":          {consumed(sent()), deadline, ending{Consumed, "", soon}},
	} {
		c.attempt.End(Cancelled, c.at)
		expect(t, name, endingOf(c.attempt), c.want)
	}
}
