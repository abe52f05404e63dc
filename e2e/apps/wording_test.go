package apps_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/attempt"
)

const (
	laterWording  = "Send me The Weekly and its extras."
	germanWording = "Schickt mir den Wochenbrief."
	german        = "[lists.translations.de]\nname = \"Der Wochenbrief\"\nconsent_text = \"" + germanWording + "\"\n"
)

var weeklyV2 = strings.NewReplacer(harness.WeeklyWording, laterWording, `"v1"`, `"v2"`).Replace(weekly)

// expectWording follows a signup's mail to the ledger.
func expectWording(t *testing.T, s *harness.Replica, m *harness.Mail, version, text string) {
	t.Helper()
	expect.Text(t, m.Text, text)
	expect.Text(t, s.OpenLink(t, m.Link).Body, text)
	s.Confirm(t, m.Link)
	expect.Fields(t, s.Ledger(t, m.To)[0], object{"form_version": version, "consent_text": text})
}

func TestTheWordingThatAFormStatesIsRecordedWhateverTheSettingsSayNow(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		older := harness.Start(t, db, harness.Public(usual))
		older.Configure(t, top+weeklyV2+offers)
		newer := older.Start(t)
		v1 := attempt.Wording{List: "weekly", Name: "The Weekly", ConsentText: harness.WeeklyWording, FormVersion: "v1", PolicyVersion: "policy-1", Locale: "en"}
		v2 := v1
		v2.ConsentText, v2.FormVersion = laterWording, "v2"

		for i, s := range []*harness.Replica{older, newer} {
			for j, shown := range []attempt.Wording{v1, v2} {
				for field, value := range (object{"form_version": shown.FormVersion, "wordings": []string{shown.ID()}}) {
					expectWording(t, s, signUpWith(t, s, fmt.Sprint(field, i, ".", j, ana), object{field: value}), shown.FormVersion, shown.ConsentText)
				}
			}
		}
		expectWording(t, newer, signUpWith(t, newer, ana, nil), "v2", laterWording)
		c := startClaim(t, newer, "42", ben, object{"subscribe": object{"lists": []string{"weekly"}, "form_version": "v1"}})
		expectWording(t, newer, c.Mail, "v1", harness.WeeklyWording)

		two := []string{"weekly", "offers"}
		expect.Text(t, signUpWith(t, newer, cy, object{"lists": two, "form_version": "v1"}).Text, harness.WeeklyWording, harness.OffersWording)
		postSignup(t, newer, cy, object{"form_version": "v3"}).ExpectBadField(t, "form_version")
		postSignup(t, newer, cy, object{"lists": two, "wordings": []string{v1.ID(), "unknown"}}).ExpectBadField(t, "wordings")
	})
}

func TestAWordingThatChangesUnderItsLabelIsWarnedOf(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual)).Reconfigure(t, top+weeklyV2)
		expect.NoText(t, s.Logs.String(), "consent_text has changed")
		s = s.Reconfigure(t, top+strings.Replace(weeklyV2, "extras", "adverts", 1))
		expect.Text(t, s.Logs.String(), "consent_text has changed and form_version has not")
	})
}

func TestProofKeepsTheWordingOfTheSignupThroughLaterEdits(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		m := signUpWith(t, s, ana, nil, "X-Forwarded-For", "192.0.2.1")
		s = s.Reconfigure(t, top+weeklyV2)
		s.Confirm(t, m.Link, "X-Forwarded-For", "192.0.2.2")
		proof := s.Call(t, "/v1/proofs/lookup", object{"email": ana}).Expect(t, http.StatusOK).Body
		expect.Text(t, proof, harness.WeeklyWording, `"v1"`, "192.0.2.1", "192.0.2.2")
		expect.NoText(t, proof, laterWording)
	})
}

func TestTheWordingIsInTheNamedLanguageThenTheHeadersThenTheLists(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(top+weekly+german+offers+"locale = \"fr\"\n"))
		for i, c := range []struct{ list, named, header, language, text string }{
			{"weekly", "de", "en", "de", germanWording},
			{"weekly", "en", "de", "en", harness.WeeklyWording},
			{"weekly", "", "de-CH, en;q=0.5", "de", germanWording},
			{"weekly", "tlh", "de-CH", "de", germanWording},
			{"weekly", "tlh", "", "en", harness.WeeklyWording},
			{"weekly", "es", "", "es", harness.WeeklyWording},
			{"offers", "", "ja", "fr", harness.OffersWording},
		} {
			email := fmt.Sprint(i, ana)
			first := signUpWith(t, s, email, object{"lists": []string{c.list}, "locale": c.named}, "Accept-Language", c.header)
			s.Post(t, "/api/newsletter/resend", object{"email": email, "list": c.list}, "Accept-Language", "es").Expect(t, http.StatusAccepted)
			again := s.NextMail(t, email)
			for _, m := range []*harness.Mail{first, again} {
				expect.Text(t, m.HTML, `lang="`+c.language+`"`)
				expect.Text(t, m.Text, c.text)
			}
			s.Confirm(t, again.Link)
			expect.Fields(t, s.Ledger(t, email)[0], object{"consent_text": c.text})
		}

		s = s.Reconfigure(t, top+weeklyV2+strings.Replace(german, germanWording, "Neu.", 1))
		s.Call(t, "/v1/subscriptions", object{"email": ben, "consent": true, "locale": "de", "form_version": "v1"}).Expect(t, http.StatusAccepted)
		expectWording(t, s, s.NextMail(t, ben), "v1", germanWording)
		expectWording(t, s, startClaim(t, s, "42", cy, ticked("weekly"), object{"locale": "de-AT"}).Mail, "v2", "Neu.")
	})
}
