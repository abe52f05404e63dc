package contact

import (
	"testing"
	"time"
)

func TestAnOptInIsAReadAndTwoWrites(t *testing.T) {
	type optIn struct {
		read   Result
		second Action
	}
	each(t, map[string]optIn{
		"a contact is created after a 404": {missing, Create},
		"and never otherwise":              {found, JoinSegment},
	}, func(t *testing.T, c optIn) {
		p := newPerson(t)
		p.confirm("news")
		p.do(Read, refusal)
		p.read(c.read)
		expect(t, "segments", p.do(c.second, found).Segments, []string{"news-segment"})
		expect(t, "topics", p.do(JoinTopics, found).Topics, []string{"news-topic"})
		p.wantNext(Done)
	})
}

func TestBothLikelySpellingsAreReadBeforeACreate(t *testing.T) {
	p := newPerson(t)
	p.Address.Typed = "Ana@example.org"
	p.confirm("tips")
	expect(t, "first", p.do(Read, missing).Refs, []string{"Ana@example.org"})
	expect(t, "second", p.do(Read, missing).Refs, []string{"ana@example.org"})
	p.wantNext(Create)
}

func TestAnOldReadStandsBehindNoOptIn(t *testing.T) {
	for age, want := range map[time.Duration]Action{30 * time.Second: Create, 30*time.Second + instant: Read} {
		p := newPerson(t)
		p.confirm("tips")
		p.do(Read, missing)
		p.now = p.now.Add(age)
		p.wantNext(want)
	}
}

func TestARunStartsOverWhenTheLedgerMoves(t *testing.T) {
	t.Run("after a read", func(t *testing.T) {
		p := newPerson(t)
		p.confirm("tips")
		p.do(Read, found)
		p.confirm("news")
		p.wantNext(Read)
	})
	t.Run("during a read", func(t *testing.T) {
		p := newMember(t)
		p.confirm("news")
		step := p.begin(Read)
		p.leave(everything)
		p.confirm("news")
		p.finish(step, flagged)
		p.wantWithdrawals()
		p.wantNext(LeaveTopics)
	})
	t.Run("during an opt-in", func(t *testing.T) {
		p := newPerson(t)
		p.confirm("tips")
		p.read(found)
		step := p.begin(JoinTopics)
		p.leave("tips")
		p.finish(step, found)
		p.wantNext(LeaveTopics)
	})
	t.Run("during an opt-out", func(t *testing.T) {
		p := newMember(t)
		p.leave("tips")
		step := p.begin(LeaveTopics)
		p.confirm("tips")
		p.finish(step, found)
		p.wait(time.Minute)
		p.read(found)
		p.wantNext(JoinTopics)
	})
}

func TestOptOutsGoFirstWithoutAReadOrAWaitUntilTheyAreTaken(t *testing.T) {
	p := newPerson(t)
	p.confirm("news")
	p.read(found)
	p.do(JoinSegment, noAnswer)
	p.leave(everything)
	for _, action := range []Action{SetFlag, LeaveTopics, LeaveSegment} {
		for _, result := range []Result{refusal, noAnswer, found} {
			p.do(action, result)
		}
	}
	p.wantNext(Wait)
}

func TestAnOptOutIsRepeatedOnceAnEarlierWriteCanNoLongerLand(t *testing.T) {
	for after, want := range map[time.Duration]Action{35*time.Second - instant: LeaveTopics, 35 * time.Second: Done} {
		p := newPerson(t)
		p.confirm("tips")
		p.read(found)
		p.do(JoinTopics, noAnswer)
		p.wait(after)
		p.leave("tips")
		p.do(LeaveTopics, found)
		p.wait(instant)
		p.wantNext(want)
	}
}

func TestReadsAndOptInsWaitAfterAWrite(t *testing.T) {
	type wait struct {
		// answer is nil if the process dies first.
		answer *Result
		lasts  time.Duration
	}
	each(t, map[string]wait{
		"taken": {&found, 5 * time.Second}, "refused": {&refusal, 5 * time.Second},
		"unanswered": {&noAnswer, 35 * time.Second}, "cut short by a crash": {nil, 35 * time.Second},
	}, func(t *testing.T, c wait) {
		p := newPerson(t)
		p.confirm("news")
		p.read(found)
		if step := p.begin(JoinSegment); c.answer != nil {
			p.finish(step, *c.answer)
		}
		p.wait(c.lasts - instant)
		expect(t, "the end of the wait", p.wantNext(Wait).Until, p.now.Add(instant))
		p.wait(instant)
		p.wantNext(Read)
	})
}

