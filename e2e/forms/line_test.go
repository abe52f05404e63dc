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
func joinLineWithoutScripts(t *testing.T, s *harness.Browser, email string, more ...string) *harness.Page {
	t.Helper()
	fields := url.Values{"email": {email}, "consent": {"1"}, "waits": {"1"}}
	for i := 0; i < len(more); i += 2 {
		fields.Set(more[i], more[i+1])
	}
	return s.With("Sec-Fetch-Mode", "navigate").SendForm(subscribePath, fields)
}

func ticketOn(t *testing.T, p *harness.Page) string {
	fields := p.FormWithField(t, "ticket").Fields
	return fields.Get("ticket")
}

func askForTurn(t *testing.T, s *harness.Browser, ticket, solution any) harness.Reply {
	t.Helper()
	return s.Post(t, turnPath, object{"ticket": ticket, "solution": solution}, "Origin", app)
}

func TestAScriptGetsItsTurnForWorkOnItsOwnTicketOnAnyReplica(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Options{Config: allowApp + oneAtOnce})
		one, other := d.Start(t).Browser(t), d.Start(t).Browser(t)
		signUpWith(t, one, ana, "").Expect(t, http.StatusAccepted)
		first := askForTurn(t, one, ticketOn(t, joinLineWithoutScripts(t, one, ben)), "").Expect(t, http.StatusAccepted).JSON(t)
		second := askForTurn(t, one, ticketOn(t, joinLineWithoutScripts(t, one, cy)), "").Expect(t, http.StatusAccepted).JSON(t)
		solution := challengetest.Solve(t, first["challenge"])
		one.Stop()

		askForTurn(t, other, second["ticket"], solution).Expect(t, http.StatusAccepted)
		for range 2 {
			came := askForTurn(t, other, first["ticket"], solution).Expect(t, http.StatusOK)
			expect.Text(t, came.Body, "is on its way")
			expect.Equal(t, "CORS", came.Header.Get("Access-Control-Allow-Origin"), app)
		}
		confirm(t, other, ben)
		expect.Equal(t, "mails still held", d.Count(t, "jobs WHERE state = 'unsolved'"), 1)
	})
}

func TestTheButtonTakesATurnAndOnlyThenLeadsToThePendingURL(t *testing.T) {
	const pending = "https://example.org/almost"
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(oneAtOnce+strings.Replace(weekly, "form_version", `pending_url = "`+pending+"\"\nform_version", 1))).Browser(t)
	signUpWith(t, s, ana, "").Expect(t, http.StatusAccepted)
	first, second := joinLineWithoutScripts(t, s, ben).Says(http.StatusOK, inLine), joinLineWithoutScripts(t, s, cy)
	expect.NoText(t, first.At(), "ben", "example.org")
	s.Open(first.At()).Says(http.StatusOK, inLine)
	expect.Equal(t, "mails held before the press", s.Count(t, "jobs WHERE state = 'unsolved'"), 2)

	for range 2 {
		expect.Equal(t, "the page after the wait", first.Submit("ticket").Header.Get("Location"), pending)
	}
	early := second.Submit("ticket").Says(http.StatusOK, inLine, "not your turn yet")
	confirm(t, s, ben)
	expect.Equal(t, "the page after the second wait", early.Submit("ticket").Header.Get("Location"), pending)
	confirm(t, s, cy)
}

func TestEveryAddressAndTheHoneypotGetTheSameLine(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(oneAtOnce+"[blocked]\naddresses = [\"bot@example.org\"]\n")).Browser(t)
	signUpWith(t, s, ana, "").Expect(t, http.StatusAccepted)
	seen := func(p *harness.Page) string { return strings.ReplaceAll(p.Body, ticketOn(t, p), "") }
	fresh := joinLineWithoutScripts(t, s, ben)
	for _, p := range []*harness.Page{joinLineWithoutScripts(t, s, ana), joinLineWithoutScripts(t, s, "bot@example.org"), joinLineWithoutScripts(t, s, "eve@example.org", "website", "x")} {
		expect.Equal(t, "the page", seen(p), seen(fresh))
		expect.Equal(t, "the ticket's length", len(ticketOn(t, p)), len(ticketOn(t, fresh)))
	}
	joinLineWithoutScripts(t, s, "no address", "website", "x").Submit("ticket").Says(http.StatusOK, "Check your inbox")
}

func TestAnExpiredOrDamagedTicketSaysWhatToDo(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(oneAtOnce)).Browser(t)
	signUpWith(t, s, ana, "").Expect(t, http.StatusAccepted)
	waiting := joinLineWithoutScripts(t, s, ben, "locale", "de")
	for _, damaged := range []string{"", "x", ticketOn(t, waiting)[1:]} {
		expect.Equal(t, "the code", askForTurn(t, s, damaged, "").Expect(t, http.StatusGone).JSON(t)["code"], "expired")
	}
	s.Clock.Advance(optin.TicketLife)
	askForTurn(t, s, ticketOn(t, waiting), "").Expect(t, http.StatusGone)
	s.Open(waiting.At()).Says(http.StatusGone, "Erneut anmelden")
	waiting.Submit("ticket").Says(http.StatusGone, "Erneut anmelden")
}

func TestTheLineSpeaksTheSignupsLanguage(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(oneAtOnce)).Browser(t)
	signUpWith(t, s, ana, "").Expect(t, http.StatusAccepted)
	for language, heading := range map[string]string{
		"en": inLine, "de": "Sie sind in der Warteschlange", "es": "Estás en la cola", "fr": "Vous êtes dans la file d’attente",
	} {
		expect.Text(t, html.UnescapeString(joinLineWithoutScripts(t, s, ben, "locale", language).Body), heading)
	}
}

func TestWithTheChallengeOffTheLineAsksForNoWork(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(oneAtOnce+"challenge = \"off\"\nip_per_minute = 3\n")).Browser(t)
	signUpWith(t, s, ana, "").Expect(t, http.StatusAccepted)
	askForTurn(t, s, signUpWith(t, s, ben, "").JSON(t)["ticket"], "").Expect(t, http.StatusOK)
	s.SMTP.Wait(t, ben)
	ticket := signUpWith(t, s, cy, "").JSON(t)["ticket"]
	expect.Equal(t, "the challenge", askForTurn(t, s, ticket, "").Expect(t, http.StatusAccepted).JSON(t)["challenge"], nil)

	// Asking has a limit of its own, ten times the signups'.
	statuses := harness.Statuses(harness.AtOnce(60, func(int) harness.Reply { return askForTurn(t, s, ticket, "") }))
	if statuses[http.StatusAccepted] < 28 || statuses[http.StatusTooManyRequests] == 0 {
		t.Errorf("the answers were %v", statuses)
	}
}
