package harness

import (
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness/expect"
)

// Leave opts out by the API, of a list or of all if that is empty.
func (r *Replica) Leave(t testing.TB, email, list string) {
	t.Helper()
	body := Object{"email": email}
	if list != "" {
		body["list"] = list
	}
	r.Call(t, "/v1/unsubscribes", body).Expect(t, http.StatusOK)
}

// LookUp asks for the subscriber with an address.
func (r *Replica) LookUp(t testing.TB, email string) Reply {
	t.Helper()
	return r.Call(t, "/v1/subscribers/lookup", Object{"email": email})
}

// Subscriber is LookUp for one who must be there.
func (r *Replica) Subscriber(t testing.TB, email string) Object {
	t.Helper()
	return r.LookUp(t, email).Expect(t, http.StatusOK).JSON(t)
}

// SubscriberPath is where the API has an address's subscriber.
func (r *Replica) SubscriberPath(t testing.TB, email string) string {
	t.Helper()
	return "/v1/subscribers/" + r.LookUp(t, email).Expect(t, http.StatusOK).ID(t)
}

// Ledger returns an address's consent events, oldest first.
func (r *Replica) Ledger(t testing.TB, email string) []Object {
	t.Helper()
	return r.ReadList(t, r.SubscriberPath(t, email)+"/events")
}

// Signups returns an address's signups, oldest first.
func (r *Replica) Signups(t testing.TB, email string) []Object {
	t.Helper()
	return r.ReadList(t, r.SubscriberPath(t, email)+"/signups")
}

// Eligibility says for each address whether a list may be sent to it.
func (r *Replica) Eligibility(t testing.TB, list string, emails ...string) []Object {
	t.Helper()
	reply := r.Call(t, "/v1/eligibility", Object{"list": list, "emails": emails})
	return Objects(reply.Expect(t, http.StatusOK).JSON(t)["data"])
}

// ExpectEligibility checks the reason that Eligibility gives for each address.
func (r *Replica) ExpectEligibility(t testing.TB, list string, reasons map[string]string) {
	t.Helper()
	for email, reason := range reasons {
		expect.Equal(t, email+" on "+list, Column(r.Eligibility(t, list, email), "reason"), []any{reason})
	}
}

// Erase erases an address or a user, and returns the receipt.
func (r *Replica) Erase(t testing.TB, request Object) Object {
	t.Helper()
	return r.Call(t, "/v1/erasures", request).Expect(t, http.StatusOK).JSON(t)
}

// Import uploads a CSV file.
func (r *Replica) Import(t testing.TB, query, file string) Reply {
	t.Helper()
	return r.Do(t, http.MethodPost, "/v1/imports?"+query, file,
		"Authorization", "Bearer "+APIKey, "Content-Type", "text/csv")
}
