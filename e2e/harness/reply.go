package harness

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness/expect"
)

// Object is a JSON object.
type Object = map[string]any

// Reply is an answer, read whole.
type Reply struct {
	Status int
	Header http.Header
	Body   string
}

// JSON decodes the body.
func (r Reply) JSON(t testing.TB) (object Object) {
	t.Helper()
	if err := json.Unmarshal([]byte(r.Body), &object); err != nil {
		t.Fatalf("%v in %q", err, r.Body)
	}
	return object
}

// Expect fails the test on another status.
func (r Reply) Expect(t testing.TB, status int) Reply {
	t.Helper()
	if r.Status != status {
		t.Fatalf("got status %d, want %d: %.400s", r.Status, status, r.Body)
	}
	return r
}

// ExpectProblem checks that the reply is an error with this status and code.
func (r Reply) ExpectProblem(t testing.TB, status int, code string) {
	t.Helper()
	expect.Fields(t, r.Expect(t, status).JSON(t), Object{"code": code, "status": status})
	expect.Equal(t, "the type of an error", r.Header.Get("Content-Type"), "application/problem+json")
}

// ExpectBadField checks that the reply is a 422 that names the field. The test goes on after a failure.
func (r Reply) ExpectBadField(t testing.TB, field string) {
	t.Helper()
	if r.Status != http.StatusUnprocessableEntity || r.JSON(t)["field"] != field {
		t.Errorf("got %d %.300s, want a 422 that names %s", r.Status, r.Body, field)
	}
}

// ID returns the id field, which must be there.
func (r Reply) ID(t testing.TB) string {
	t.Helper()
	id, _ := r.JSON(t)["id"].(string)
	if id == "" {
		t.Fatalf("no id in %s", r.Body)
	}
	return id
}

// Redirect returns where the reply leads, without the query. The reply must be a 303.
func (r Reply) Redirect(t testing.TB) string {
	t.Helper()
	location, _, _ := strings.Cut(r.Expect(t, http.StatusSeeOther).Header.Get("Location"), "?")
	return location
}

// Objects converts a JSON array of objects. It panics on anything else.
func Objects(array any) (all []Object) {
	for _, item := range array.([]any) {
		all = append(all, item.(Object))
	}
	return all
}

// Column returns one field of each record.
func Column(records []Object, field string) (values []any) {
	for _, record := range records {
		values = append(values, record[field])
	}
	return values
}

// TimeOf reads a JSON field, and insists on RFC 3339 in UTC.
func TimeOf(t testing.TB, field any) time.Time {
	t.Helper()
	text, _ := field.(string)
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil || !strings.HasSuffix(text, "Z") {
		t.Fatalf("%v is not an RFC 3339 time in UTC", field)
	}
	return parsed
}
