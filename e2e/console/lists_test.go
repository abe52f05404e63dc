package console

import (
	"net/http"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestTheFormToCopySignsUpInTheWordsThatItShows(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(strings.Replace(weekly, "by email.", "<by> email.", 1)+"[lists.translations.de]\nname = \"Die Woche\"\nconsent_text = \"Ja, bitte.\"\n"))
	o := newOperator(t, s)
	pasted := harness.Reply{Body: harness.TextOf(harness.Elements(o.open("/console/lists").Root, "pre")[1])}.HTML(t)
	action, fields := (&page{operator: o, Document: pasted}).shows("Send me The Weekly <by> email.").form("Subscribe")
	expect.Equal(t, "the box before it is ticked", fields.Get("consent"), "")
	fields.Set("email", ana)
	fields.Set("consent", "1")
	newVisitor(t, s).post(action, fields, "Sec-Fetch-Site", "cross-site", "Accept-Language", "de").has(http.StatusAccepted)
	expect.Text(t, s.SMTP.Wait(t, ana).Text, "Send me The Weekly <by> email.")

	o.open("/console/mails/html?list=weekly&language=de").shows("Die Woche", "Ja, bitte.")
	o.open("/console/mails").shows("Link to a reader’s data")
}

func TestADeploymentWithoutListsHasEveryPage(t *testing.T) {
	t.Parallel()
	o := newOperator(t, harness.Start(t, harness.SQLite, harness.Local(`lists = []`)))
	for _, path := range pages {
		o.open(path).has(http.StatusOK)
	}
	o.open("/console").shows("No verifications in the last 30 days")
}

func TestTheFormToCopyAsksOnlyForFieldsThatHaveALabel(t *testing.T) {
	t.Parallel()
	const fields = `fields = [{ key = "city", label = "City" }, { key = "tags" }]` + "\n"
	o := newOperator(t, harness.Start(t, harness.SQLite, harness.Local(weekly+fields)))
	form := harness.TextOf(harness.Elements(o.open("/console/lists").Root, "pre")[1])
	expect.Text(t, form, `name="fields.city"`, `accept-charset="utf-8"`)
	expect.NoText(t, form, "fields.tags")
}
