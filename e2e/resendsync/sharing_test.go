package resendsync_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func TestTheRateGoesToOptOutsThenMailThenOptInsThenReconciliation(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploy(t, db, resendtest.Options{}).mailThroughResend().start()
		s.haveJoined(ana)
		codes := map[string]string{ben: s.signUp(ben, weekly), cy: s.signUp(cy, weekly), dee: s.signUp(dee, weekly)}
		s.settle()
		s.resend.SetRateLimit(2)

		// A 429 stops all requests while the four kinds line up, the least urgent first.
		s.awaitStall("GET", "/contacts", func() { s.advance(reconcileEvery) })
		for _, email := range []string{ben, cy} {
			s.awaitStall("GET", "/contacts/*", func() { s.confirm(email, codes[email]) })
		}
		s.resend.Script(resendtest.Error(http.StatusTooManyRequests, "rate_limit_exceeded", "Too many requests.").WithRetryAfter("3"))
		s.awaitLog(syncFailed, func() { s.confirm(dee, codes[dee]) })
		from := s.resend.RequestCount()
		s.resend.Release()
		s.Subscribe(t, eve, weekly.key).Expect(t, http.StatusAccepted)
		s.leave(ana, weekly)

		harness.Eventually(t, "mail and an opt-in have had their turns", func() bool {
			return len(s.resend.MailsTo(eve)) > 0 && slices.ContainsFunc(s.resend.Requests()[from:], isOptIn)
		})
		s.resend.SetRateLimit(1000)
		s.settle()
		requests := s.requestsSince(from)
		var places []int
		// Each is told by its first request, since a less urgent one may have a slot that falls between two steps.
		for _, name := range []string{"PATCH /contacts/*/topics", "POST /emails", "POST /contacts"} {
			places = append(places, slices.Index(requests, name))
		}
		// Reconciliation may even have one while the opt-ins look at the ledger again, but not two.
		places = append(places, lastIndex(requests, "GET /segments/*/contacts"))
		if places[0] < 0 || !slices.IsSorted(places) {
			t.Errorf("the requests came in this order: %q", requests)
		}
		s.expectOnly(ana, offers)
		for email := range codes {
			s.expectOnly(email, weekly)
		}
	})
}

func lastIndex(names []string, name string) int {
	for i, other := range slices.Backward(names) {
		if other == name {
			return i
		}
	}
	return -1
}

func TestAnOptOutNeedsNoPlaceAmongOptInsThatHang(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db)
		s.haveJoined(ana)
		s.resend.StartOutage(stall("GET", "/contacts/*"))
		for i := range 7 {
			s.join(fmt.Sprintf("waiting%d@example.org", i), weekly)
		}
		s.leave(ana, everything)
		harness.Eventually(t, "the opt-out is synced", func() bool { return s.subscriber(ana).Sync.Status == "" })
		s.expectOnly(ana)
		expect.Equal(s.t, "contacts", s.resend.ContactCount(), 1)
		s.resend.EndOutage()
	})
}

func TestTwoReplicasShareTheSyncAndRepeatNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		first := start(t, db)
		second := new(*first)
		second.launch()
		replicas, readers := []*site{first, second}, []string{ana, ben, cy, dee}
		for i, email := range readers {
			replicas[i%2].join(email, weekly)
		}
		first.later()
		expect.Equal(first.t, "writes", len(first.writesSince(0)), 2*len(readers))
		expect.Equal(first.t, "reconciliations", len(slices.DeleteFunc(first.requestsSince(0), func(name string) bool { return name != "GET /contacts" })), 1)

		first.awaitStall("PATCH", "/contacts/*/topics", func() { first.join(ana, offers) })
		second.leave(ana, offers)
		first.resend.Release()
		first.settle()
		left := first.webhooksOf(func() { first.resend.LeaveTopic(ben, weekly.topic) })
		first.deliver(left...)
		second.deliver(left...)
		first.settle()

		first.stop()
		second.leave(cy, everything)
		second.settle()
		second.expectOnly(ana, weekly)
		second.expectOnly(ben)
		second.expectOnly(cy)
		second.expectOnly(dee, weekly)
		expect.Equal(second.t, "the ledger", second.ledger(ben), []string{"opt_in weekly", "opt_out weekly by resend:webhook"})
	})
}
