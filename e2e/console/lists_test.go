package console

import (
	"net/http"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestTheFormToCopySignsUpInTheWordsThatItShows(t *testing.T) {
	t.Parallel()
	s := start(t, harness.SQLite, strings.Replace(weekly, "by email.", "<by> email.", 1)+"[lists.translations.de]\nname = \"Die Woche\"\nconsent_text = \"Ja, bitte.\"\n")
	o := s.operator()
	pasted, err := html.Parse(strings.NewReader(textOf(harness.Elements(o.open("/console/lists").root, "pre")[1])))
	expect.NoError(t, err)
	action, fields := (&page{operator: o, root: pasted}).shows("Send me The Weekly <by> email.").form("Subscribe")
	expect.Equal(t, "the box before it is ticked", fields.Get("consent"), "")
	fields.Set("email", ana)
	fields.Set("consent", "1")
	s.visitor().post(action, fields, "Sec-Fetch-Site", "cross-site", "Accept-Language", "de").has(http.StatusAccepted)
	expect.Text(t, s.SMTP.Wait(t, ana).Text, "Send me The Weekly <by> email.")

	o.open("/console/mails/html?list=weekly&language=de").shows("Die Woche", "Ja, bitte.")
}

func TestADeploymentWithoutListsHasEveryPage(t *testing.T) {
	t.Parallel()
	o := start(t, harness.SQLite, `lists = []`).operator()
	for _, path := range pages {
		o.open(path).has(http.StatusOK)
	}
	o.open("/console").shows("No verifications in the last 30 days")
}
