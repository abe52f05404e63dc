package flows_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// expectBadField goes on after a failure, as it is used on tables of input.
func expectBadField(t *testing.T, what string, reply harness.Reply, field string) {
	t.Helper()
	if reply.Status != http.StatusUnprocessableEntity || reply.JSON(t)["field"] != field {
		t.Errorf("%s: got %d %.300s, want a 422 that names %s", what, reply.Status, reply.Body, field)
	}
}

func expectRedirect(t *testing.T, reply harness.Reply, to string) {
	t.Helper()
	expect.Equal(t, "the redirect", reply.Redirect(t), to)
}

func expectStatuses(t *testing.T, replies []harness.Reply, want map[int]int) {
	t.Helper()
	expect.Equal(t, "answers by status", harness.Statuses(replies), want)
}

// expectSameAnswer allows for the two headers that differ between any two answers.
func expectSameAnswer(t *testing.T, what string, got, want harness.Reply) {
	t.Helper()
	for _, reply := range []*harness.Reply{&got, &want} {
		reply.Header = reply.Header.Clone()
		reply.Header.Del("Date")
		reply.Header.Del("X-Request-Id")
	}
	expect.Equal(t, what, got, want)
}

func expectRetryAfter(t *testing.T, reply harness.Reply, atMost time.Duration) time.Duration {
	t.Helper()
	seconds, err := strconv.Atoi(reply.Header.Get("Retry-After"))
	wait := time.Duration(seconds) * time.Second
	if err != nil || wait <= 0 || wait > atMost {
		t.Fatalf("got Retry-After %q, want seconds up to %v", reply.Header.Get("Retry-After"), atMost)
	}
	return wait
}

// expectRefusedBy tells a constraint's refusal from a mistake in the test's SQL.
func expectRefusedBy(t *testing.T, err error, constraint string) {
	t.Helper()
	if err == nil || !strings.Contains(strings.ToLower(err.Error()), constraint) {
		t.Errorf("the database answered %v, want a refusal with %q", err, constraint)
	}
}

// wholeText is an answer's headers and body.
func wholeText(reply harness.Reply) string { return fmt.Sprintln(reply.Header, reply.Body) }
