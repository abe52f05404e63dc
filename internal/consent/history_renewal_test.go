package consent

import (
	"slices"
	"strconv"
	"time"

	"pgregory.net/rapid"

	"github.com/assent-mail/assent/internal/attempt"
)

// renewals is the history's own account of policy versions, invitations and reminders.
type renewals struct {
	// policy is the number of each list's present version. Only the operator's changes raise it.
	policy      map[string]int
	invitations map[InvitationKey]*Invitation
	// mayRemind has the lists that were signed up for since their last reminder.
	mayRemind map[string]bool
}

func newRenewals() renewals {
	return renewals{map[string]int{}, map[InvitationKey]*Invitation{}, map[string]bool{}}
}

const remindAfter = lifetime / 2

func always(after time.Duration) func(string) time.Duration {
	return func(string) time.Duration { return after }
}

func (h *history) today(wording attempt.Wording) attempt.Wording {
	wording.PolicyVersion = strconv.Itoa(h.policy[wording.List])
	return wording
}

func (h *history) todays(lists []string) (shown []attempt.Wording) {
	for _, wording := range wordings(lists...) {
		shown = append(shown, h.today(wording))
	}
	return shown
}

func (h *history) changePolicy(t *rapid.T) {
	h.policy[rapid.SampledFrom(someLists).Draw(t, "list")]++
	h.wait(instant)
}

// mail sends a signup that has just been opened.
func (h *history) mail(signup *attempt.Attempt) {
	h.PlanReminder(signup, always(remindAfter))
	signup.MarkSent("", h.now)
	for _, list := range signup.ListKeys() {
		h.mayRemind[list] = h.mayRemind[list] || signup.Origin == attempt.FromSignup
	}
}

// withoutConsent checks that what an operator or the clock does leaves the ledger and the statuses alone.
func (h *history) withoutConsent(t *rapid.T, do func()) {
	statuses, global, lines := h.statuses(), h.Unsubscribed, h.LedgerLength
	do()
	expect(t, "the statuses", h.statuses(), statuses)
	expect(t, "the global opt-out and the ledger's length", []any{h.Unsubscribed, h.LedgerLength}, []any{global, lines})
}

func (h *history) anyInvitee(t *rapid.T) (Invitee, InvitationKey) {
	list := rapid.SampledFrom(someLists).Draw(t, "list")
	key := InvitationKey{List: list, PolicyVersion: strconv.Itoa(h.policy[list])}
	return h.invitee(list, key.PolicyVersion, h.invitations[key]), key
}

// lastAgreed is the version of a list's latest opt-in in the ledger.
func (h *history) lastAgreed(list string) (version string) {
	for _, event := range h.ledger {
		if event.Action == OptIn && event.List == list {
			version = event.PolicyVersion
		}
	}
	return version
}

func (h *history) isOutdated(key InvitationKey) bool {
	all, global := h.replay()
	return !global && all[key.List] == Confirmed && h.lastAgreed(key.List) != key.PolicyVersion
}

func (h *history) anyInvitation(t *rapid.T) {
	invitee, key := h.anyInvitee(t)
	expect(t, "somebody who was never imported is invited as pending", invitee.MayInvite(AudiencePending, h.now), false)
	isDue := h.isOutdated(key) && h.invitations[key] == nil
	if !invitee.MayInvite(AudienceOutdated, h.now) {
		isSigningUp := h.liveSignup(key.List, h.attemptByID, h.now) != nil
		expect(t, "an outdated reader is passed over", isDue && !isSigningUp, false)
		return
	}
	expect(t, "the invitation is the first to an outdated reader", isDue, true)
	h.withoutConsent(t, func() { h.invitations[key] = h.invite(h.todays([]string{key.List})[0]) })
	h.mail(h.signups[len(h.signups)-1])
}

func (h *history) removeUnanswered(t *rapid.T) {
	invitee, key := h.anyInvitee(t)
	if invitee.HasNotAnswered(h.now) {
		expect(t, "who is removed is outdated", h.isOutdated(key), true)
		expect(t, "who is removed has had their time", h.now.Before(h.invitations[key].ExpiresAt), false)
		h.optOut(t, key.List)
	}
}

func (h *history) remind(t *rapid.T) {
	for _, sub := range h.Subscriptions {
		signup := h.attemptByID(sub.OpenSignup)
		due := h.ReminderTime(signup, remindAfter, h.now)
		if sub.RemindAt.IsZero() || due.IsZero() || due.After(h.now) {
			continue
		}
		expect(t, "a reminder is the first for its signup", h.mayRemind[sub.List], true)
		request := signup.Request
		request.Origin, request.Lists = attempt.FromReminder, h.StillOpen(signup)
		for _, list := range request.ListKeys() {
			expect(t, "a reminder is about a list that was left", slices.Contains(h.leftSince[signup], list), false)
			h.mayRemind[list] = false
		}
		h.withoutConsent(t, func() { h.mail(h.open(request)) })
	}
}

func (h *history) checkVersions(t *rapid.T) {
	for _, sub := range h.Subscriptions {
		expect(t, "the policy version against the ledger", sub.PolicyVersion, h.lastAgreed(sub.List))
	}
}

// expectNewerVersions is called before a confirmation. Someone who is on a list only ever agrees to a later version.
func (h *history) expectNewerVersions(t *rapid.T, signup *attempt.Attempt) {
	for _, wording := range h.Confirmable(signup) {
		had, _ := strconv.Atoi(h.lastAgreed(wording.List))
		gets, _ := strconv.Atoi(wording.PolicyVersion)
		if h.IsConfirmed(wording.List) && (gets < had || gets == had && !signup.IsMove()) {
			t.Errorf("a reader under version %d agrees to version %d", had, gets)
		}
	}
}
