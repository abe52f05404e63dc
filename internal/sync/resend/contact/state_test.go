package contact

import (
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

func (p *person) reopen(stored string) { p.Subscriber = Open(p.Subscriber.Subscriber, stored, p.now) }

func TestWhatChangedWhileNoListWasSyncedIsPendingAfterwards(t *testing.T) {
	p := newMember(t)
	stored := p.Encode()
	p.reopen(stored)
	p.wantNext(Done)

	p.leave(everything)
	p.confirm("tips")
	p.reopen(stored)
	expect(t, "there is something to store", p.Changed(), false)
	p.read(found)
	for _, action := range []Action{LeaveOtherTopics, LeaveOtherSegment, LeaveOtherSegment, JoinTopics} {
		p.do(action, found)
	}
	p.wantNext(Done)
}

func TestAnImportedOptOutWaitsForAListingWheneverItsListGetsATopic(t *testing.T) {
	p := newPerson(t)
	p.Import([]consent.Claim{{List: "tips", Status: consent.Unsubscribed}}, consent.Import{Now: p.now})
	p.reopen("")
	p.wantNext(WaitForBulk)
}

func TestADamagedStateOverwritesNoOptOut(t *testing.T) {
	p := newMember(t)
	p.reopen(`{"id": `)
	p.do(Read, found)
	p.do(ReadTopics, topics(outOfTips))
	p.wantWithdrawals("tips by " + SourceOutcomeUnknown)
}

func TestTimesFromAFastClockTakeTheirCautiousValues(t *testing.T) {
	p := newPerson(t)
	p.confirm("tips")
	p.read(found)
	p.do(JoinTopics, noAnswer)
	p.wait(-24 * time.Hour)
	p.reopen(p.Encode())
	expect(t, "there is something to store", p.Changed(), true)
	expect(t, "the end of the wait", p.wantNext(Wait).Until, p.now.Add(landingTime))
	p.wait(landingTime)
	p.do(Read, found)
	p.wantNext(ReadTopics)
}

func TestAnImportedReaderIsKeptOutOnlyWhileTheTopicIsUnclear(t *testing.T) {
	for state, want := range map[ListState]bool{
		{Stage: MayHaveLeft, StageTopic: "t"}:             true,
		{Stage: MayHaveLeft, StageTopic: "t", Topic: "t"}: false,
		{Stage: HasNotLeft, StageTopic: "t"}:              false,
	} {
		s := &Subscriber{Contact: State{Lists: map[string]*ListState{"tips": &state}}}
		expect(t, "kept out", s.IsKeptOut("tips"), want)
	}
}
