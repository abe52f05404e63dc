package contact

import (
	"reflect"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
)

const (
	instant = time.Nanosecond
	// everything is the list of a global opt-out.
	everything = ""
)

var targets = Targets{
	{List: "news", Topic: "news-topic", Segment: "news-segment"},
	{List: "tips", Topic: "tips-topic"},
	{List: "offers", Segment: "offers-segment"},
}

// What Resend can answer.
var (
	found    = Result{Found: true, ContactID: "id"}
	flagged  = Result{Found: true, ContactID: "id", Flagged: true}
	missing  = Result{}
	refusal  = Result{Failed: true}
	noAnswer = Result{Failed: true, OutcomeUnknown: true}
)

func topics(optedIn map[string]bool) Result { return Result{Found: true, OptedIn: optedIn} }

// person joins the rules as a sync job does, for one subscriber.
type person struct {
	*testing.T
	*Subscriber
	now time.Time
	run Run
}

func newPerson(t *testing.T) *person {
	return &person{
		T: t, now: time.Date(2026, 9, 1, 12, 0, 0, 0, time.UTC),
		Subscriber: Open(&consent.Subscriber{Address: address.Address{Typed: "ana@example.org", Key: "ana@example.org"}}, "", time.Time{}),
	}
}

// newMember has long been in the tips.
func newMember(t *testing.T) *person {
	p := newPerson(t)
	p.confirm("tips")
	p.read(found)
	p.do(JoinTopics, found)
	p.wait(time.Hour)
	return p
}

// newReturner has left everything long ago, and has just confirmed the tips.
func newReturner(t *testing.T) *person {
	p := newMember(t)
	p.leave(everything)
	p.do(SetFlag, found)
	p.do(LeaveTopics, found)
	p.wait(time.Hour)
	p.confirm("tips")
	return p
}

// reachLift takes a returner through all that comes before the lift.
func (p *person) reachLift() {
	p.Helper()
	p.read(flagged)
	for _, action := range []Action{LeaveOtherTopics, LeaveOtherSegment, LeaveOtherSegment, JoinTopics} {
		p.do(action, found)
	}
}

// wait ends the run, as any wait does.
func (p *person) wait(d time.Duration) { p.now, p.run = p.now.Add(d), Run{} }

func (p *person) confirm(list string) {
	p.Confirm(&attempt.Attempt{Request: attempt.Request{Address: p.Address, Lists: []attempt.Wording{{List: list}}}}, p.now)
	p.followLedger()
}

func (p *person) leave(list string) {
	p.OptOut(list, "api", p.now)
	p.followLedger()
}

func (p *person) notice(notice Notice) { targets.HandleNotice(p.Subscriber, notice, p.now) }

func (p *person) see(seen Snapshot) Finding {
	return targets.Compare(p.Subscriber, seen, p.now)
}

func (p *person) wantNext(want Action) Step {
	p.Helper()
	targets.Refresh(p.Subscriber, &p.run, p.now)
	before := p.Clone()
	step := targets.Next(p.Subscriber, p.run, p.now)
	expect(p.T, "the subscriber after planning", p.Clone(), before)
	if step.Action != want {
		p.Fatalf("the next step is %+v, want action %d", step, want)
	}
	return step
}

func (p *person) begin(want Action) *Step {
	p.Helper()
	step := p.wantNext(want)
	targets.Begin(p.Subscriber, &step, p.now)
	return &step
}

func (p *person) finish(step *Step, result Result) {
	targets.Finish(p.Subscriber, &p.run, step, result, p.now)
	if result.Failed {
		p.run = Run{}
	}
}

func (p *person) do(want Action, result Result) *Step {
	p.Helper()
	step := p.begin(want)
	p.finish(step, result)
	return step
}

// read takes the reads that come before an opt-in. The contact has no topics.
func (p *person) read(contact Result) {
	p.Helper()
	p.do(Read, contact)
	if targets.Next(p.Subscriber, p.run, p.now).Action == ReadTopics {
		p.do(ReadTopics, topics(nil))
	}
}

func (p *person) wantWithdrawals(want ...string) {
	p.Helper()
	var got []string
	for _, event := range p.Events {
		got = append(got, event.List+" by "+event.Source)
	}
	expect(p.T, "withdrawals", got, want)
}

func expect[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func each[Case any](t *testing.T, cases map[string]Case, test func(*testing.T, Case)) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { test(t, c) })
	}
}
