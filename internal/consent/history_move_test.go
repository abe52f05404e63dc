package consent

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/field"
)

// The history's reader is the new address in a move here, whose old one is h.old, and the old address in a move away.

func drawLists(t *rapid.T) []string {
	return rapid.SliceOfNDistinct(rapid.SampledFrom(someLists), 1, -1, rapid.ID).Draw(t, "lists")
}

// changeOldAddress lets the old address go on with its own life while a move waits.
func (h *history) changeOldAddress(t *rapid.T) {
	h.old.now = h.now
	if rapid.Bool().Draw(t, "joins") {
		h.old.press(h.old.open(attempt.Request{
			Address: h.old.Address, Lists: wordings(drawLists(t)...), Fields: field.ValuesOf(map[string]string{"city": "Oslo"}),
		}))
	} else {
		h.old.leave(rapid.SampledFrom(append([]string{everything}, someLists...)).Draw(t, "list"))
	}
}

// askEvenIfConfirmed opens a move or a download, neither of which may change a status.
func (h *history) askEvenIfConfirmed(t *rapid.T, request attempt.Request, lists []string) {
	due, skip := h.DueEvenIfConfirmed(h.todays(lists), 0, h.now)
	expect(t, "why a move or a download gets no mail", skip, "")
	want, global, fields, oldLines := h.statuses(), h.Unsubscribed, h.Fields, h.old.LedgerLength
	for _, list := range lists {
		if h.know(list); want[list] == "" {
			want[list] = Pending
		}
	}
	request.Origin, request.Address, request.Lists = attempt.FromSignup, h.Address, due
	h.mail(h.open(request))
	expect(t, "all that asking leaves alone", []any{h.statuses(), h.Unsubscribed, h.Fields, h.old.LedgerLength},
		[]any{want, global, fields, oldLines})
}

func (h *history) moveHere(t *rapid.T) {
	h.askEvenIfConfirmed(t, attempt.Request{MovedFrom: h.old.ID}, drawLists(t))
}

func (h *history) askForDownload(t *rapid.T) {
	list := rapid.SampledFrom(someLists).Draw(t, "list")
	if _, skip := h.Due(h.todays([]string{list}), 0, h.now); skip == SkipConfirmed {
		h.askEvenIfConfirmed(t, attempt.Request{Mode: attempt.OfferOnly}, []string{list})
	}
}

// moveAway is confirmed by a new address that may have been suppressed, or left a list, since it was asked for.
func (h *history) moveAway(t *rapid.T) {
	next := newReader()
	next.now = h.now
	move := attempt.Issue(next.ID, attempt.Verification,
		attempt.Request{Address: next.Address, Lists: h.todays(drawLists(t)), MovedFrom: h.ID},
		attempt.Credentials{}, attempt.Mail{}, lifetime, next.now)
	next.OpenCheckbox(move, h.attemptByID, next.now)
	switch rapid.SampledFrom([]string{"nothing", "nothing", "bounces", "leaves"}).Draw(t, "the new address") {
	case "bounces":
		next.Suppress(Bounce, next.now)
	case "leaves":
		next.leave(move.Lists[0].List)
	}
	next.press(move)
	finishMove(t, h.Subscriber, next.Subscriber, move, func(list string) { h.optOut(t, list) })
}

// finishMove follows the new address's confirmation, and checks that the person has each list exactly once.
func finishMove(t *rapid.T, old, next *Subscriber, move *attempt.Attempt, leave func(list string)) {
	before := old.Clone()
	for _, list := range next.TakeOver(old, move) {
		leave(list)
	}
	for _, list := range someLists {
		had, keeps := before.EligibilityFor(list) == Eligible, old.EligibilityFor(list) == Eligible
		hasMoved := slices.Contains(move.ListKeys(), list) && next.EligibilityFor(list) == Eligible
		expect(t, "the old address keeps just the lists that have not moved", keeps, had && !hasMoved)
		if had && hasMoved {
			expect(t, "the new address has all of the old one's fields", next.Fields.Or(old.Fields), next.Fields)
		}
	}
	expect(t, "the old address's global opt-out", old.Unsubscribed, before.Unsubscribed)
}
