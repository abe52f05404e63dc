package consent

import (
	"flag"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/assent-mail/assent/internal/attempt"
)

var someLists = []string{"a", "b", "c"}

// history plays any sequence of commands, and keeps its own account beside the rules'.
type history struct {
	*reader
	// firstKnown is the length of the ledger when a list was first named.
	firstKnown map[string]int
	// leftSince has, for each signup, those of its lists that were left after it.
	leftSince map[*attempt.Attempt][]string
	renewals
	// old is another address of the same person.
	old *reader
}

func (h *history) know(list string) {
	if _, known := h.firstKnown[list]; !known {
		h.firstKnown[list] = len(h.ledger)
	}
}

func (h *history) ask(t *rapid.T, origin attempt.Origin, asked []attempt.Wording) {
	due, skip := h.Due(h.InTodaysPolicy(asked, h.today), 0, h.now)
	for _, list := range attempt.KeysOf(asked) {
		if h.isOutdated(InvitationKey{List: list, PolicyVersion: h.todays([]string{list})[0].PolicyVersion}) {
			expect(t, "an outdated reader can agree again", slices.Contains(attempt.KeysOf(due), list), true)
		}
	}
	if skip != "" {
		return
	}
	want, global, lines := h.statuses(), h.Unsubscribed, h.LedgerLength
	for _, wording := range due {
		if h.know(wording.List); want[wording.List] == "" {
			want[wording.List] = Pending
		}
	}
	h.mail(h.open(attempt.Request{Origin: origin, Address: h.Address, Lists: due}))
	expect(t, "the statuses after a signup", h.statuses(), want)
	expect(t, "the global opt-out after a signup", h.Unsubscribed, global)
	expect(t, "the ledger's length after a signup", h.LedgerLength, lines)
}

func (h *history) anySignup(t *rapid.T) {
	shown := h.todays(drawLists(t))
	if rapid.Bool().Draw(t, "from a form with the first version") {
		shown[0].PolicyVersion = "0"
	}
	h.ask(t, attempt.FromSignup, shown)
}

// withALink draws recent links most often, as they are the ones that may be live.
func (h *history) withALink(use func(*rapid.T, *attempt.Attempt)) func(*rapid.T) {
	return func(t *rapid.T) {
		if last := len(h.signups) - 1; last >= 0 {
			use(t, h.signups[last-rapid.IntRange(0, last).Draw(t, "links back")])
		}
	}
}

func (h *history) confirm(t *rapid.T, signup *attempt.Attempt) {
	if signup.Mode == attempt.OfferOnly { // Its mail has no link.
		return
	}
	if h.LinkStatusOf(signup, h.now) == LinkLive {
		h.expectNewerVersions(t, signup)
	}
	if !h.press(signup) {
		return
	}
	expect(t, "lists left between a signup and its confirmation", h.leftSince[signup], nil)
	if signup.IsMove() {
		finishMove(t, h.old.Subscriber, h.Subscriber, signup, h.old.leave)
	}
}

func (h *history) renew(t *rapid.T, signup *attempt.Attempt) {
	if h.LinkStatusOf(signup, h.now) != LinkRenewable {
		return
	}
	lists := h.Unanswered(signup)
	for _, wording := range lists {
		expect(t, "a renewal asks again about a list that was left", slices.Contains(h.leftSince[signup], wording.List), false)
	}
	h.ask(t, attempt.FromRenewal, lists)
}

func (h *history) anyOptOut(t *rapid.T) {
	h.optOut(t, rapid.SampledFrom(append([]string{everything}, someLists...)).Draw(t, "list"))
}

func (h *history) optOut(t *rapid.T, left string) {
	if left != everything {
		h.know(left)
	}
	h.leave(left)
	for _, signup := range h.signups {
		for _, list := range signup.ListKeys() {
			if left == everything || left == list {
				h.leftSince[signup] = append(h.leftSince[signup], list)
			}
		}
	}
	for list, status := range h.statuses() {
		if left == everything || left == list {
			expect(t, "the status after an opt-out", status, Unsubscribed)
		}
	}
}

// replay reads the ledger by the rules of precedence. A list first named after
// a global opt-out is pending: the opt-out still blocks it, but was not about it.
func (h *history) replay() (all statuses, global bool) {
	all = statuses{}
	for list, from := range h.firstKnown {
		all[list] = Pending
		for _, event := range h.ledger[from:] {
			if event.List == list || event.List == everything {
				all[list] = map[Action]Status{OptIn: Confirmed, OptOut: Unsubscribed}[event.Action]
			}
		}
	}
	for _, event := range h.ledger {
		global = event.Action == OptOut && (global || event.List == everything)
	}
	return all, global
}

func (h *history) check(t *rapid.T) {
	h.checkVersions(t)
	all, global := h.replay()
	expect(t, "the statuses against the ledger", h.statuses(), all)
	expect(t, "the global opt-out against the ledger", h.Unsubscribed, global)
	expect(t, "the ledger's length", h.LedgerLength, len(h.ledger))
	for i, event := range h.ledger {
		expect(t, "a line's position", event.Position, i+1)
	}
	for _, signup := range h.signups {
		if h.LinkStatusOf(signup, h.now) == LinkLive {
			expect(t, "a live link is the latest for each of its lists", h.IsOpen(signup), true)
		}
	}
}

func TestStatusesFollowTheLedgerAndNoOlderLinkUndoesAnOptOut(t *testing.T) {
	seedUnlessGiven(t)
	rapid.Check(t, func(t *rapid.T) {
		h := &history{newReader(), map[string]int{}, map[*attempt.Attempt][]string{}, newRenewals(), newReader()}
		t.Repeat(map[string]func(*rapid.T){
			"sign up": h.anySignup,
			"confirm": h.withALink(h.confirm),
			"renew":   h.withALink(h.renew),
			"opt out": h.anyOptOut,

			"change the policy":     h.changePolicy,
			"invite":                h.anyInvitation,
			"remove the unanswered": h.removeUnanswered,
			"remind":                h.remind,

			"change the old address": h.changeOldAddress,
			"move here":              h.moveHere,
			"move away":              h.moveAway,
			"ask for a download":     h.askForDownload,

			"wait": func(t *rapid.T) {
				h.wait(rapid.SampledFrom([]time.Duration{instant, lifetime / 2, lifetime, renewalWindow}).Draw(t, "time"))
			},
			"": h.check,
		})
	})
}

// seedUnlessGiven makes every run the same. -rapid.seed and -rapid.checks explore further.
func seedUnlessGiven(t *testing.T) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if setting := flag.Lookup(name); setting.Value.String() == setting.DefValue {
			if err := setting.Value.Set(value); err != nil {
				t.Fatal(err)
			}
		}
	}
}
