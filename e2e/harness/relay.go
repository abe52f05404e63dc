package harness

import (
	"encoding/base64"
	"net/http"
	"testing"
)

// PostAsRelay posts a relay's webhook, with the key as the password.
func (r *Replica) PostAsRelay(t testing.TB, relay, key, body string) Reply {
	t.Helper()
	return r.Do(t, http.MethodPost, "/webhooks/"+relay, body, "Content-Type", "text/plain; charset=UTF-8",
		"Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte("assent:"+key)))
}
