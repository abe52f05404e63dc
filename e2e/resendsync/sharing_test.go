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
		s := launchAndReconcile(t, mailThroughResend(deploySynced(t, db, resendtest.Options{})))
		haveJoined(t, s, ana)
		codes := map[string]string{ben: signUp(t, s, ben, weekly), cy: signUp(t, s, cy, weekly), dee: signUp(t, s, dee, weekly)}
		settle(t, s)
		s.Resend.SetRateLimit(2)

		// A 429 stops all requests while the four kinds line up, the least urgent first.
		awaitStall(t, s, "GET", "/contacts", func() { s.Advance(reconcileEvery) })
		for _, email := range []string{ben, cy} {
			awaitStall(t, s, "GET", "/contacts/*", func() { s.ConfirmCode(t, email, codes[email]) })
		}
		s.Resend.Script(resendtest.Error(http.StatusTooManyRequests, "rate_limit_exceeded", "Too many requests.").WithRetryAfter("3"))
		awaitLog(t, s, syncFailed, func() { s.ConfirmCode(t, dee, codes[dee]) })
		from := s.Resend.RequestCount()
		s.Resend.Release()
		s.Subscribe(t, eve, weekly.key).Expect(t, http.StatusAccepted)
		s.Leave(t, ana, weekly.key)

		harness.Eventually(t, "mail and an opt-in have had their turns", func() bool {
			return len(s.Resend.MailsTo(eve)) > 0 && slices.ContainsFunc(s.Resend.Requests()[from:], isOptIn)
		})
		s.Resend.SetRateLimit(1000)
		settle(t, s)
		requests := requestsSince(s, from)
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
		expectOnly(t, s, ana, offers)
		for email := range codes {
			expectOnly(t, s, email, weekly)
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
		s := startSynced(t, db)
		haveJoined(t, s, ana)
		s.Resend.StartOutage(stall("GET", "/contacts/*"))
		for i := range 7 {
			join(t, s, fmt.Sprintf("waiting%d@example.org", i), weekly)
		}
		s.Leave(t, ana, "")
		harness.Eventually(t, "the opt-out is synced", func() bool { return subscriberOf(t, s, ana).Sync.Status == "" })
		expectOnly(t, s, ana)
		expect.Equal(t, "contacts", s.Resend.ContactCount(), 1)
		s.Resend.EndOutage()
	})
}

func TestTwoReplicasShareTheSyncAndRepeatNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		first := startSynced(t, db)
		second := first.Stopped()
		launch(t, second)
		replicas, readers := []*harness.Replica{first, second}, []string{ana, ben, cy, dee}
		for i, email := range readers {
			join(t, replicas[i%2], email, weekly)
		}
		later(t, first)
		expect.Equal(t, "writes", len(writesSince(first, 0)), 2*len(readers))
		expect.Equal(t, "reconciliations", len(slices.DeleteFunc(requestsSince(first, 0), func(name string) bool { return name != "GET /contacts" })), 1)

		awaitStall(t, first, "PATCH", "/contacts/*/topics", func() { join(t, first, ana, offers) })
		second.Leave(t, ana, offers.key)
		first.Resend.Release()
		settle(t, first)
		left := webhooksOf(t, first, func() { first.Resend.LeaveTopic(ben, weekly.topic) })
		first.DeliverWebhooks(t, left...)
		second.DeliverWebhooks(t, left...)
		settle(t, first)

		stop(first)
		second.Leave(t, cy, "")
		settle(t, second)
		expectOnly(t, second, ana, weekly)
		expectOnly(t, second, ben)
		expectOnly(t, second, cy)
		expectOnly(t, second, dee, weekly)
		expect.Equal(t, "the ledger", ledgerOf(t, second, ben), []string{"opt_in weekly", "opt_out weekly by resend:webhook"})
	})
}
