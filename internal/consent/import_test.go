package consent

import (
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/assent-mail/assent/internal/attempt"
)

var (
	longAgo = time.Date(2019, 5, 1, 0, 0, 0, 0, time.UTC)

	activeRow    = Claim{List: "weekly", Status: Confirmed, ConfirmedAt: longAgo, FirstName: "Ana", Evidence: "a.csv, line 2"}
	pendingRow   = Claim{List: "weekly", Status: Pending}
	leftRow      = Claim{List: "weekly", Status: Unsubscribed}
	leftLongAgo  = Claim{List: "weekly", Status: Unsubscribed, OptedOutAt: longAgo, LeftBy: longAgo}
	bouncedRow   = Claim{List: "weekly", Suppressed: Bounce}
	complaintRow = Claim{List: "weekly", Status: Unsubscribed, LeftAll: true, Suppressed: Complaint}
)

// runImport is a run of claims that were first imported at some time.
func (r *reader) runImport(firstRun time.Time, claims ...Claim) []Outcome {
	onceLeftAll := slices.ContainsFunc(r.ledger, func(e Event) bool { return e.Action == OptOut && e.List == everything })
	did := r.Import(claims, Import{Source: "old form", FirstRun: firstRun, Barred: onceLeftAll, Now: r.now})
	r.ledger = append(r.ledger, did.Events...)
	r.end(did.Cancelled, attempt.Cancelled)
	return did.Outcomes
}

func TestImportCarriesOverWithoutAnOptIn(t *testing.T) {
	r := newReader()
	expect(t, "outcome", r.runImport(r.now, activeRow), []Outcome{Taken})
	expect(t, "ledger", r.ledger, []Event{{SubscriberID: r.ID, Position: 1, Action: Imported, List: "weekly", Source: "old form", ClaimedAt: longAgo, OccurredAt: r.now}})
	expect(t, "subscription", *r.Subscriptions[0],
		Subscription{SubscriberID: r.ID, List: "weekly", Status: Confirmed, Basis: CarriedOver, Source: SourceImport, Evidence: "a.csv, line 2", ConfirmedAt: longAgo, Position: 1})
	expect(t, "first name", r.FirstName, "Ana")
}

func TestImportLeavesADoubleOptInAloneButToWithdrawIt(t *testing.T) {
	r := newReader()
	r.press(r.signUp("weekly"))
	r.wait(time.Hour)
	before := r.Clone()
	oldBounce := Claim{Suppressed: Bounce, LeftBy: longAgo}
	expect(t, "outcomes", r.runImport(r.now, activeRow, pendingRow, leftLongAgo, oldBounce), []Outcome{Unchanged, Unchanged, Outdated, Outdated})
	expect(t, "subscriber", r.Subscriber, before)
	expect(t, "an opt-out with no date", r.runImport(r.now, leftRow), []Outcome{Taken})
	expect(t, "statuses", r.statuses(), statuses{"weekly": Unsubscribed})
}

func TestAnOldOptOutBeatsANewerImportedDate(t *testing.T) {
	r, newer := newReader(), activeRow
	newer.ConfirmedAt = r.now.Add(-time.Hour)
	r.runImport(r.now, newer)
	expect(t, "outcome", r.runImport(r.now, leftLongAgo), []Outcome{Taken})
	expect(t, "date", r.Subscriptions[0].OptedOutAt, longAgo)
}

func TestImportAndOpenSignups(t *testing.T) {
	r := newReader()
	signup := r.signUp("weekly")
	r.runImport(r.now, activeRow)
	r.leave("weekly")
	expect(t, "a link after an import and an opt-out", r.press(signup), false)

	signup = r.signUp("weekly")
	r.wait(time.Minute)
	r.runImport(r.now, leftRow)
	expect(t, "a link that may be older than the opt-out", r.press(signup), false)

	signup = r.signUp("weekly")
	r.runImport(r.now, leftLongAgo)
	expect(t, "a link that is newer", r.press(signup), true)
}

