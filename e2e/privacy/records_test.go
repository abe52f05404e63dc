package privacy_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func (s site) subscriberPath(t *testing.T, email string) string {
	t.Helper()
	return fmt.Sprint("/v1/subscribers/", s.Subscriber(t, email)["id"])
}

// unsubscribeURL is for a list, or for all if that is empty.
func (s site) unsubscribeURL(t *testing.T, email, list string) string {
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
func (s site) expectLedger(t *testing.T, email string, want ...string) {
	t.Helper()
	events := s.Read(t, s.subscriberPath(t, email)+"/events").Expect(t, http.StatusOK).JSON(t)["data"]
	expect.Equal(t, "the ledger of "+email, summaries(events, "action", "list", "source"), want)
}

// expectStanding takes the eligibility for the weekly list and for offers.
func (s site) expectStanding(t *testing.T, email, forWeekly, forOffers string) {
	t.Helper()
	for list, want := range map[string]string{"weekly": forWeekly, "offers": forOffers} {
		expect.Equal(t, email+" and "+list, summaries(s.eligibility(t, list, email), "reason"), []string{want})
	}
}

func (s site) eligibility(t *testing.T, list string, emails ...string) any {
	t.Helper()
	return s.Call(t, "/v1/eligibility", object{"list": list, "emails": emails}).Expect(t, http.StatusOK).JSON(t)["data"]
}

func (s site) erase(t *testing.T, request object) (receipt object) {
	t.Helper()
	return s.Call(t, "/v1/erasures", request).Expect(t, http.StatusOK).JSON(t)
}

func (s site) lookUpProof(t *testing.T, email string, headers ...string) harness.Reply {
	t.Helper()
	return s.Call(t, "/v1/proofs/lookup", object{"email": email}, headers...)
}

func (s site) proof(t *testing.T, email string) object {
	t.Helper()
	return s.lookUpProof(t, email).Expect(t, http.StatusOK).JSON(t)
}

func (s site) proofPage(t *testing.T, email string) page {
	t.Helper()
	return s.parse(t, s.lookUpProof(t, email, "Accept", "text/html").Expect(t, http.StatusOK))
}

// claimed are the addresses of a user's verifications.
func (s site) claimed(t *testing.T, userID string) []string {
	t.Helper()
	return summaries(s.Read(t, "/v1/email-verifications?user_id="+userID).Expect(t, http.StatusOK).JSON(t)["data"], "email")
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
			if values[i] = "-"; item[field] != nil {
				values[i] = fmt.Sprint(item[field])
			}
		}
		all = append(all, strings.Join(values, " "))
	}
	return all
}
