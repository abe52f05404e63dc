package privacy_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// unsubscribeURL is for a list, or for all if that is empty.
func unsubscribeURL(t *testing.T, s *harness.Replica, email, list string) string {
	t.Helper()
	holder := s.Subscriber(t, email)
	for _, subscription := range objects(holder["subscriptions"]) {
		if subscription["list"] == list {
			holder = subscription
		}
	}
	return holder["unsubscribe_url"].(string)
}

// expectLedger takes events as "action list source".
func expectLedger(t *testing.T, s *harness.Replica, email string, want ...string) {
	t.Helper()
	events := s.ReadObject(t, s.SubscriberPath(t, email)+"/events")["data"]
	expect.Equal(t, "the ledger of "+email, summaries(events, "action", "list", "source"), want)
}

// expectEligibility takes the eligibility for the weekly list and for offers.
func expectEligibility(t *testing.T, s *harness.Replica, email, forWeekly, forOffers string) {
	t.Helper()
	for list, want := range map[string]string{"weekly": forWeekly, "offers": forOffers} {
		expect.Equal(t, email+" and "+list, summaries(eligibility(t, s, list, email), "reason"), []string{want})
	}
}

func eligibility(t *testing.T, s *harness.Replica, list string, emails ...string) any {
	t.Helper()
	return s.Call(t, "/v1/eligibility", object{"list": list, "emails": emails}).Expect(t, http.StatusOK).JSON(t)["data"]
}

func lookUpProof(t *testing.T, s *harness.Replica, email string, headers ...string) harness.Reply {
	t.Helper()
	return s.Call(t, "/v1/proofs/lookup", object{"email": email}, headers...)
}

func readProof(t *testing.T, s *harness.Replica, email string) object {
	t.Helper()
	return lookUpProof(t, s, email).Expect(t, http.StatusOK).JSON(t)
}

func proofPage(t *testing.T, s *harness.Replica, email string) page {
	t.Helper()
	return page{lookUpProof(t, s, email, "Accept", "text/html").Expect(t, http.StatusOK).HTML(t), s}
}

// claimed are the addresses of a user's verifications.
func claimed(t *testing.T, s *harness.Replica, userID string) []string {
	t.Helper()
	return summaries(s.ReadObject(t, "/v1/email-verifications?user_id="+userID)["data"], "email")
}

func objects(array any) (all []object) {
	items, _ := array.([]any)
	for _, item := range items {
		all = append(all, item.(object))
	}
	return all
}

// summaries joins some fields of each object in an array. One that is null or absent reads "-".
func summaries(array any, fields ...string) (all []string) {
	for _, item := range objects(array) {
		values := make([]string, len(fields))
		for i, field := range fields {
			values[i] = "-"
			if item[field] != nil {
				values[i] = fmt.Sprint(item[field])
			}
		}
		all = append(all, strings.Join(values, " "))
	}
	return all
}
