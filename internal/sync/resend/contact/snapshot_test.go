package contact

import (
	"testing"
	"time"
)

func TestASnapshotLeadsToACheckOrARewriteAndWithdrawsNothing(t *testing.T) {
	type snapshot struct {
		seen    Snapshot
		finding Finding
		next    Action
	}
	each(t, map[string]snapshot{
		"listed":               {Snapshot{ContactID: "id"}, InStep, Done},
		"in its topic":         {Snapshot{OptedIn: inTips}, InStep, Done},
		"flagged":              {Snapshot{ContactID: "id", Flagged: true}, LeftAtResend, Read},
		"out of its topic":     {Snapshot{OptedIn: outOfTips}, LeftAtResend, Read},
		"deleted":              {Snapshot{Gone: true}, LeftAtResend, Read},
		"in a topic it left":   {Snapshot{OptedIn: map[string]bool{"news-topic": true}}, Drifted, LeaveTopics},
		"in a segment it left": {Snapshot{ContactID: "id", Segment: "news-segment"}, Drifted, LeaveTopics},
	}, func(t *testing.T, c snapshot) {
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
	p.see(Snapshot{ContactID: "second"})
	p.finish(step, found)
	expect(t, "contacts", p.wantNext(LeaveTopics).Refs, []string{"id", "second"})
}

func TestASnapshotThatMayLagBehindOurWriteIsCheckedAndNotReported(t *testing.T) {
	for after, want := range map[time.Duration]Finding{5*time.Second - instant: Unsure, 5 * time.Second: LeftAtResend} {
		p := newPerson(t)
		p.confirm("tips")
		p.read(found)
		p.do(JoinTopics, found)
		p.wait(after)
		expect(t, "finding", p.see(Snapshot{OptedIn: outOfTips}), want)
		p.wait(instant)
		p.wantNext(Read)
	}
}
