package forms_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestTheLedgerHasTheWordingThatAFormShowedBeforeItChanged(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := newSite(t, harness.Start(t, db, harness.Options{Config: weekly + offers}))
		s.Subscribe(t, "reader@example.org", "offers")
		s.confirm("reader@example.org")
		hosted, preferences := s.open("/?list=weekly"), s.open(s.preferencesOf("reader@example.org"))
		described := s.open("/api/newsletter/form?list=weekly&locale=de").JSON(t)

		s.Stop()
		s.Configure(t, strings.NewReplacer(weeklyWording, "New words.", germanWording, "Neue Worte.", "form-1", "form-2").Replace(weekly)+offers)
		s.Replica = s.Start(t)

		hosted.submit("email", "email", ana, "consent", "1")
		preferences.submit("consent", "consent", "1")
		s.post(subscribePath, url.Values{"email": {ben}, "consent": {"on"}, "list": {"weekly"}, "form_version": {"form-1"}})
		s.Post(t, subscribePath, object{"email": cy, "consent": true, "list": "weekly", "wordings": []any{described["lists"].([]any)[0].(object)["wording"]}})
		for email, want := range map[string]string{ana: weeklyWording, "reader@example.org": weeklyWording, ben: weeklyWording, cy: germanWording} {
			s.confirm(email)
			expect.Equal[any](t, "the wording of "+email, s.agreedTo(email), want)
		}

		// A tick does not move to words that the reader has not seen.
		hosted.submit("email", "email", "typo", "consent", "1").says(http.StatusUnprocessableEntity, "New words.").saysNot("checked")
		hosted.submit("email", "email", ana, "consent", "1", "wordings", "unknown").says(http.StatusUnprocessableEntity, "New words.").saysNot("checked")
	})
}

func TestTheHostedFormShowsOneListAndAsksForANameWhereThatIsSet(t *testing.T) {
	s := start(t, weekly+offers)
	s.open("/").says(http.StatusOK, "The Weekly", "Offers", `name="first_name"`)
	s.open("/?list=gone").says(http.StatusOK, "The Weekly", "Offers")
	s.open("/?list=weekly").says(http.StatusOK, "The Weekly").saysNot("Offers", "first_name")

	again := s.open("/?list=offers").submit("email", "email", "ana", "first_name", "Ana", "consent", "1", "source", "poster")
	again.says(http.StatusUnprocessableEntity, "Offers").saysNot("The Weekly").submit("email", "email", ana).says(http.StatusAccepted)
	s.confirm(ana)
	expect.Equal(t, "the first name", s.Subscriber(s.t, ana)["first_name"], "Ana")
	expect.Equal(t, "lines in the ledger", s.Count(t, "consent_events WHERE list = 'offers' AND source = 'poster'"), 1)
}
