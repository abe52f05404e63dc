package console

import (
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestActivityListsAllEdgesAndTheReportDownloadsInTheReadersLanguage(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(weekly))
	s.Post(t, "/api/newsletter/subscribe", harness.Object{"email": ana, "consent": true, "locale": "fr"})
	s.Confirm(t, s.NextMail(t, ana).Link)
	verify(t, s, "42", ben)
	o := newOperator(t, s)

	expect.Text(t, o.find(ana).press("Download all their").Body, "Vos données personnelles", ana)
	expect.Text(t, o.find("42").press("Download all their").Body, "Your personal data", ben)
	s.Erase(t, harness.Object{"email": ben})
	for range 100 {
		s.Leave(t, ana, "weekly")
	}

	o.open("/console/activity").shows("Record an opt-out (list=weekly)", "By the API", "Show older").lacks("Sign in ASSENT")
	hundredth := s.ReadObject(t, "/v1/audit?order=newest")["next"].(string)
	o.open("/console/activity?after="+hundredth).shows("Erase a person", "Download all data", "Sign in").lacks("Show older", ben)
	o.open("/console/activity?via=console&action=access-report").shows("Download all data").lacks("opt-out", "Sign in ASSENT")
	o.open("/console/activity?day=2020-01-01").shows("Nothing matches")
	o.open("/console/activity?day=yesterday").has(http.StatusUnprocessableEntity)
}
