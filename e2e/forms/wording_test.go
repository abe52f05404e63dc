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
		s := harness.Start(t, db, harness.Options{Config: weekly + offers}).Browser(t)
		s.Subscribe(t, "reader@example.org", "offers")
		confirm(t, s, "reader@example.org")
		hosted, preferences := s.Open("/?list=weekly"), s.Open(preferencesOf(t, s, "reader@example.org"))
		described := s.Open("/api/newsletter/form?list=weekly&locale=de").JSON(t)

		s.Stop()
		s.Configure(t, strings.NewReplacer(weeklyWording, "New words.", germanWording, "Neue Worte.", "form-1", "form-2").Replace(weekly)+offers)
		s.Replica = s.Start(t)

		hosted.Submit("email", "email", ana, "consent", "1")
		preferences.Submit("consent", "consent", "1")
		s.SendForm(subscribePath, url.Values{"email": {ben}, "consent": {"on"}, "list": {"weekly"}, "form_version": {"form-1"}})
		s.Post(t, subscribePath, object{"email": cy, "consent": true, "list": "weekly", "wordings": []any{described["lists"].([]any)[0].(object)["wording"]}})
		for email, want := range map[string]string{ana: weeklyWording, "reader@example.org": weeklyWording, ben: weeklyWording, cy: germanWording} {
			confirm(t, s, email)
			expect.Equal[any](t, "the wording of "+email, agreedTo(t, s, email), want)
		}

		// A tick does not move to words that the reader has not seen.
		hosted.Submit("email", "email", "typo", "consent", "1").Says(http.StatusUnprocessableEntity, "New words.").SaysNot("checked")
		hosted.Submit("email", "email", ana, "consent", "1", "wordings", "unknown").Says(http.StatusUnprocessableEntity, "New words.").SaysNot("checked")
	})
}

func TestTheHostedFormShowsOneListAndAsksForANameWhereThatIsSet(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(weekly+offers)).Browser(t)
	s.Open("/").Says(http.StatusOK, "The Weekly", "Offers", `name="first_name"`)
	s.Open("/?list=gone").Says(http.StatusOK, "The Weekly", "Offers")
	s.Open("/?list=weekly").Says(http.StatusOK, "The Weekly").SaysNot("Offers", "first_name")

	again := s.Open("/?list=offers").Submit("email", "email", "ana", "first_name", "Ana", "consent", "1", "source", "poster")
	again.Says(http.StatusUnprocessableEntity, "Offers").SaysNot("The Weekly").Submit("email", "email", ana).Says(http.StatusAccepted)
	confirm(t, s, ana)
	expect.Equal(t, "the first name", s.Subscriber(t, ana)["first_name"], "Ana")
	expect.Equal(t, "lines in the ledger", s.Count(t, "consent_events WHERE list = 'offers' AND source = 'poster'"), 1)
}
