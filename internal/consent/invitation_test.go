package consent

import (
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
)

func (r *reader) attemptByID(id uuid.UUID) *attempt.Attempt {
	for _, signup := range r.signups {
		if signup.ID == id {
			return signup
		}
	}
	return nil
}

func (r *reader) invitee(list, policy string, earlier *Invitation) Invitee {
	return Invitee{Subscriber: r.Subscriber, List: list, PolicyVersion: policy, Earlier: earlier, AttemptByID: r.attemptByID}
}

// invite mails an invitation, and returns its record.
func (r *reader) invite(wording attempt.Wording) *Invitation {
	a := r.open(attempt.Request{
		Origin: attempt.FromInvitation, Address: r.Address, RequestedAt: r.now, Lists: []attempt.Wording{wording},
	})
	return &Invitation{AttemptID: a.ID, ExpiresAt: a.ExpiresAt, Delivery: attempt.Sent}
}

func (r *reader) importAs(status Status, list string) {
	imported := r.Import([]Claim{{List: list, Status: status}}, Import{FirstRun: r.now, Now: r.now})
	r.ledger = append(r.ledger, imported.Events...)
}

func TestAnInvitationOutweighsNoOptOutThatIsReportedLate(t *testing.T) {
	r := newReader()
	r.importAs(Pending, "a")
	leftAt := r.now
	r.wait(time.Hour)
	r.invite(wordings("a")[0])
	expect(t, "the lists to leave", r.ListsOlderThan(leftAt), []string{everything})
	expect(t, "the cooldown", r.CooldownLeft(wordings("a"), time.Minute, r.now), 0)
}

func TestOnlyAReaderWhoHadTheInvitationAndItsWeekCountsAsSilent(t *testing.T) {
	for name, c := range map[string]struct {
		change       func(*reader, *Invitation)
		silent, anew bool
	}{
		"let it pass":    {func(*reader, *Invitation) {}, true, false},
		"still has time": {func(r *reader, _ *Invitation) { r.wait(-instant) }, false, false},
		"lost the link early": {func(r *reader, _ *Invitation) {
			r.wait(-instant)
			r.signups[0].End(attempt.Replaced, r.now)
		}, false, false},
		"has agreed to another version since": {func(r *reader, _ *Invitation) {
			r.press(r.open(attempt.Request{Address: r.Address, Lists: []attempt.Wording{{List: "a", PolicyVersion: "2"}}}))
		}, false, false},
		"was never mailed":  {func(_ *reader, i *Invitation) { i.Delivery = attempt.Failed }, false, true},
		"may not have it":   {func(_ *reader, i *Invitation) { i.Delivery = attempt.Unknown }, false, false},
		"was refused":       {func(_ *reader, i *Invitation) { i.Delivery, i.Problem = attempt.Failed, Bounce }, false, false},
		"is signing up now": {func(r *reader, _ *Invitation) { r.signUp("a") }, false, false},
		"is suppressed":     {func(r *reader, _ *Invitation) { r.Suppress(Bounce, r.now) }, false, false},
	} {
		r := newReader()
		r.importAs(Confirmed, "a")
		invitation := r.invite(wordings("a")[0])
		r.wait(lifetime)
		r.signups[0].MarkSent("", r.now)
		c.change(r, invitation)
		invitee := r.invitee("a", "policy 1", invitation)
		expect(t, name+": silent", invitee.HasNotAnswered(r.now), c.silent)
		expect(t, name+": invited anew", invitee.MayInvite(AudienceOutdated, r.now), c.anew)
	}
}

func TestALinkToAnOlderVersionIsSupersededByALaterConfirmation(t *testing.T) {
	r := newReader()
	older := r.signUp("a")
	r.wait(time.Minute)
	r.press(r.open(attempt.Request{Address: r.Address, Lists: []attempt.Wording{{List: "a", PolicyVersion: "2"}}}))
	expect(t, "the older link", r.LinkStatusOf(older, r.now), LinkSuperseded)
}

func TestANewLinkPlansNoSecondReminder(t *testing.T) {
	r := newReader()
	for _, origin := range []attempt.Origin{attempt.FromSignup, attempt.FromReminder, attempt.FromResend} {
		r.PlanReminder(r.open(attempt.Request{Origin: origin, Address: r.Address, Lists: wordings("a")}), always(time.Hour))
		expect(t, "a reminder is planned after "+string(origin), !r.Subscription("a").RemindAt.IsZero(), origin == attempt.FromSignup)
	}
}

func TestAReminderCountsFromWhenTheMailWent(t *testing.T) {
	r := newReader()
	signup := r.signUp("a")
	r.wait(2 * time.Hour)
	expect(t, "while the mail waits", r.ReminderTime(signup, time.Hour, r.now), r.now.Add(reminderRecheck))
	signup.MarkSent("", r.now)
	expect(t, "once it has gone", r.ReminderTime(signup, time.Hour, r.now), r.now.Add(time.Hour))
	expect(t, "long afterwards", r.ReminderTime(signup, time.Hour, r.now.Add(2*latestReminder)), time.Time{})
}
