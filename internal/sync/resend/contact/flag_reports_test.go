package contact

import (
	"testing"
	"time"
)

func flagClear(at time.Time) Notice { return Notice{At: at, ContactID: "id", Flagged: new(false)} }

// inEveryOrder gives a reader whose flag has just been lifted three events, which are dated by the confirmation.
func inEveryOrder(t *testing.T, events func(confirmed time.Time) [3]Notice, want ...string) {
	for _, order := range [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		p := newReturner(t)
		notices := events(p.now)
		p.wait(10 * time.Second)
		p.reachLift()
		p.do(LiftFlag, found)
		for _, i := range order {
			p.notice(notices[i])
		}
		p.wantWithdrawals(want...)
	}
}

func TestAFlagThatWasSetAnewBeforeItsLiftCountsInAnyOrderOfEvents(t *testing.T) {
	inEveryOrder(t, func(at time.Time) [3]Notice {
		return [3]Notice{flagClear(at.Add(-time.Second)), flagSet(at.Add(time.Second)), flagClear(at.Add(11 * time.Second))}
	}, " by "+SourceWebhook)
}

func TestTheEventsOfALiftWithdrawNothingInAnyOrder(t *testing.T) {
	inEveryOrder(t, func(at time.Time) [3]Notice {
		lifted := at.Add(11 * time.Second)
		return [3]Notice{flagClear(at.Add(-2 * time.Hour)), flagSet(lifted), flagClear(lifted)}
	})
}

func TestAFlagThatIsSetAfterAConfirmationCountsWhileOurOwnIsOnItsWay(t *testing.T) {
	for answeredFirst, want := range map[bool][]string{true: nil, false: {" by " + SourceWebhook}} {
		p := newMember(t)
		p.leave(everything)
		step := p.begin(SetFlag)
		if answeredFirst {
			p.finish(step, found)
		}
		p.confirm("tips")
		p.notice(flagSet(p.now.Add(time.Second)))
		p.wantWithdrawals(want...)
	}
}

func TestTheFlagOfAnUnknownContactIsNeverTheKnownOne(t *testing.T) {
	p := newReturner(t)
	p.notice(Notice{At: p.now.Add(time.Second), ContactID: "another", Flagged: new(true)})
	p.wantWithdrawals(" by " + SourceWebhook)
}

func TestAFlagReportFromAFastClockIsForgotten(t *testing.T) {
	p := newReturner(t)
	p.notice(flagClear(p.now.Add(-2 * time.Hour)))
	p.Contact.noteFlag(FlagReport{At: p.now.Add(24 * time.Hour)})
	p.Contact.noteFlag(FlagReport{At: p.now.Add(25 * time.Hour), Set: true})
	p.Subscriber = Open(p.Subscriber.Subscriber, p.Encode(), p.now)
	p.notice(flagSet(p.now.Add(time.Second)))
	p.wantWithdrawals()
}
