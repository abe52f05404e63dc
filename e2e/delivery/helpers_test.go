package delivery_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
)

const (
	ana = "ana@example.org"
	ben = "ben@example.org"
	cy  = "cy@example.org"

	// unthrottled leaves only the daily cap on.
	unthrottled = "[limits]\nip_per_minute = 0\ncooldown = \"0s\"\nsurge_per_hour = 0\n"

	// relayDown stands for an outage. Closing the relay's port would let another test take it.
	relayDown = "421 4.3.2 Service not available"

	// Spans of time, for links that live the default 30 minutes.
	pastRetries  = time.Minute
	pastHalfLife = 16 * time.Minute
	pastLife     = 31 * time.Minute
)

func deploy(t *testing.T, db harness.Database) *harness.Deployment {
	t.Helper()
	return harness.Deploy(t, db, harness.Options{Config: unthrottled})
}

func readers(count int) (emails []string) {
	for i := range count {
		emails = append(emails, fmt.Sprintf("reader%d@example.org", i))
	}
	return emails
}

func subscribe(t *testing.T, r *harness.Replica, emails ...string) {
	t.Helper()
	for _, email := range emails {
		r.Subscribe(t, email).Expect(t, http.StatusAccepted)
	}
}

// subscribeAcross spreads signups over the replicas, from several clients at once.
func subscribeAcross(t *testing.T, replicas []*harness.Replica, emails []string) {
	t.Helper()
	const clients = 10
	var all sync.WaitGroup
	for client := range clients {
		all.Go(func() {
			for i := client; i < len(emails); i += clients {
				if reply := replicas[i%len(replicas)].Subscribe(t, emails[i]); reply.Status != http.StatusAccepted {
					t.Errorf("a signup got %d: %s", reply.Status, reply.Body)
				}
			}
		})
	}
	all.Wait()
}

// verify creates a verification for the user whose ID is the address, and returns the attempt's ID.
func verify(t *testing.T, r *harness.Replica, email string) string {
	t.Helper()
	return r.Verify(t, email, "first", email).Expect(t, http.StatusCreated).JSON(t)["id"].(string)
}

func verification(t *testing.T, r *harness.Replica, id string) harness.Object {
	t.Helper()
	return r.Read(t, "/v1/email-verifications/"+id).Expect(t, http.StatusOK).JSON(t)
}

func subscriber(t *testing.T, r *harness.Replica, email string) harness.Object {
	t.Helper()
	return r.Subscriber(t, email)
}

// signups returns the attempts of an address as the operator sees them, oldest first.
func signups(t *testing.T, r *harness.Replica, email string) (attempts []harness.Object) {
	t.Helper()
	path := fmt.Sprintf("/v1/subscribers/%s/signups", subscriber(t, r, email)["id"])
	for _, signup := range r.Read(t, path).Expect(t, http.StatusOK).JSON(t)["data"].([]any) {
		if attempt, mailed := signup.(harness.Object)["attempt"].(harness.Object); mailed {
			attempts = append(attempts, attempt)
		}
	}
	return attempts
}

func lastSignup(t *testing.T, r *harness.Replica, email string) harness.Object {
	t.Helper()
	attempts := signups(t, r, email)
	return attempts[len(attempts)-1]
}

// expectFields takes name, value pairs.
func expectFields(t *testing.T, object harness.Object, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := object[pairs[i]]; got != pairs[i+1] {
			t.Errorf("%s is %v, want %s, in %v", pairs[i], got, pairs[i+1], object)
		}
	}
}

func expectProblem(t *testing.T, attempt harness.Object, words string) {
	t.Helper()
	if problem, _ := attempt["delivery_problem"].(string); !strings.Contains(problem, words) {
		t.Errorf("the delivery problem %q does not mention %q", problem, words)
	}
}

func awaitLog(t *testing.T, d *harness.Deployment, words string, times int) {
	t.Helper()
	harness.Eventually(t, "the log says "+words, func() bool { return strings.Count(d.Logs.String(), words) >= times })
}

// awaitFailures waits until so many failed tries have been stored.
func awaitFailures(t *testing.T, d *harness.Deployment, count int) {
	t.Helper()
	awaitLog(t, d, "mail not sent", count)
}

var attemptField = regexp.MustCompile(`name="attempt" value="([^"]+)"`)

// confirm opens a newsletter link on one replica and presses its button on another, or the same.
func confirm(t *testing.T, opener, presser *harness.Replica, email, link string) {
	t.Helper()
	opened := opener.Do(t, http.MethodGet, link, "").Expect(t, http.StatusSeeOther)
	cookie, _, _ := strings.Cut(opened.Header.Get("Set-Cookie"), ";")
	page := presser.Do(t, http.MethodGet, opened.Header.Get("Location"), "", "Cookie", cookie)
	field := attemptField.FindStringSubmatch(page.Body)
	if field == nil {
		t.Fatalf("the link leads to %s, which has no button", opened.Header.Get("Location"))
	}
	presser.Do(t, http.MethodPost, "/api/newsletter/confirm", url.Values{"attempt": {field[1]}}.Encode(),
		"Cookie", cookie, "Content-Type", "application/x-www-form-urlencoded").Expect(t, http.StatusSeeOther)
	expectFields(t, subscriber(t, opener, email)["subscriptions"].([]any)[0].(harness.Object), "status", "confirmed")
}

// expectOneEach waits for the outbox, then checks that these addresses got one mail each over SMTP, and nobody else any.
func expectOneEach(t *testing.T, d *harness.Deployment, emails ...string) {
	t.Helper()
	d.Drain(t)
	for _, email := range emails {
		if got := len(d.SMTP.Messages(email)); got != 1 {
			t.Errorf("%s got %d mails, want 1", email, got)
		}
	}
	if got := d.SMTP.Count(); got != len(emails) {
		t.Fatalf("%d mails went over SMTP, want %d", got, len(emails))
	}
}

// damagePayloads overwrites what the waiting jobs of a kind hold sealed.
func damagePayloads(t *testing.T, d *harness.Deployment, kind string) {
	t.Helper()
	if _, err := d.SQL(t).Exec(`UPDATE jobs SET payload = $1 WHERE kind = $2`, []byte("damaged"), kind); err != nil {
		t.Fatal(err)
	}
}
