package forms_test

import (
	"html"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/challenge/challengetest"
	"github.com/assent-mail/assent/internal/optin"
)

const (
	turnPath = "/api/newsletter/turn"
	// oneAtOnce has room for one mail at once, one turn for work and one for the button.
	oneAtOnce = "[limits]\nsurge_per_hour = 1\n"
	inLine    = "You’re in line"
)

// joinLineWithoutScripts presses the challenge page's button.
func (s *site) joinLineWithoutScripts(email string, more ...string) *page {
	s.t.Helper()
	fields := url.Values{"email": {email}, "consent": {"1"}, "waits": {"1"}}
	for i := 0; i < len(more); i += 2 {
		fields.Set(more[i], more[i+1])
	}
	return s.navigating().post(subscribePath, fields)
}

func (p *page) ticket() string {
	_, fields := p.form("ticket")
	return fields.Get("ticket")
}

func (s *site) askForTurn(ticket, solution any) harness.Reply {
	s.t.Helper()
	return s.Post(s.t, turnPath, object{"ticket": ticket, "solution": solution}, "Origin", app)
}

func TestAScriptGetsItsTurnForWorkOnItsOwnTicketOnAnyReplica(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Options{Config: allowApp + oneAtOnce})
		one, other := newSite(t, d.Start(t)), newSite(t, d.Start(t))
		one.signUpWith(ana, "").Expect(t, http.StatusAccepted)
		first := one.askForTurn(one.joinLineWithoutScripts(ben).ticket(), "").Expect(t, http.StatusAccepted).JSON(t)
		second := one.askForTurn(one.joinLineWithoutScripts(cy).ticket(), "").Expect(t, http.StatusAccepted).JSON(t)
		solution := challengetest.Solve(t, first["challenge"])
		one.Stop()

		other.askForTurn(second["ticket"], solution).Expect(t, http.StatusAccepted)
		for range 2 {
			came := other.askForTurn(first["ticket"], solution).Expect(t, http.StatusOK)
			expect.Text(t, came.Body, "is on its way")
			expect.Equal(t, "CORS", came.Header.Get("Access-Control-Allow-Origin"), app)
		}
		other.confirm(ben)
		expect.Equal(t, "mails still held", d.Count(t, "jobs WHERE state = 'unsolved'"), 1)
	})
}

func TestTheButtonTakesATurnAndOnlyThenLeadsToThePendingURL(t *testing.T) {
	const pending = "https://example.org/almost"
	s := start(t, oneAtOnce+strings.Replace(weekly, "form_version", `pending_url = "`+pending+"\"\nform_version", 1))
	s.signUpWith(ana, "").Expect(t, http.StatusAccepted)
	first, second := s.joinLineWithoutScripts(ben).says(http.StatusOK, inLine), s.joinLineWithoutScripts(cy)
	expect.NoText(t, first.at, "ben", "example.org")
	s.open(first.at).says(http.StatusOK, inLine)
	expect.Equal(t, "mails held before the press", s.Count(t, "jobs WHERE state = 'unsolved'"), 2)

	for range 2 {
		expect.Equal(t, "the page after the wait", first.submit("ticket").Header.Get("Location"), pending)
	}
	early := second.submit("ticket").says(http.StatusOK, inLine, "not your turn yet")
	s.confirm(ben)
	expect.Equal(t, "the page after the second wait", early.submit("ticket").Header.Get("Location"), pending)
	s.confirm(cy)
}

func TestEveryAddressAndTheHoneypotGetTheSameLine(t *testing.T) {
	s := start(t, oneAtOnce+"[blocked]\naddresses = [\"bot@example.org\"]\n")
	s.signUpWith(ana, "").Expect(t, http.StatusAccepted)
	seen := func(p *page) string { return strings.ReplaceAll(p.Body, p.ticket(), "") }
	fresh := s.joinLineWithoutScripts(ben)
	for _, p := range []*page{s.joinLineWithoutScripts(ana), s.joinLineWithoutScripts("bot@example.org"), s.joinLineWithoutScripts("eve@example.org", "website", "x")} {
		expect.Equal(t, "the page", seen(p), seen(fresh))
		expect.Equal(t, "the ticket's length", len(p.ticket()), len(fresh.ticket()))
	}
	s.joinLineWithoutScripts("no address", "website", "x").submit("ticket").says(http.StatusOK, "Check your inbox")
}

func TestAnExpiredOrDamagedTicketSaysWhatToDo(t *testing.T) {
	s := start(t, oneAtOnce)
	s.signUpWith(ana, "").Expect(t, http.StatusAccepted)
	waiting := s.joinLineWithoutScripts(ben, "locale", "de")
	for _, damaged := range []string{"", "x", waiting.ticket()[1:]} {
		expect.Equal(t, "the code", s.askForTurn(damaged, "").Expect(t, http.StatusGone).JSON(t)["code"], "expired")
	}
	s.Clock.Advance(optin.TicketLife)
	s.askForTurn(waiting.ticket(), "").Expect(t, http.StatusGone)
	s.open(waiting.at).says(http.StatusGone, "Erneut anmelden")
	waiting.submit("ticket").says(http.StatusGone, "Erneut anmelden")
}

func TestTheLineSpeaksTheSignupsLanguage(t *testing.T) {
	s := start(t, oneAtOnce)
	s.signUpWith(ana, "").Expect(t, http.StatusAccepted)
	for language, heading := range map[string]string{
		"en": inLine, "de": "Sie sind in der Warteschlange", "es": "Estás en la cola", "fr": "Vous êtes dans la file d’attente",
	} {
		expect.Text(t, html.UnescapeString(s.joinLineWithoutScripts(ben, "locale", language).Body), heading)
	}
}

func TestWithTheChallengeOffTheLineAsksForNoWork(t *testing.T) {
	s := start(t, oneAtOnce+"challenge = \"off\"\nip_per_minute = 3\n")
	s.signUpWith(ana, "").Expect(t, http.StatusAccepted)
	s.askForTurn(s.signUpWith(ben, "").JSON(t)["ticket"], "").Expect(t, http.StatusOK)
	s.SMTP.Wait(t, ben)
	ticket := s.signUpWith(cy, "").JSON(t)["ticket"]
	expect.Equal(t, "the challenge", s.askForTurn(ticket, "").Expect(t, http.StatusAccepted).JSON(t)["challenge"], nil)

	// Asking has a limit of its own, ten times the signups'.
	statuses := harness.Statuses(harness.AtOnce(60, func(int) harness.Reply { return s.askForTurn(ticket, "") }))
	if statuses[http.StatusAccepted] < 28 || statuses[http.StatusTooManyRequests] == 0 {
		t.Errorf("the answers were %v", statuses)
	}
}
