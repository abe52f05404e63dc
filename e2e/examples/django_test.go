//go:build django

package examples

import (
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// startDjango runs the example as a database user who has only the documented grants, and returns its address.
func startDjango(t *testing.T) (*harness.Replica, string) {
	d := harness.Deploy(t, harness.Postgres, harness.Options{Config: read(t, "django", "assent.toml")})
	role, databaseURL := d.GrantSQL(t)
	d.Exec(t, `GRANT CREATE ON SCHEMA public TO `+role)
	database, err := url.Parse(databaseURL)
	expect.NoError(t, err)
	password, _ := database.User.Password()
	a := &app{t: t, environ: append(os.Environ(), "PYTHONUNBUFFERED=1", "PYTHONDONTWRITEBYTECODE=1",
		"PGHOST="+database.Hostname(), "PGPORT="+database.Port(), "PGUSER="+role, "PGPASSWORD="+password,
		"PGDATABASE="+strings.TrimPrefix(database.Path, "/"))}

	// Django does not say which port it got for 0.
	free, err := net.Listen("tcp", "127.0.0.1:0")
	expect.NoError(t, err)
	address := free.Addr().String()
	expect.NoError(t, free.Close())
	folder, python := "../../examples/django", os.Getenv("ASSENT_TEST_PYTHON")
	a.run(folder, python, "manage.py", "makemigrations", "--check", "--dry-run")
	a.run(folder, python, "manage.py", "migrate")
	a.start(folder, python, "manage.py", "runserver", "--noreload", address)
	harness.Eventually(t, "Django answers", func() bool {
		reply, err := http.Get("http://" + address + "/signup")
		return err == nil && reply.Body.Close() == nil
	})
	return d.Start(t), "http://" + address
}

func TestTheDjangoApp(t *testing.T) {
	s, app := startDjango(t)
	b := newBrowser(t)
	says := func(words string) {
		t.Helper()
		harness.Eventually(t, "the page says "+words, func() bool { return strings.Contains(b.text("body"), words) })
	}
	click := func(action string) { b.do(chromedp.Click(chromedp.CSS(`form[action="` + action + `"] button`))) }

	signUp := func(name, email string, tick bool) {
		b.open(app).shows("Sign up")
		for field, text := range map[string]string{"username": name, "password1": "a long secret", "password2": "a long secret"} {
			b.do(chromedp.SendKeys(chromedp.CSS(`[name="`+field+`"]`), text))
		}
		b.submit("form", email, tick)
		says("Check your inbox")
	}

	signUp("ana", ana, true)
	first := s.NextMail(t, ana)
	click("/send-again")
	s.AwaitRows(t, `verifications WHERE reason = 'cooldown'`, 1)
	b.open(app)
	says("its link still works")
	s.OpenLink(t, first.Link).Press()
	b.open(app)
	says(ana + " is verified, and gets The Weekly")

	b.submit(`form[action="/"]`, ben, false)
	says(ben + " is not verified")
	second := s.NextMail(t, ben)
	expect.Text(t, second.Subject, "new email address")
	s.OpenLink(t, second.Link).Press()
	b.open(app)
	says(ben + " is verified, and gets The Weekly")
	s.ExpectEligibility(t, "weekly", map[string]string{ana: "unsubscribed", ben: "confirmed"})

	b.submit(`form[action="/"]`, ana, false)
	s.OpenLink(t, s.NextMail(t, ana).Link).Press()
	s.ExpectEligibility(t, "weekly", map[string]string{ana: "confirmed", ben: "unsubscribed"})

	b.open(app)
	click("/delete")
	b.shows("Sign up")
	s.AwaitRows(t, "sql_requests", 0)
	s.ExpectMailed(t, ana, ana, ben)
	for _, table := range []string{"verifications", "verified_addresses", "subscribers"} {
		expect.Equal(t, table, s.Count(t, table), 0)
	}

	// Only the address's owner learns that it is subscribed, and in any spelling.
	for reader, typed := range map[string]string{"cy@example.org": "cy@example.org", "dee@example.org": "Dee@example.org"} {
		s.Join(t, reader, "weekly")
		signUp(typed, typed, false)
		says(typed + " is not verified.")
		s.OpenLink(t, s.NextMail(t, typed).Link).Press()
		b.open(app)
		says(typed + " is verified, and gets The Weekly")
		click("/delete")
		b.shows("Sign up")
	}
}
