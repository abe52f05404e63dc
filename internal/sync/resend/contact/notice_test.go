package contact

import (
	"testing"
	"time"
)

func leftTips(at time.Time) Notice { return Notice{At: at, OptedIn: outOfTips} }

func flagSet(at time.Time) Notice { return Notice{At: at, ContactID: "id", Flagged: new(true)} }

func deleted(at time.Time) Notice { return Notice{At: at, ContactID: "id", Deleted: true} }

func TestANoticeWithdrawsOnlyWhatIsOlderThanItselfAndTheClocksSlack(t *testing.T) {
	each(t, map[string]func(time.Time) Notice{"topic": leftTips, "flag": flagSet, "deletion": deleted}, func(t *testing.T, notice func(time.Time) Notice) {
		for lead, stands := range map[time.Duration]bool{2*time.Second - instant: false, 2 * time.Second: true} {
			p := newPerson(t)
			p.Contact.ID = "id"
			p.confirm("tips")
			p.notice(notice(p.now.Add(-lead)))
			expect(t, "consent given "+lead.String()+" later stands", p.IsConfirmed("tips"), stands)
		}
	})
}

func TestALateGlobalOptOutTakesTheOlderListsAndLeadsToACheck(t *testing.T) {
	p := newMember(t)
	p.confirm("news")
	p.notice(flagSet(p.now.Add(-time.Minute)))
	p.wantWithdrawals("tips by " + SourceWebhook)
	expect(t, "the check", p.Contact.CheckAt, p.now.Add(5*time.Second))
}

func TestOurOwnOptOutExplainsOnlyAnEventFromBeforeTheNextConfirmation(t *testing.T) {
	each(t, map[string]Result{"answered": found, "unanswered": noAnswer}, func(t *testing.T, answer Result) {
		p := newMember(t)
		p.leave("tips")
		p.do(LeaveTopics, answer)
		p.wait(time.Second)
		p.confirm("tips")
		p.notice(leftTips(p.now))
		p.wantWithdrawals()
		expect(t, "the check", p.Contact.CheckAt, p.now.Add(5*time.Second))
		p.notice(leftTips(p.now.Add(instant)))
		p.wantWithdrawals("tips by " + SourceWebhook)
	})
}

func TestADeletionCountsThoughTheContactsIDIsNotStored(t *testing.T) {
	type story struct {
		made, afterErasure, counts bool
		after                      time.Duration
	}
	each(t, map[string]story{
		"before any read":              {after: time.Second, counts: true},
		"the contact was made again":   {after: time.Second, made: true, counts: true},
		"before the confirmation":      {after: -time.Second},
		"by an erasure of our own":     {after: time.Second, afterErasure: true},
		"of a duplicate, made earlier": {after: time.Hour, made: true},
	}, func(t *testing.T, c story) {
		p := newPerson(t)
		p.confirm("tips")
		notice := Notice{At: p.now.Add(c.after), ContactID: "another", Deleted: true, AfterErasure: c.afterErasure}
		if p.wait(time.Minute); c.made {
			p.do(Read, missing)
			p.do(Create, found)
		}
		p.notice(notice)
		expect(t, "withdrawn", p.Unsubscribed, c.counts)
	})
}

func TestAKnownFlagIsNoNewsUntilItsLiftHasBeenTried(t *testing.T) {
	p := newReturner(t)
	p.reachLift()
	p.notice(flagSet(p.now.Add(time.Minute)))
	p.begin(LiftFlag)
	p.notice(flagSet(p.now.Add(2 * time.Second)))
	p.wantWithdrawals()
	p.notice(flagSet(p.now.Add(2*time.Second + instant)))
	p.wantWithdrawals(" by " + SourceWebhook)
}

func TestANoticeGrantsNoConsent(t *testing.T) {
	each(t, map[string]Notice{"topic joined": {OptedIn: inTips}, "flag cleared": {Flagged: new(false)}}, func(t *testing.T, notice Notice) {
		p := newMember(t)
		p.leave(everything)
		notice.At = p.now.Add(time.Hour)
		p.notice(notice)
		expect(t, "confirmed", p.IsConfirmed("tips"), false)
		expect(t, "the check", p.Contact.CheckAt, p.now.Add(5*time.Second))
	})
}

func TestTheFlagThatASecondContactKeepsIsNoNewsWhenWeWriteToIt(t *testing.T) {
	p := newMember(t)
	p.see(Snapshot{ContactID: "second"})
	p.leave(everything)
	p.do(SetFlag, found)
	p.do(LeaveTopics, found)
	p.wait(time.Hour)
	p.confirm("tips")
	p.reachLift()
	p.do(LiftFlag, found)
	p.wait(time.Hour)
	p.leave("news")
	p.do(LeaveTopics, found)
	p.notice(Notice{At: p.now, ContactID: "second", Flagged: new(true)})
	p.wantWithdrawals()
}

func TestAKnownFlagIsNoNewsAfterTheReaderHasClearedIt(t *testing.T) {
	p := newReturner(t)
	p.wait(time.Minute)
	p.do(Read, found)
	p.notice(flagSet(p.now))
	p.wantWithdrawals()
	p.notice(flagSet(p.now.Add(instant)))
	p.wantWithdrawals(" by " + SourceWebhook)
}

func TestTheTopicsLeftAheadOfALiftSendWebhooksToo(t *testing.T) {
	p := newReturner(t)
	p.leave("news")
	p.do(LeaveTopics, found)
	p.do(LeaveSegment, found)
	p.wait(time.Hour)
	p.read(flagged)
	p.do(LeaveOtherTopics, found)
	p.confirm("news")
	p.notice(Notice{At: p.now, OptedIn: map[string]bool{"news-topic": false, "tips-topic": false}})
	p.wantWithdrawals("tips by " + SourceWebhook)
}

func TestNewsOfAKnownFlagLeadsToACheckThatDoesNotHoldUpTheLift(t *testing.T) {
	p := newReturner(t)
	p.reachLift()
	p.notice(flagSet(p.now))
	p.now = p.now.Add(5 * time.Second)
	p.do(LiftFlag, found)
	p.wait(5 * time.Second)
	p.wantNext(Read)
}

func TestAFlagThatTheReaderClearedAndSetAgainIsNotLifted(t *testing.T) {
	for age, want := range map[time.Duration][]string{time.Minute: {" by " + SourceRead}, 2 * time.Hour: nil} {
		p := newReturner(t) // We set the flag an hour ago.
		early := p.begin(Read)
		p.notice(Notice{At: p.now.Add(-age), ContactID: "id", Flagged: new(false)})
		p.finish(early, flagged)
		p.wantWithdrawals()
		p.wait(5 * time.Second)
		p.do(Read, flagged)
		p.wantWithdrawals(want...)
	}
}
