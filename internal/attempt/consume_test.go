package attempt

import (
	"testing"
	"time"
)

func TestAnAttemptIsConsumedOnceAndOnlyInTime(t *testing.T) {
	answer, lastMoment := Answer{ByCode, "192.0.2.1", "second"}, deadline.Add(-instant)
	for name, c := range map[string]struct {
		attempt *Attempt
		at      time.Time
		err     error
		want    ending
	}{
		"just before the deadline":    {sent(), lastMoment, nil, ending{Consumed, "", lastMoment}},
		"on the deadline":             {sent(), deadline, ErrExpired, timedOut},
		"just after the deadline":     {sent(), deadline.Add(instant), ErrExpired, timedOut},
		"replaced":                    {expired(sent(), Replaced), lastMoment, ErrExpired, ending{Expired, Replaced, soon}},
		"cancelled":                   {expired(sent(), Cancelled), lastMoment, ErrExpired, ending{Expired, Cancelled, soon}},
		"again":                       {consumed(sent()), lastMoment, ErrAlreadyConsumed, ending{Consumed, "", soon}},
		"again, after the deadline":   {consumed(sent()), deadline, ErrAlreadyConsumed, ending{Consumed, "", soon}},
		"before the send was written": {queued(Verification), soon, nil, ending{Consumed, "", soon}},
	} {
		expect(t, name, c.attempt.Consume(answer, c.at), c.err)
		expect(t, name, endingOf(c.attempt), c.want)
		expect(t, name+": the answer was kept", c.attempt.Answer == answer, c.err == nil)
	}
}

func TestOnlyTheKeyThatConsumedAnAttemptIsARetry(t *testing.T) {
	keyless := consumed(sent())
	keyless.Answer.IdempotencyKey = ""
	expect(t, "the same key", consumed(sent()).WasConsumedWith("first"), true)
	expect(t, "another key", consumed(sent()).WasConsumedWith("second"), false)
	expect(t, "no key, twice", keyless.WasConsumedWith(""), false)
	expect(t, "not consumed", sent().WasConsumedWith("first"), false)
}

func TestACodeWorksFromItsSendingToItsDeadline(t *testing.T) {
	for name, c := range map[string]struct {
		attempt   *Attempt
		code      []byte
		beingSent bool
		at        time.Time
		err       error
		counted   int
	}{
		"right, while the mail waits":     {queued(Newsletter), rightCode, false, soon, ErrWrongCode, 0},
		"wrong, while the mail waits":     {queued(Newsletter), wrongCode, false, soon, ErrWrongCode, 0},
		"right, while it is being sent":   {queued(Newsletter), rightCode, true, soon, nil, 0},
		"wrong, while it is being sent":   {queued(Newsletter), wrongCode, true, soon, ErrWrongCode, 1},
		"wrong":                           {sent(), wrongCode, false, soon, ErrWrongCode, 1},
		"empty":                           {sent(), nil, false, soon, ErrWrongCode, 1},
		"right, just before the deadline": {sent(), rightCode, false, deadline.Add(-instant), nil, 0},
		"right, on the deadline":          {sent(), rightCode, false, deadline, ErrExpired, 0},
		"right, just after the deadline":  {sent(), rightCode, false, deadline.Add(instant), ErrExpired, 0},
		"right, but replaced":             {expired(sent(), Replaced), rightCode, false, soon, ErrExpired, 0},
	} {
		expect(t, name, c.attempt.TryCode(c.code, c.beingSent, c.at), c.err)
		expect(t, name+": tries", c.attempt.CodeTries, c.counted)
	}
}

func TestFiveWrongCodesEndTheCodeButNotTheLink(t *testing.T) {
	for wrong, want := range map[int]error{4: nil, 5: ErrTooManyTries, 6: ErrTooManyTries} {
		a := sent()
		for range wrong {
			_ = a.TryCode(wrongCode, false, soon)
		}
		expect(t, "tries counted", a.CodeTries, min(wrong, 5))
		expect(t, "the right code", a.TryCode(rightCode, false, soon), want)
		expect(t, "the link", a.Consume(Answer{Method: ByLink}, soon), nil)
	}
}

func TestACodeCountsAgainstAnAddressesAttemptsOnlyIfItBelongsToNone(t *testing.T) {
	first, second := sent(), sent()
	match := func(forFirst, forSecond []byte) *Attempt {
		return MatchCode([]CodeTry{{Attempt: first, Digest: forFirst}, {Attempt: second, Digest: forSecond}}, soon)
	}
	expect(t, "the second's code finds it", match(wrongCode, rightCode) == second, true)
	expect(t, "tries after a match", []int{first.CodeTries, second.CodeTries}, []int{0, 0})

	for range MaxCodeTries {
		expect(t, "a stray code", match(wrongCode, wrongCode), nil)
	}
	expect(t, "tries after stray codes", []int{first.CodeTries, second.CodeTries}, []int{MaxCodeTries, MaxCodeTries})
	expect(t, "a right code after too many", match(rightCode, wrongCode), nil)
}

func withMode(a *Attempt, mode Mode) *Attempt {
	a.Mode = mode
	return a
}

func TestALinkNeedsItsCodeOnlyInSomeModes(t *testing.T) {
	right, wrong := &CodeTry{Digest: rightCode}, &CodeTry{Digest: wrongCode}
	for name, c := range map[string]struct {
		attempt *Attempt
		code    *CodeTry
		at      time.Time
		err     error
		counted int
	}{
		"a plain link":                   {withMode(sent(), LinkOrCode), nil, soon, nil, 0},
		"no code":                        {withMode(sent(), LinkAndCode), nil, soon, ErrCodeRequired, 0},
		"no code, at the last moment":    {withMode(sent(), LinkAndCode), nil, deadline.Add(-instant), ErrCodeRequired, 0},
		"a token that was never mailed":  {withMode(sent(), CodeOnly), nil, soon, ErrCodeRequired, 0},
		"the wrong code":                 {withMode(sent(), LinkAndCode), wrong, soon, ErrWrongCode, 1},
		"the right code":                 {withMode(sent(), LinkAndCode), right, soon, nil, 0},
		"ended, which Consume will tell": {withMode(sent(), LinkAndCode), wrong, deadline, nil, 0},
	} {
		expect(t, name, c.attempt.TryLink(c.code, c.at), c.err)
		expect(t, name+": tries", c.attempt.CodeTries, c.counted)
	}
}

func TestGuessesByAddressLeaveTriesForACodeThatIsNeeded(t *testing.T) {
	a := withMode(sent(), LinkAndCode)
	for range MaxCodeTries {
		MatchCode([]CodeTry{{Attempt: a, Digest: wrongCode}}, soon)
	}
	expect(t, "tries spent", a.CodeTries, anonymousTries)
	expect(t, "a further guess that is right", MatchCode([]CodeTry{{Attempt: a, Digest: rightCode}}, soon), nil)
	expect(t, "the link's holder", a.TryLink(&CodeTry{Digest: rightCode}, soon), nil)
}
