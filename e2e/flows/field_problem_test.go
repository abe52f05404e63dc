package flows_test

import (
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestAMissingFieldIsNamedWithTheObjectThatLacksIt(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Options{Config: harness.Weekly})
	for field, body := range map[string]object{
		"email":           {"user_id": "42"},
		"subscribe.lists": {"user_id": "42", "email": ana, "subscribe": object{}},
	} {
		problem := r.Call(t, verificationsPath, body, "Idempotency-Key", "key").Expect(t, http.StatusUnprocessableEntity).JSON(t)
		expect.Equal(t, "field", problem["field"], any(field))
	}
}

func TestAnUnknownWordingIsExplainedInTheReadersLanguage(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Options{Config: harness.Weekly})
	for field, value := range (object{"form_version": "never", "wordings": []string{"never"}}) {
		refusal := r.Post(t, subscribePath, object{"email": ana, "consent": true, "locale": "de", field: value}).Expect(t, http.StatusUnprocessableEntity)
		expect.Text(t, refusal.Body, "Laden Sie die Seite neu", "prüfen Sie "+field)
	}
}
