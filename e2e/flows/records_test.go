package flows_test

import (
	"cmp"
	"fmt"
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness/expect"
)

// statuses are a subscriber's, by list.
type statuses map[string]string

func (s site) subscriberPath(t *testing.T, email string) string {
	t.Helper()
	return "/v1/subscribers/" + idOf(t, s.LookUp(t, email))
}

func (s site) ledger(t *testing.T, email string) []object {
	t.Helper()
	return s.readList(t, s.subscriberPath(t, email)+"/events")
}

func (s site) signups(t *testing.T, email string) []object {
	t.Helper()
	return s.readList(t, s.subscriberPath(t, email)+"/signups")
}

func (s site) verification(t *testing.T, id string) object {
	t.Helper()
	return s.Read(t, verificationsPath+"/"+id).Expect(t, http.StatusOK).JSON(t)
}

func (s site) readList(t *testing.T, path string) []object {
	t.Helper()
	return objects(s.Read(t, path).Expect(t, http.StatusOK).JSON(t)["data"])
}

func objects(array any) (all []object) {
	for _, item := range array.([]any) {
		all = append(all, item.(object))
	}
	return all
}

// column is one field of each record.
func column(records []object, field string) (values []any) {
	for _, record := range records {
		values = append(values, record[field])
	}
	return values
}

// expectConsent checks a subscriber's statuses and whole ledger, whose lines
// are given as "opt_in weekly" or "opt_out all".
func (s site) expectConsent(t *testing.T, email string, want statuses, wantLedger ...string) {
	t.Helper()
	got := statuses{}
	for _, subscription := range objects(s.Subscriber(t, email)["subscriptions"]) {
		got[subscription["list"].(string)] = subscription["status"].(string)
	}
	expect.Equal(t, "the statuses of "+email, got, want)
	var ledger []string
	for _, event := range s.ledger(t, email) {
		ledger = append(ledger, fmt.Sprint(event["action"], " ", cmp.Or[any](event["list"], "all")))
	}
	expect.Equal(t, "the ledger of "+email, ledger, wantLedger)
}

func (s site) expectPending(t *testing.T, email string) {
	t.Helper()
	s.expectConsent(t, email, statuses{"weekly": "pending"})
}

func (s site) expectConfirmed(t *testing.T, email string) {
	t.Helper()
	s.expectConsent(t, email, statuses{"weekly": "confirmed"}, "opt_in weekly")
}

// expectVerification takes nil for no reason.
func (s site) expectVerification(t *testing.T, id, status string, reason any) {
	t.Helper()
	expectFields(t, s.verification(t, id), object{"status": status, "reason": reason})
}

// readPages follows a list to its end, and returns one field of each page's records.
func (s site) readPages(t *testing.T, path, field string) (pages [][]any) {
	t.Helper()
	for after := ""; len(pages) < 100; {
		list := s.Read(t, path+after).Expect(t, http.StatusOK).JSON(t)
		if pages = append(pages, column(objects(list["data"]), field)); list["next"] == nil {
			break
		}
		after = fmt.Sprint("&after=", list["next"])
	}
	return pages
}
