package delivery_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

const (
	ana = "ana@example.org"
	ben = "ben@example.org"
	cy  = "cy@example.org"

	// unthrottled leaves only the daily cap on.
	unthrottled = "[limits]\nip_per_minute = 0\ncooldown = \"0s\"\nsurge_per_hour = 0\n"

	// Spans of time, for links that live the default 30 minutes.
	pastRetries  = time.Minute
	pastHalfLife = 16 * time.Minute
	pastLife     = 31 * time.Minute
)

func readers(count int) (emails []string) {
	for i := range count {
		emails = append(emails, fmt.Sprintf("reader%d@example.org", i))
	}
	return emails
}

// subscribeAcross spreads signups over the replicas, from several clients at once.
func subscribeAcross(t *testing.T, replicas []*harness.Replica, emails []string) {
	t.Helper()
	const clients = 10
	var all sync.WaitGroup
	for client := range clients {
		all.Go(func() {
			for i := client; i < len(emails); i += clients {
				replica := replicas[i%len(replicas)]
				reply := replica.Subscribe(t, emails[i])
				// On a busy machine a transaction may time out, and the answer then asks for a retry.
				for tries := 0; reply.Status == http.StatusServiceUnavailable && tries < 30; tries++ {
					time.Sleep(time.Second)
					reply = replica.Subscribe(t, emails[i])
				}
				if reply.Status != http.StatusAccepted {
					t.Errorf("a signup got %d: %s", reply.Status, reply.Body)
				}
			}
		})
	}
	all.Wait()
}

// signups returns the attempts of an address as the operator sees them, oldest first.
func signups(t *testing.T, r *harness.Replica, email string) (attempts []harness.Object) {
	t.Helper()
	for _, signup := range r.Signups(t, email) {
		if attempt, mailed := signup["attempt"].(harness.Object); mailed {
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

func expectProblem(t *testing.T, attempt harness.Object, words string) {
	t.Helper()
	if problem, _ := attempt["delivery_problem"].(string); !strings.Contains(problem, words) {
		t.Errorf("the delivery problem %q does not mention %q", problem, words)
	}
}

// awaitFailures waits until so many failed tries have been stored.
func awaitFailures(t *testing.T, d *harness.Deployment, count int) {
	t.Helper()
	d.AwaitLog(t, "mail not sent", count)
}

// confirm opens a newsletter link on one replica and presses its button on another, or the same.
func confirm(t *testing.T, opener, presser *harness.Replica, email, link string) {
	t.Helper()
	opened := opener.OpenLink(t, link)
	opened.Browser.Replica = presser
	opened.Browser.Open(opened.URL.String()).PostTo(presser).Expect(t, http.StatusSeeOther)
	subscription := harness.Objects(opener.Subscriber(t, email)["subscriptions"])[0]
	expect.Fields(t, subscription, harness.Object{"status": "confirmed"})
}

// expectOneEach waits for the outbox, then checks that these addresses got one mail each over SMTP, and nobody else any.
func expectOneEach(t *testing.T, d *harness.Deployment, emails ...string) {
	t.Helper()
	d.Drain(t)
	d.ExpectMailed(t, emails...)
}

// damagePayloads overwrites what the waiting jobs of a kind hold sealed.
func damagePayloads(t *testing.T, d *harness.Deployment, kind string) {
	t.Helper()
	d.Exec(t, `UPDATE jobs SET payload = $1 WHERE kind = $2`, []byte("damaged"), kind)
}
