package binary_test

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

const (
	ana = "ana@example.org"
	ben = "ben@example.org"
)

func deploy(t *testing.T, db harness.Database) *harness.Deployment {
	t.Helper()
	return harness.Deploy(t, db, harness.Options{Config: "[limits]\nip_per_minute = 0\nsurge_per_hour = 0\n"})
}

func reader(number int) string { return fmt.Sprintf("reader%d@example.org", number) }

var attemptField = regexp.MustCompile(`name="attempt" value="([^"]+)"`)

// confirm opens a newsletter link and presses its button.
func (s server) confirm(t *testing.T, link string) {
	t.Helper()
	page := s.follow(t, link)
	field := attemptField.FindStringSubmatch(page.Body)
	if field == nil {
		t.Fatalf("the link leads to a page with no button: %s", page.Body)
	}
	pressed := s.Do(t, http.MethodPost, "/api/newsletter/confirm", url.Values{"attempt": {field[1]}}.Encode(),
		"Cookie", page.cookie, "Content-Type", "application/x-www-form-urlencoded").Expect(t, http.StatusSeeOther)
	if next := pressed.Header.Get("Location"); !strings.Contains(next, "/newsletter/confirmed") {
		t.Fatalf("the button leads to %s", next)
	}
}

type visit struct {
	harness.Reply
	cookie string
}

// follow opens a link that sets a cookie and redirects to a page.
func (s server) follow(t *testing.T, link string) visit {
	t.Helper()
	opened := s.Do(t, http.MethodGet, link, "").Expect(t, http.StatusSeeOther)
	cookie, _, _ := strings.Cut(opened.Header.Get("Set-Cookie"), ";")
	return visit{s.Do(t, http.MethodGet, opened.Header.Get("Location"), "", "Cookie", cookie).Expect(t, http.StatusOK), cookie}
}

func (p *process) awaitOutput(t *testing.T, words string) {
	t.Helper()
	harness.Eventually(t, "the process prints "+words, func() bool { return strings.Contains(p.output(), words) })
}

func (p *process) expectUnsaid(t *testing.T, secrets ...string) {
	t.Helper()
	for _, secret := range secrets {
		if strings.Contains(p.output(), secret) {
			t.Errorf("the process printed %q", secret)
		}
	}
}