func TestALiftFirstLeavesAllThatIsNotConfirmed(t *testing.T) {
	p := newReturner(t)
	p.read(flagged)
	expect(t, "topics kept", p.do(LeaveOtherTopics, found).Topics, []string{"tips-topic"})
	expect(t, "first segment left", p.do(LeaveOtherSegment, found).Segments, []string{"news-segment"})
	expect(t, "second segment left", p.do(LeaveOtherSegment, found).Segments, []string{"offers-segment"})
	p.do(JoinTopics, found)
	p.do(LiftFlag, found)
	p.wantNext(Done)
	p.wantWithdrawals()
}

func TestAnUnansweredLiftIsNeverRepeated(t *testing.T) {
	type lift struct {
		answer, read Result
		next         Action
		withdrawals  []string
	}
	each(t, map[string]lift{
		"it landed":             {noAnswer, found, ReadTopics, nil},
		"the flag is still set": {noAnswer, flagged, LeaveTopics, []string{" by " + SourceRead}},
		"a refusal is no try":   {refusal, flagged, LeaveOtherTopics, nil},
	}, func(t *testing.T, c lift) {
		p := newReturner(t)
		p.reachLift()
		p.do(LiftFlag, c.answer)
		p.wait(35 * time.Second)
		p.do(Read, c.read)
		p.wantNext(c.next)
		p.wantWithdrawals(c.withdrawals...)
	})
}

func TestAnOptInThatWouldChangeNothingIsNotWritten(t *testing.T) {
	for in, want := range map[bool]Action{true: Done, false: JoinTopics} {
		p := newPerson(t)
		p.confirm("tips")
		p.do(Read, found)
		p.do(ReadTopics, topics(map[string]bool{"tips-topic": in}))
		expect(t, "it may overwrite", p.wantNext(want).MayOverwrite, !in)
		p.wantWithdrawals()
	}
}

func TestAFlagThatAConfirmationHasOvertakenIsNeitherSetNorCleared(t *testing.T) {
	overtake := func(t *testing.T) *person {
		p := newMember(t)
		p.leave(everything)
		p.do(SetFlag, noAnswer)
		p.confirm("tips")
		p.wait(time.Minute)
		return p
	}
	t.Run("the contact leaves all else", func(t *testing.T) {
		p := overtake(t)
		p.do(Read, found)
		p.do(ReadTopics, topics(inTips))
		p.do(LeaveOtherTopics, noAnswer)
		p.wait(time.Minute)
		p.do(Read, found)
		for _, action := range []Action{LeaveOtherTopics, LeaveOtherSegment, LeaveOtherSegment} {
			p.do(action, found)
		}
		p.wantNext(Done)
	})
	t.Run("a flag that is set may be the reader's", func(t *testing.T) {
		p := overtake(t)
		p.do(Read, flagged)
		p.wantWithdrawals(" by " + SourceRead)
	})
	t.Run("a flag that Resend has taken is ours, though a listing found the contact meanwhile", func(t *testing.T) {
		p := newPerson(t)
		p.leave(everything)
		step := p.begin(SetFlag)
		p.confirm("tips")
		p.Contact.ID = "id"
		p.finish(step, found)
		p.do(SetFlag, found)
		p.wait(time.Minute)
		p.do(Read, flagged)
		p.wantWithdrawals()
	})
	t.Run("so is one that it took before the request for another spelling failed", func(t *testing.T) {
		p := newPerson(t)
		p.leave(everything)
		p.do(SetFlag, Result{Found: true, Failed: true, OutcomeUnknown: true})
		p.confirm("tips")
		p.wait(time.Minute)
		p.do(SetFlag, found)
		p.wait(time.Minute)
		p.do(Read, flagged)
		p.wantWithdrawals()
	})
	t.Run("there is no contact", func(t *testing.T) {
		p := newPerson(t)
		p.leave(everything)
		p.confirm("tips")
		p.do(Read, missing)
		p.do(Create, found)
		expect(t, "it may overwrite", p.do(JoinTopics, found).MayOverwrite, false)
		p.wantNext(Done)
	})
}
