package contact

import (
	"testing"
	"time"
)

var (
	inTips    = map[string]bool{"tips-topic": true}
	outOfTips = map[string]bool{"tips-topic": false}
)

// check has the contact read, as after a webhook.
func (p *person) check() { p.Contact.CheckAt = p.now }

func TestATopicThatReadsOptOutCountsOnlyOnceTheOptInIsDone(t *testing.T) {
	p := newMember(t)
	p.confirm("news")
	p.check()
	p.do(Read, found)
	p.do(ReadTopics, topics(map[string]bool{"tips-topic": false, "news-topic": false}))
	p.wantWithdrawals("tips by " + SourceRead)
}

func TestAnUnansweredOptInIsRepeatedOnlyForTwoMinutes(t *testing.T) {
	type try struct {
		answer      Result
		after       time.Duration
		topics      map[string]bool
		next        Action
		withdrawals []string
	}
	const limit = 120 * time.Second
	each(t, map[string]try{
		"at the limit":         {noAnswer, limit, outOfTips, JoinTopics, nil},
		"later, and out":       {noAnswer, limit + instant, outOfTips, LeaveTopics, []string{"tips by " + SourceOutcomeUnknown}},
		"later, and in":        {noAnswer, limit + instant, inTips, Done, nil},
		"later, and never set": {noAnswer, limit + instant, map[string]bool{}, JoinTopics, nil},
		"a refusal is no try":  {refusal, time.Hour, outOfTips, JoinTopics, nil},
	}, func(t *testing.T, c try) {
		p := newPerson(t)
		p.confirm("tips")
		// The time runs from the first try.
		for _, pause := range []time.Duration{time.Minute, c.after - time.Minute} {
			p.do(Read, found)
			p.do(ReadTopics, topics(outOfTips))
			p.do(JoinTopics, c.answer)
			p.wait(pause)
		}
		p.do(Read, found)
		p.do(ReadTopics, topics(c.topics))
		p.wantNext(c.next)
		p.wantWithdrawals(c.withdrawals...)
	})
}

func TestAnUnknownFlagBeatsAConfirmationOnce(t *testing.T) {
	p := newPerson(t)
	p.confirm("tips")
	p.do(Read, flagged)
	p.wantWithdrawals(" by " + SourceRead)
	p.do(LeaveTopics, found)
	p.wantNext(Done)

	p.wait(time.Minute)
	p.confirm("tips")
	p.reachLift()
	p.do(LiftFlag, found)
	p.wantWithdrawals(" by " + SourceRead)
}

func TestACheckRewritesOptOutsAndMakesNoOptInPending(t *testing.T) {
	type check struct {
		left   []string
		topics map[string]bool
		next   Action
	}
	each(t, map[string]check{
		"in step":                   {nil, inTips, Done},
		"a topic that is not there": {nil, nil, Done},
		"left, and out":             {[]string{"tips"}, outOfTips, Done},
		"left, and in again":        {[]string{"tips"}, inTips, LeaveTopics},
	}, func(t *testing.T, c check) {
		p := newMember(t)
		for _, list := range c.left {
			p.leave(list)
			p.do(LeaveTopics, found)
			p.wait(time.Minute)
		}
		p.check()
		p.do(Read, found)
		p.do(ReadTopics, topics(c.topics))
		p.wantNext(c.next)
		p.wantWithdrawals()
	})
}

func TestACheckSetsAFlagThatWasClearedAtResend(t *testing.T) {
	p := newPerson(t)
	p.leave(everything)
	p.do(SetFlag, found)
	p.wait(time.Minute)
	p.check()
	p.do(Read, found)
	p.wantNext(SetFlag)
}

func TestADeletedContactIsNotMadeAgainOnceItMayHaveHadAList(t *testing.T) {
	type deletion struct {
		optIn       Result
		withdrawals []string
	}
	each(t, map[string]deletion{
		"the opt-in was taken":     {found, []string{" by " + SourceDeleted}},
		"the opt-in is unanswered": {noAnswer, []string{" by " + SourceDeleted}},
		"the opt-in was refused":   {refusal, nil},
	}, func(t *testing.T, c deletion) {
		p := newPerson(t)
		p.confirm("tips")
		p.read(found)
		p.do(JoinTopics, c.optIn)
		p.wait(time.Hour)
		p.check()
		p.do(Read, missing)
		p.wantWithdrawals(c.withdrawals...)
	})
}

func TestAReadThatLeftBeforeACheckWasDueIsNotThatCheck(t *testing.T) {
	p := newPerson(t)
	p.confirm("tips")
	step := p.begin(Read)
	p.now = p.now.Add(instant)
	p.check()
	p.finish(step, found)
	p.do(ReadTopics, topics(nil))
	p.wantNext(Read)
}
