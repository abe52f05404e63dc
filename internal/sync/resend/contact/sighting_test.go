package contact

import (
	"testing"
	"time"
)

func TestASightingLeadsToACheckOrARewriteAndWithdrawsNothing(t *testing.T) {
	type sighting struct {
		seen    Sighting
		finding Finding
		next    Action
	}
	each(t, map[string]sighting{
		"listed":               {Sighting{ContactID: "id"}, InStep, Done},
		"in its topic":         {Sighting{OptedIn: inTips}, InStep, Done},
		"flagged":              {Sighting{ContactID: "id", Flagged: true}, LeftAtResend, Read},
		"out of its topic":     {Sighting{OptedIn: outOfTips}, LeftAtResend, Read},
		"deleted":              {Sighting{Gone: true}, LeftAtResend, Read},
		"in a topic it left":   {Sighting{OptedIn: map[string]bool{"news-topic": true}}, Drifted, LeaveTopics},
		"in a segment it left": {Sighting{ContactID: "id", Segment: "news-segment"}, Drifted, LeaveTopics},
	}, func(t *testing.T, c sighting) {
		p := newMember(t)
		p.leave("news")
		p.do(LeaveTopics, found)
		p.do(LeaveSegment, found)
		p.wait(time.Minute)
		expect(t, "finding", p.see(c.seen), c.finding)
		p.wantNext(c.next)
		p.wantWithdrawals()
	})
}

func TestAContactFoundDuringAnOptOutGetsItToo(t *testing.T) {
	p := newMember(t)
	p.leave("tips")
	step := p.begin(LeaveTopics)
	p.see(Sighting{ContactID: "second"})
	p.finish(step, found)
	expect(t, "contacts", p.wantNext(LeaveTopics).Refs, []string{"id", "second"})
}

func TestASightingThatMayLagBehindOurWriteIsCheckedAndNotReported(t *testing.T) {
	for after, want := range map[time.Duration]Finding{5*time.Second - instant: Unsure, 5 * time.Second: LeftAtResend} {
		p := newPerson(t)
		p.confirm("tips")
		p.do(Read, found)
		p.do(JoinTopics, found)
		p.wait(after)
		expect(t, "finding", p.see(Sighting{OptedIn: outOfTips}), want)
		p.wait(instant)
		p.wantNext(Read)
	}
}
