package harness

import (
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness/expect"
)

const verificationsPath = "/v1/email-verifications"

// Verify creates a verification.
func (r *Replica) Verify(t testing.TB, userID, idempotencyKey, email string) Reply {
	t.Helper()
	return r.Call(t, verificationsPath, Object{"user_id": userID, "email": email}, "Idempotency-Key", idempotencyKey)
}

// StartVerification is Verify for a request that must succeed. It returns the verification's ID.
func (r *Replica) StartVerification(t testing.TB, userID, idempotencyKey, email string) string {
	t.Helper()
	return r.Verify(t, userID, idempotencyKey, email).Expect(t, http.StatusCreated).ID(t)
}

// ConsumeToken answers a verification with the token of its link.
func (r *Replica) ConsumeToken(t testing.TB, token string, headers ...string) Reply {
	t.Helper()
	return r.Call(t, verificationsPath+"/consume", Object{"token": token}, headers...)
}

// ConsumeCode answers a verification with its code.
func (r *Replica) ConsumeCode(t testing.TB, id, code string, headers ...string) Reply {
	t.Helper()
	return r.Call(t, verificationsPath+"/"+id+"/consume", Object{"code": code}, headers...)
}

// Verification reads one that must exist.
func (r *Replica) Verification(t testing.TB, id string) Object {
	t.Helper()
	return r.ReadObject(t, verificationsPath+"/"+id)
}

// ExpectVerification checks a verification's status and reason. A nil reason means none.
func (r *Replica) ExpectVerification(t testing.TB, id, status string, reason any) {
	t.Helper()
	expect.Fields(t, r.Verification(t, id), Object{"status": status, "reason": reason})
}
