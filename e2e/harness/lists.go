package harness

import (
	"encoding/json"
	"maps"
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness/expect"
)

// PutList saves a list by the API. The target is its key, perhaps with a query.
// The settings that a list must have are filled in, unless they are given.
func (r *Replica) PutList(t testing.TB, target string, settings Object, headers ...string) Reply {
	t.Helper()
	whole := Object{"name": "Tips", "consent_text": "Send me tips.", "policy_version": "policy-1"}
	maps.Copy(whole, settings)
	body, err := json.Marshal(whole)
	expect.NoError(t, err)
	headers = append([]string{"Authorization", "Bearer " + APIKey, "Content-Type", "application/json"}, headers...)
	return r.Do(t, http.MethodPut, "/v1/lists/"+target, string(body), headers...)
}
