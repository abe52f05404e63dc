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

func TestTheNamedLanguageWinsThenTheBrowsersThenTheLists(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(weekly+offers+`locale = "es"`)).Browser(t)
	s.Browser(t, "Accept-Language", "de-CH, en;q=0.8").Open("/?locale=fr").ExpectLanguage("fr")
	s.Browser(t, "Accept-Language", "de-CH, en;q=0.8").Open("/?locale=tlh").ExpectLanguage("de")
	s.Browser(t, "Accept-Language", "ja").Open("/?list=offers").ExpectLanguage("es")
	s.Browser(t, "Accept-Language", "ja").Open("/?list=weekly&locale=%00").ExpectLanguage("en")
	s.Browser(t, "Accept-Language", "fr").Open("/nothing").ExpectLanguage("fr").Says(http.StatusNotFound, "Il n’y a rien")
	s.Browser(t, "Accept-Language", "de").Open("/newsletter/confirmed").ExpectLanguage("de")

	// Words that a list lacks in the page's language are marked with their own.
	s.Open("/?locale=de").Says(http.StatusOK, "<span><strong>Der Wochenbrief", germanWording, `<span lang="es"><strong>Offers`)
}

func TestASignupKeepsItsLanguageInAnyBrowser(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Options{Config: weekly + offers}).Browser(t).Browser(t, "Accept-Language", "de-CH")
		s.Open("/?list=weekly").Submit("email", "email", ana, "consent", "1").ExpectLanguage("de").Says(http.StatusAccepted, "Postfach")
		first := s.SMTP.Wait(t, ana)
		s.Drain(t)
		s.Clock.Advance(time.Hour)

		// The answer is in the asker's language, which tells nothing of the address; the mail is in the signup's.
		s = s.Browser(t, "Accept-Language", "fr")
		resend := func(email string) *harness.Page {
			return s.SendForm(resendPath, url.Values{"email": {email}, "list": {"weekly"}})
		}
		s.Open(first.Link).ExpectLanguage("de").Submit("attempt").ExpectLanguage("de").Says(http.StatusAccepted)
		s.SMTP.Wait(t, ana)
		s.Drain(t)
		s.Clock.Advance(time.Minute)
		expect.Equal(t, "the answer to a resend", resend(ana).ExpectLanguage("fr").Body, resend(ben).Body)
		mail := s.SMTP.Wait(t, ana)
		expect.Equal(t, "the subject", mail.Subject, first.Subject)

		asked := s.Open(mail.Link).ExpectLanguage("de").Says(http.StatusOK, germanWording)
		s.Open(strings.TrimSuffix(asked.At(), "&locale=de")).ExpectLanguage("de")
		s.Browser(t, "Accept-Language", "fr").Open(asked.At()).ExpectLanguage("de").Says(http.StatusOK, `name="code"`)
		done := asked.Submit("attempt").ExpectLanguage("de").Says(http.StatusOK, "Der Wochenbrief")
		expect.Equal(t, "the last page", atWithoutID(done), "/newsletter/confirmed?id=ID&locale=de")
		expect.Equal[any](t, "the ledger's wording", agreedTo(t, s, ana), germanWording)

		preferences := s.Open(preferencesOf(t, s, ana)).ExpectLanguage("de").Says(http.StatusOK, "„Der Wochenbrief“ abbestellen?")
		preferences.Submit("consent", "consent", "1").ExpectLanguage("de")
		s.Open(s.SMTP.Wait(t, ana).Link).ExpectLanguage("de").Says(http.StatusOK, `<span lang="en"><strong>Offers`)
		preferences.Submit("action").ExpectLanguage("de").Says(http.StatusOK, "abbestellt")
	})
}

func TestEnglishKeepsItsURLsAndWinsOverTheBrowserToo(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(weekly)).Browser(t)
	for email, browser := range map[string]*harness.Browser{ana: s.Browser(t, "Accept-Language", "en"), ben: s.Browser(t, "Accept-Language", "de")} {
		s.Post(t, subscribePath, object{"email": email, "consent": true, "locale": "en"}).Expect(t, http.StatusAccepted)
		expect.Equal(t, "the last page", atWithoutID(confirm(t, browser, email).ExpectLanguage("en")), "/newsletter/confirmed?id=ID")
	}
	for email, c := range map[string]struct{ language, want string }{cy: {"en", "/verify/confirmed?id=ID"}, "di@example.org": {"es", "/verify/confirmed?id=ID&locale=es"}} {
		verify(t, s, email, object{"locale": c.language})
		expect.Equal(t, "the last page", atWithoutID(confirm(t, s.Browser(t, "Accept-Language", "de"), email).ExpectLanguage(c.language)), c.want)
	}
	expect.Equal(t, "where a damaged link leads", s.Browser(t, "Accept-Language", "de").Open("/api/verify/confirm?token=x").ExpectLanguage("de").At(), "/verify/invalid")
}

func TestMistakesAreExplainedInTheReadersLanguage(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local("[limits]\nip_per_minute = 0"+weekly+offers)).Browser(t)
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
		s.SendForm(subscribePath, fields).ExpectLanguage("de").Says(http.StatusUnprocessableEntity, html.EscapeString(c.want))
		problem := s.Do(t, http.MethodPost, subscribePath, fields.Encode(), "Content-Type", harness.FormType, "Accept", "application/json").JSON(t)
		if detail, _ := problem["detail"].(string); problem["field"] != c.field || !strings.Contains(detail, c.want) {
			t.Errorf("%s=%.20q: got %v", c.field, c.value, problem)
		}
	}
	// What only a developer can mend stays in English, and is marked so.
	s.Browser(t, "Accept-Language", "es").Open(subscribePath).ExpectLanguage("es").Says(http.StatusMethodNotAllowed, "No hemos podido", `<p lang="en">This address takes only`)
}

func TestTheIPLimitSpeaksTheFormsLanguage(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local("[limits]\nip_per_minute = 1")).Browser(t)
	form := s.Browser(t, "Accept-Language", "de").Open("/?locale=fr")
	form.Submit("email", "email", ana, "consent", "1").Says(http.StatusAccepted)
	form.Submit("email", "email", ben, "consent", "1").ExpectLanguage("fr").Says(http.StatusTooManyRequests, "Trop de demandes")
}
