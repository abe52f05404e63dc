package apps_test

import (
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestAnErrorNamesTheCallersMistake(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(usual))
	expectDetail := func(t *testing.T, reply harness.Reply, status int, code, detail string) {
		t.Helper()
		reply.ExpectProblem(t, status, code)
		expect.Text(t, reply.Body, detail)
		expect.NoText(t, reply.Body, ana, harness.APIKey)
	}

	t.Run("a key that is missing or wrong", func(t *testing.T) {
		for header, detail := range map[string]string{
			"":                               "has no API key",
			"Bearer":                         "has no API key",
			harness.APIKey:                   "has no API key",
			"Bearer " + harness.APIKey + "x": "wrong or revoked",
		} {
			reply := s.Do(t, http.MethodGet, "/v1/events", "", "Authorization", header)
			expectDetail(t, reply, http.StatusUnauthorized, "unauthorized", detail)
		}
	})
	t.Run("broken JSON", func(t *testing.T) {
		for body, detail := range map[string]string{
			`{'user_id': 1}`:            "not valid JSON. The fault is at byte 2.",
			`{"email": "` + ana + `",}`: "not valid JSON. The fault is at byte 29.",
			`{"user_id": 1e999}`:        "must be a JSON object",
			``:                          "must be a JSON object",
		} {
			reply := s.Do(t, http.MethodPost, verifications, body,
				"Authorization", "Bearer "+harness.APIKey, "Content-Type", "application/json")
			expectDetail(t, reply, http.StatusUnprocessableEntity, "invalid_body", detail)
		}
	})
	t.Run("a record that does not exist", func(t *testing.T) {
		link := startClaim(t, s, "42", ana).Link
		for _, c := range []struct {
			reply  harness.Reply
			detail string
		}{
			{s.Call(t, verifications+"/consume", object{"token": link}), "No verification has this token"},
			{s.Read(t, verifications+"/42"), "No verification has this ID"},
			{s.Call(t, verifications+"/42/consume", object{"code": "123456"}), "No verification has this ID"},
			{s.Read(t, "/v1/subscribers/42/events"), "No subscriber has this ID"},
			{s.Call(t, "/v1/subscribers/lookup", object{"email": ana}), "No subscriber has this address"},
			{s.Call(t, "/v1/proofs/lookup", object{"email": ben}), "no proof for this address"},
			{s.Read(t, "/v1/lists/daily"), "No list has this key"},
			{s.Call(t, "/v1/test-runs/old/wait", object{"email": ana}), "No test run with this ID is open"},
		} {
			expectDetail(t, c.reply, http.StatusNotFound, "not_found", c.detail)
		}
	})
}