func TestAnImportedOptOutWinsWhenTheClockHasGoneBackALittle(t *testing.T) {
	everyList := Claim{LeftAll: true}
	for _, row := range []Claim{leftRow, everyList} {
		confirmed, waiting := newReader(), newReader()
		confirmed.press(confirmed.signUp("weekly"))
		signup := waiting.signUp("weekly")
		for _, r := range []*reader{confirmed, waiting} {
			r.now = r.now.Add(-20 * time.Second)
			r.runImport(r.now, row)
		}
		expect(t, "statuses", confirmed.statuses(), statuses{"weekly": Unsubscribed})
		expect(t, "a link from before the import", waiting.press(signup), false)
	}
}

func TestAnOldOptOutStillYieldsWhenTheClockHasGoneBackALittle(t *testing.T) {
	r, row := newReader(), leftRow
	row.LeftBy = r.now.Add(-time.Hour)
	r.press(r.signUp("weekly"))
	r.now = r.now.Add(-20 * time.Second)
	r.runImport(r.now, row)
	expect(t, "statuses", r.statuses(), statuses{"weekly": Confirmed})
}

func TestImportInAnyHistory(t *testing.T) {
	otherList, oldComplaint := activeRow, complaintRow
	otherList.List, oldComplaint.LeftBy = "offers", longAgo
	rows := rapid.SampledFrom([]Claim{activeRow, otherList, pendingRow, leftRow, leftLongAgo, bouncedRow, complaintRow, oldComplaint})
	rapid.Check(t, func(t *rapid.T) {
		r := newReader()
		live := func() {
			for _, step := range rapid.SliceOfN(rapid.IntRange(0, 3), 0, 4).Draw(t, "steps") {
				r.wait(time.Minute)
				switch list := rapid.SampledFrom([]string{"weekly", "offers"}).Draw(t, "list"); {
				case step == 0:
					r.leave(list)
				case step == 1:
					r.leave(everything)
				case r.Suppressed != "":
					r.LiftSuppression(r.now)
				case !r.IsConfirmed(list):
					if signup := r.signUp(list); step == 3 {
						r.press(signup)
					}
				}
			}
			r.wait(time.Minute)
		}
		live()
		var claims []Claim
		for _, c := range rapid.SliceOfN(rows, 1, 4).Draw(t, "rows") {
			claims = AddClaim(claims, c)
		}
		firstRun, before := r.now, r.Clone()
		reordered := &reader{Subscriber: r.Clone(), now: r.now, ledger: slices.Clone(r.ledger)}
		reordered.runImport(firstRun, rapid.Permutation(claims).Draw(t, "order")...)
		r.runImport(firstRun, claims...)

		for _, list := range []string{"weekly", "offers"} {
			expect(t, "in another order", reordered.EligibilityFor(list), r.EligibilityFor(list))
			was := before.EligibilityFor(list)
			stopped := slices.ContainsFunc(claims, func(c Claim) bool { return c.Suppressed != "" || c.Status == Unsubscribed && c.List == list })
			if r.EligibilityFor(list) == Eligible && was != Eligible && (stopped || was != NotSubscribed && was != NotYetConfirmed) {
				t.Errorf("%s was %s, and is now mailable", list, was)
			}
		}

		live()
		before = r.Clone()
		r.runImport(firstRun, slices.DeleteFunc(claims, func(c Claim) bool { return !c.Withdraws() })...)
		expect(t, "after a second run", r.Clone(), before)

		var ledger []*Event
		for _, event := range r.ledger {
			ledger = append(ledger, &event)
		}
		expect(t, "differences from the ledger", r.Audit(ledger), nil)
	})
}

func TestAuditFindsAnImportOverAnOptOut(t *testing.T) {
	r := newReader()
	r.runImport(r.now, activeRow)
	r.LedgerLength = 2
	differences := r.Audit([]*Event{{Position: 1, Action: OptOut, List: "weekly"}, {Position: 2, Action: Imported, List: "weekly"}})
	expect(t, "differences", differences, []string{"event 2 imports list weekly over an opt-out"})
}
