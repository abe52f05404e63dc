package forms_test

import (
	"html"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func (s *site) preferring(languages string) *site {
	browser := newSite(s.t, s.Replica)
	browser.headers = []string{"Accept-Language", languages}
	return browser
}

func (p *page) speaks(tag string) *page {
	p.site.t.Helper()
	expect.Equal(p.site.t, "the language of "+p.at, harness.Attributes(harness.Elements(p.root, "html")[0])["lang"], tag)
	return p
}

func TestTheNamedLanguageWinsThenTheBrowsersThenTheLists(t *testing.T) {
	s := start(t, weekly+offers+`locale = "es"`)
	s.preferring("de-CH, en;q=0.8").open("/?locale=fr").speaks("fr")
	s.preferring("de-CH, en;q=0.8").open("/?locale=tlh").speaks("de")
	s.preferring("ja").open("/?list=offers").speaks("es")
	s.preferring("ja").open("/?list=weekly&locale=%00").speaks("en")
	s.preferring("fr").open("/nothing").speaks("fr").says(http.StatusNotFound, "Il n’y a rien")
	s.preferring("de").open("/newsletter/confirmed").speaks("de")

	// Words that a list lacks in the page's language are marked with their own.
	s.open("/?locale=de").says(http.StatusOK, "<span><strong>Der Wochenbrief", germanWording, `<span lang="es"><strong>Offers`)
}

func TestASignupKeepsItsLanguageInAnyBrowser(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := newSite(t, harness.Start(t, db, harness.Options{Config: weekly + offers})).preferring("de-CH")
		s.open("/?list=weekly").submit("email", "email", ana, "consent", "1").speaks("de").says(http.StatusAccepted, "Postfach")
		first := s.SMTP.Wait(t, ana)
		s.Drain(t)
		s.Clock.Advance(time.Hour)

		// The answer is in the asker's language, which tells nothing of the address; the mail is in the signup's.
		s = s.preferring("fr")
		resend := func(email string) *page { return s.post(resendPath, url.Values{"email": {email}, "list": {"weekly"}}) }
		s.open(first.Link).speaks("de").submit("attempt").speaks("de").says(http.StatusAccepted)
		s.SMTP.Wait(t, ana)
		s.Drain(t)
		s.Clock.Advance(time.Minute)
		expect.Equal(t, "the answer to a resend", resend(ana).speaks("fr").Body, resend(ben).Body)
		mail := s.SMTP.Wait(t, ana)
		expect.Equal(t, "the subject", mail.Subject, first.Subject)

		asked := s.open(mail.Link).speaks("de").says(http.StatusOK, germanWording)
		s.open(strings.TrimSuffix(asked.at, "&locale=de")).speaks("de")
		s.preferring("fr").open(asked.at).speaks("de").says(http.StatusOK, `name="code"`)
		done := asked.submit("attempt").speaks("de").says(http.StatusOK, "Der Wochenbrief")
		expect.Equal(t, "the last page", done.atWithoutID(), "/newsletter/confirmed?id=ID&locale=de")
		expect.Equal[any](t, "the ledger's wording", s.agreedTo(ana), germanWording)

		preferences := s.open(s.preferencesOf(ana)).speaks("de").says(http.StatusOK, "„Der Wochenbrief“ abbestellen?")
		preferences.submit("consent", "consent", "1").speaks("de")
		s.open(s.SMTP.Wait(t, ana).Link).speaks("de").says(http.StatusOK, `<span lang="en"><strong>Offers`)
		preferences.submit("action").speaks("de").says(http.StatusOK, "abbestellt")
	})
}

func TestEnglishKeepsItsURLsAndWinsOverTheBrowserToo(t *testing.T) {
	s := start(t, weekly)
	for email, browser := range map[string]*site{ana: s.preferring("en"), ben: s.preferring("de")} {
		s.Post(t, subscribePath, object{"email": email, "consent": true, "locale": "en"}).Expect(t, http.StatusAccepted)
		expect.Equal(t, "the last page", browser.confirm(email).speaks("en").atWithoutID(), "/newsletter/confirmed?id=ID")
	}
	for email, c := range map[string]struct{ language, want string }{cy: {"en", "/verify/confirmed?id=ID"}, "di@example.org": {"es", "/verify/confirmed?id=ID&locale=es"}} {
		s.verify(email, object{"locale": c.language})
		expect.Equal(t, "the last page", s.preferring("de").confirm(email).speaks(c.language).atWithoutID(), c.want)
	}
	expect.Equal(t, "where a damaged link leads", s.preferring("de").open("/api/verify/confirm?token=x").speaks("de").at, "/verify/invalid")
}

func TestMistakesAreExplainedInTheReadersLanguage(t *testing.T) {
	s := start(t, "[limits]\nip_per_minute = 0"+weekly+offers)
	for _, c := range []struct{ field, value, want string }{
		{"email", "", "Bitte geben Sie Ihre E-Mail-Adresse ein"},
		{"email", "ana", "ein @ und eine Domain"},
		{"email", "a na@example.org", "vor dem @"},
		{"email", "ana@example", "nach dem @"},
		{"email", strings.Repeat("a", 65) + "@example.org", "zu lang"},
		{"consent", "", "Einwilligung"},
		{"list", "", "mindestens einen"},
		{"list", "monthly", "gibt es nicht"},
		{"first_name", strings.Repeat("é", 256), "Vorname muss eine Zeile Text mit höchstens 255"},
		{"source", "a\nb", "Formularfeld source"},
		{"form_version", "never", "Wortlaut"},
	} {
		fields := url.Values{"email": {ana}, "consent": {"on"}, "list": {"weekly"}, "locale": {"de"}, "first_name": {strings.Repeat("é", 255)}}
		fields.Set(c.field, c.value)
		s.post(subscribePath, fields).speaks("de").says(http.StatusUnprocessableEntity, html.EscapeString(c.want))
		problem := s.Do(t, http.MethodPost, subscribePath, fields.Encode(), "Content-Type", formType, "Accept", "application/json").JSON(t)
		if detail, _ := problem["detail"].(string); problem["field"] != c.field || !strings.Contains(detail, c.want) {
			t.Errorf("%s=%.20q: got %v", c.field, c.value, problem)
		}
	}
	// What only a developer can mend stays in English, and is marked so.
	s.preferring("es").open(subscribePath).speaks("es").says(http.StatusMethodNotAllowed, "No hemos podido", `<p lang="en">This address takes only`)
}

func TestTheIPLimitSpeaksTheFormsLanguage(t *testing.T) {
	s := start(t, "[limits]\nip_per_minute = 1")
	form := s.preferring("de").open("/?locale=fr")
	form.submit("email", "email", ana, "consent", "1").says(http.StatusAccepted)
	form.submit("email", "email", ben, "consent", "1").speaks("fr").says(http.StatusTooManyRequests, "Trop de demandes")
}
