package consent

import (
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
)

func TestAConfirmationRecordsWhatWasShownForEachOfItsLists(t *testing.T) {
	r := newReader()
	r.signUp("other")
	signup := r.signUp("a", "b")
	r.wait(time.Minute)
	r.press(signup)

	line := func(position int, list string) Event {
		return Event{
			SubscriberID: r.ID, Position: position, Action: OptIn, List: list, Source: "form", AttemptID: signup.ID,
			FormVersion: "form 1", PolicyVersion: "policy 1", ConsentText: "Send me " + list, OccurredAt: r.now,
		}
	}
	expect(t, "the ledger", r.ledger, []Event{line(1, "a"), line(2, "b")})
	expect(t, "the statuses", r.statuses(), statuses{"a": Confirmed, "b": Confirmed, "other": Pending})
	expect(t, "a subscription", *r.Subscription("a"), Subscription{
		SubscriberID: r.ID, List: "a", Status: Confirmed, Basis: DoubleOptIn, ConfirmedAt: r.now, MailedAt: signup.RequestedAt,
		PolicyVersion: "policy 1", Source: "form", Position: 1,
	})
}

func TestDetailsChangeOnlyByConfirmationAndTheFirstSpellingStays(t *testing.T) {
	r := newReader()
	open := func(typed, name, list string) *attempt.Attempt {
		return r.open(attempt.Request{Address: spelled(typed), FirstName: name, Lists: wordings(list)})
	}
	details := func() [2]string { return [2]string{r.Address.Typed, r.FirstName} }

	first := open("Ana@example.org", "Ana", "a")
	expect(t, "after a signup", details(), [2]string{"ana@example.org", ""})
	r.press(first)
	expect(t, "after its confirmation", details(), [2]string{"Ana@example.org", "Ana"})

	open("ANA@example.org", "Stranger", "b")
	expect(t, "after a stranger's signup", details(), [2]string{"Ana@example.org", "Ana"})
	r.leave(everything)
	r.press(open("aNa@example.org", "", "b"))
	expect(t, "after a later confirmation without a name", details(), [2]string{"Ana@example.org", "Ana"})
}

func TestTheLatestWordOnEachListWins(t *testing.T) {
	for name, c := range map[string]struct {
		story  func(*reader)
		want   statuses
		global bool
		lines  int
	}{
		"an opt-out of one list leaves the others": {
			func(r *reader) { r.leave("a") }, statuses{"a": Unsubscribed, "b": Confirmed, "c": Pending}, false, 1,
		},
		"a global opt-out covers pending lists too": {
			func(r *reader) { r.leave(everything) }, statuses{"a": Unsubscribed, "b": Unsubscribed, "c": Unsubscribed}, true, 1,
		},
		"an opt-out of a list never asked for is kept": {
			func(r *reader) { r.leave("d") }, statuses{"a": Confirmed, "b": Confirmed, "c": Pending, "d": Unsubscribed}, false, 1,
		},
		"leaving each list is no global opt-out": {
			func(r *reader) { r.leave("a"); r.leave("b"); r.leave("c") }, statuses{"a": Unsubscribed, "b": Unsubscribed, "c": Unsubscribed}, false, 3,
		},
		"a repeat adds nothing": {
			func(r *reader) { r.leave(everything); r.leave(everything); r.leave("a") }, statuses{"a": Unsubscribed, "b": Unsubscribed, "c": Unsubscribed}, true, 1,
		},
		"a repeat that cancels a signup is recorded": {
			func(r *reader) { r.leave("a"); r.signUp("a"); r.leave("a") }, statuses{"a": Unsubscribed, "b": Confirmed, "c": Pending}, false, 2,
		},
		"a signup lifts no opt-out": {
			func(r *reader) { r.leave(everything); r.signUp("a", "b") }, statuses{"a": Unsubscribed, "b": Unsubscribed, "c": Unsubscribed}, true, 1,
		},
		"a later confirmation brings back only its lists": {
			func(r *reader) { r.leave(everything); r.press(r.signUp("a")) }, statuses{"a": Confirmed, "b": Unsubscribed, "c": Unsubscribed}, false, 2,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newReader()
			r.press(r.signUp("a", "b"))
			r.signUp("c")
			r.ledger = nil
			c.story(r)
			expect(t, "the statuses", r.statuses(), c.want)
			expect(t, "the global opt-out", r.Unsubscribed, c.global)
			expect(t, "new lines in the ledger", len(r.ledger), c.lines)
		})
	}
}

func TestAnOptOutCancelsTheSignupsThatItCovers(t *testing.T) {
	r := newReader()
	covered, other := r.signUp("a", "b"), r.signUp("c")
	r.leave("b")
	expect(t, "the ledger", r.ledger, []Event{{SubscriberID: r.ID, Position: 1, Action: OptOut, List: "b", Source: "api", OccurredAt: r.now}})
	expect(t, "the covered signup", covered.Reason, attempt.Cancelled)
	expect(t, "the other signup", other.Status, attempt.Pending)
}

func TestACloneSharesNothing(t *testing.T) {
	r := newReader()
	signup := r.signUp("a")
	clone := r.Clone()
	expect(t, "the clone", clone, r.Subscriber)
	r.press(signup)
	expect(t, "the clone's status after a confirmation", clone.Subscription("a").Status, Pending)
}
