package flows_test

import (
	"cmp"
	"fmt"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// statuses are a subscriber's, by list.
type statuses map[string]string

// expectConsent checks a subscriber's statuses and whole ledger, whose lines
// are given as "opt_in weekly" or "opt_out all".
func expectConsent(t *testing.T, s *harness.Replica, email string, want statuses, wantLedger ...string) {
	t.Helper()
	got := statuses{}
	for _, subscription := range harness.Objects(s.Subscriber(t, email)["subscriptions"]) {
		got[subscription["list"].(string)] = subscription["status"].(string)
	}
	expect.Equal(t, "the statuses of "+email, got, want)
	var ledger []string
	for _, event := range s.Ledger(t, email) {
		ledger = append(ledger, fmt.Sprint(event["action"], " ", cmp.Or[any](event["list"], "all")))
	}
	expect.Equal(t, "the ledger of "+email, ledger, wantLedger)
}

func expectPending(t *testing.T, s *harness.Replica, email string) {
	t.Helper()
	expectConsent(t, s, email, statuses{"weekly": "pending"})
}

func expectConfirmed(t *testing.T, s *harness.Replica, email string) {
	t.Helper()
	expectConsent(t, s, email, statuses{"weekly": "confirmed"}, "opt_in weekly")
}

// readPages follows a list to its end, and returns one field of each page's records.
func readPages(t *testing.T, s *harness.Replica, path, field string) (pages [][]any) {
	t.Helper()
	for after := ""; len(pages) < 100; {
		list := s.ReadObject(t, path+after)
		if pages = append(pages, harness.Column(harness.Objects(list["data"]), field)); list["next"] == nil {
			break
		}
		after = fmt.Sprint("&after=", list["next"])
	}
	return pages
}
