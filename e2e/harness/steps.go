package harness

import (
	"net/http"
	"net/url"
	"testing"
)

// Subscribe signs an address up on the public side, for the lists or the only list.
func (r *Replica) Subscribe(t testing.TB, email string, lists ...string) Reply {
	t.Helper()
	return r.Post(t, "/api/newsletter/subscribe", Object{"email": email, "consent": true, "lists": lists})
}

// Verify creates a verification.
func (r *Replica) Verify(t testing.TB, userID, idempotencyKey, email string) Reply {
	t.Helper()
	return r.Call(t, "/v1/email-verifications", Object{"user_id": userID, "email": email}, "Idempotency-Key", idempotencyKey)
}

// EnterCode uses the fallback form of a flow: "newsletter" or "verify".
func (r *Replica) EnterCode(t testing.TB, flow, email, code string, headers ...string) Reply {
	t.Helper()
	return r.PostForm(t, "/api/"+flow+"/code", url.Values{"email": {email}, "code": {code}}, headers...)
}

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
