package privacy_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// expectFields ignores other fields. A nil stands for null or for a missing field.
func expectFields(t *testing.T, got, want object) {
	t.Helper()
	for name, value := range want {
		if number, isNumber := value.(int); isNumber {
			value = float64(number)
		}
		expect.Equal(t, name, got[name], value)
	}
}

// expectInOrder wants the parts in their order.
func expectInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		_, after, found := strings.Cut(rest, part)
		if !found {
			t.Errorf("%q is missing, or out of order, in:\n%s", part, text)
			return
		}
		rest = after
	}
}

func expectNoText(t *testing.T, where, text string, unwanted ...string) {
	t.Helper()
	text = strings.ToLower(text)
	for _, part := range unwanted {
		if at := strings.Index(text, strings.ToLower(part)); at >= 0 {
			t.Errorf("%q is in %s: %q", part, where, text[max(at-60, 0):min(at+100, len(text))])
		}
	}
}

// expectBadField goes on after a failure, as it is used on tables of input.
func expectBadField(t *testing.T, reply harness.Reply, field string) {
	t.Helper()
	if reply.Status != http.StatusUnprocessableEntity || !strings.Contains(reply.Body, `"field":"`+field) {
		t.Errorf("got %d %.300s, want a 422 that names %s", reply.Status, reply.Body, field)
	}
}
