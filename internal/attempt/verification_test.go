package attempt

import (
	"fmt"
	"testing"
	"time"
)

func TestAKeyIsReplayedOnlyWithItsOwnRequest(t *testing.T) {
	a := queued(Verification)
	a.RequestDigest = []byte("body")
	expect(t, "the same body", a.CheckReplay([]byte("body")), nil)
	expect(t, "another body", a.CheckReplay([]byte("other")), ErrKeyReused)
}

func TestAFreshKeyFollowsThePolicyWhileAnAttemptIsPending(t *testing.T) {
	lastMoment := deadline.Add(-instant)
	for _, c := range []struct {
		policy  Policy
		at      time.Time
		pending int
		err     error
		want    ending
	}{
		{Replace, lastMoment, 1, nil, ending{Expired, Replaced, lastMoment}},
		{Replace, deadline, 0, nil, timedOut},
		{Reject, lastMoment, 1, ErrAnotherPending, stillPending},
		{Reject, deadline, 0, nil, timedOut},
		{Reject, deadline.Add(instant), 0, nil, timedOut},
		{Coexist, lastMoment, 1, nil, stillPending},
		{Coexist, deadline, 0, nil, timedOut},
	} {
		name := fmt.Sprint(c.policy, ", ", c.at.Sub(deadline), " after the deadline")
		used, open := consumed(queued(Verification)), queued(Verification)
		pending, err := c.policy.MakeRoom([]*Attempt{used, open}, c.at)
		expect(t, name, pending, c.pending)
		expect(t, name, err, c.err)
		expect(t, name, endingOf(open), c.want)
		expect(t, name, endingOf(used), ending{Consumed, "", soon})
	}
}

func TestConsumingOneOfAUsersAttemptsEndsTheOthers(t *testing.T) {
	used, other := consumed(queued(Verification)), queued(Verification)
	EndCoexisting([]*Attempt{used, other}, soon)
	expect(t, "the one consumed", endingOf(used), ending{Consumed, "", soon})
	expect(t, "the other", endingOf(other), ending{Expired, Replaced, soon})
}

func TestAnAttemptWhoseMailFailedRejectsNoFreshKey(t *testing.T) {
	unsent := queued(Verification)
	unsent.MarkGivenUp("refused", false, soon)
	_, err := Reject.MakeRoom([]*Attempt{unsent}, soon)
	expect(t, "the refusal", err, nil)
	expect(t, "the attempt", endingOf(unsent), ending{Expired, Replaced, soon})
}
