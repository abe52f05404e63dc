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

var weeklyV2 = strings.NewReplacer(weeklyWording, laterWording, `"v1"`, `"v2"`).Replace(weekly)

// expectWording follows a signup's mail to the ledger.
func (s site) expectWording(t *testing.T, m *mail, version, text string) {
	t.Helper()
	expect.Text(t, m.Text, text)
	expect.Text(t, s.open(t, m.Link).text, text)
	s.confirm(t, m.Link)
	expectFields(t, s.ledger(t, m.To)[0], object{"form_version": version, "consent_text": text})
}

func TestTheWordingThatAFormStatesIsRecordedWhateverTheSettingsSayNow(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		older := start(t, db, usual)
		older.Configure(t, top+weeklyV2+offers)
		newer := launch(t, older.Deployment)
		v1 := attempt.Wording{List: "weekly", Name: "The Weekly", ConsentText: weeklyWording, FormVersion: "v1", PolicyVersion: "policy-1", Locale: "en"}
		v2 := v1
		v2.ConsentText, v2.FormVersion = laterWording, "v2"

		for i, s := range []site{older, newer} {
			for j, shown := range []attempt.Wording{v1, v2} {
				for field, value := range (object{"form_version": shown.FormVersion, "wordings": []string{shown.ID()}}) {
					s.expectWording(t, s.signUp(t, fmt.Sprint(field, i, ".", j, ana), object{field: value}), shown.FormVersion, shown.ConsentText)
				}
			}
		}
		newer.expectWording(t, newer.signUp(t, ana, nil), "v2", laterWording)
		c := newer.claim(t, "42", ben, object{"subscribe": object{"lists": []string{"weekly"}, "form_version": "v1"}})
		newer.expectWording(t, c.mail, "v1", weeklyWording)

		two := []string{"weekly", "offers"}
		expect.Text(t, newer.signUp(t, cy, object{"lists": two, "form_version": "v1"}).Text, weeklyWording, offersWording)
		expectProblem(t, newer.postSignup(t, cy, object{"form_version": "v3"}), http.StatusUnprocessableEntity, "form_version")
		expectProblem(t, newer.postSignup(t, cy, object{"lists": two, "wordings": []string{v1.ID(), "unknown"}}), http.StatusUnprocessableEntity, "wordings")
	})
}

func TestAWordingThatChangesUnderItsLabelIsWarnedOf(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual).restart(t, top+weeklyV2)
		expect.NoText(t, s.Logs.String(), "consent_text has changed")
		s = s.restart(t, top+strings.Replace(weeklyV2, "extras", "adverts", 1))
		expect.Text(t, s.Logs.String(), "consent_text has changed and form_version has not")
	})
}

func TestProofKeepsTheWordingOfTheSignupThroughLaterEdits(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		m := s.signUp(t, ana, nil, "X-Forwarded-For", "192.0.2.1")
		s = s.restart(t, top+weeklyV2)
		s.confirm(t, m.Link, "X-Forwarded-For", "192.0.2.2")
		proof := s.Call(t, "/v1/proofs/lookup", object{"email": ana}).Expect(t, http.StatusOK).Body
		expect.Text(t, proof, weeklyWording, `"v1"`, "192.0.2.1", "192.0.2.2")
		expect.NoText(t, proof, laterWording)
	})
}

func TestTheWordingIsInTheNamedLanguageThenTheHeadersThenTheLists(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, top+weekly+german+offers+"locale = \"fr\"\n")
		for i, c := range []struct{ list, named, header, language, text string }{
			{"weekly", "de", "en", "de", germanWording},
			{"weekly", "en", "de", "en", weeklyWording},
			{"weekly", "", "de-CH, en;q=0.5", "de", germanWording},
			{"weekly", "tlh", "de-CH", "de", germanWording},
			{"weekly", "tlh", "", "en", weeklyWording},
			{"weekly", "es", "", "es", weeklyWording},
			{"offers", "", "ja", "fr", offersWording},
		} {
			email := fmt.Sprint(i, ana)
			first := s.signUp(t, email, object{"lists": []string{c.list}, "locale": c.named}, "Accept-Language", c.header)
			s.Post(t, "/api/newsletter/resend", object{"email": email, "list": c.list}, "Accept-Language", "es").Expect(t, http.StatusAccepted)
			again := s.nextMail(t, email)
			for _, m := range []*mail{first, again} {
				expect.Text(t, m.HTML, `lang="`+c.language+`"`)
				expect.Text(t, m.Text, c.text)
			}
			s.confirm(t, again.Link)
			expectFields(t, s.ledger(t, email)[0], object{"consent_text": c.text})
		}

		s = s.restart(t, top+weeklyV2+strings.Replace(german, germanWording, "Neu.", 1))
		s.Call(t, "/v1/subscriptions", object{"email": ben, "consent": true, "locale": "de", "form_version": "v1"}).Expect(t, http.StatusAccepted)
		s.expectWording(t, s.nextMail(t, ben), "v1", germanWording)
		s.expectWording(t, s.claim(t, "42", cy, ticked("weekly"), object{"locale": "de-AT"}).mail, "v2", "Neu.")
	})
}
