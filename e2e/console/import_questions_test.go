package console

import (
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestAnImportsAnswersStayVisibleAndCanBeChanged(t *testing.T) {
	t.Parallel()
	s := harness.Deploy(t, harness.SQLite, harness.Local(weekly)).Start(t)
	b := newTab(t, s)
	answer := func(value string) *tab {
		t.Helper()
		return b.do(chromedp.SetValue(chromedp.CSS(`#outcome select:has([value="`+value+`"])`), value))
	}
	chosen := func() string {
		t.Helper()
		return run(b, chromedp.Evaluate[string](`[...document.querySelectorAll("#outcome select")].map(s => s.value).filter(Boolean).join(" ")`))
	}

	b.open("/console/import").fill("#consent_source", "Old form").
		choose("Name;Email;Notes\nZo\xe9;ana@example.org;\nBen;ben@example.org;rang to say enough\nCy;cy@example.org;met at the fair\n").
		submit("Preview the import", "Before anyone is imported").shows("“Zoé”", "“rang to say enough”", "Who are the people in readers.csv?").fits("import-questions")
	answer("windows-1252")
	answer("Notes=remarks")
	answer("readers.csv=confirmed").submit("Preview again", "Nothing has been changed yet").
		shows("1 carried over as subscribed "+ana, "2 not understood", ben+" (readers.csv, line 3) Its note “rang to say enough”").fits("import-answers")
	expect.Equal(t, "the answers", chosen(), "Notes=remarks windows-1252 readers.csv=confirmed")

	answer("rang to say enough=unsubscribed")
	expect.NoText(t, answer("met at the fair=confirmed").text(), "Import into")
	answer("Name=ignore").submit("Preview again", "2 carried over").shows(ben+" Notes: rang to say enough").
		submit("Import into The Weekly", "The import is done")
	expectStatus(t, s, cy, "confirmed")
	expectStatus(t, s, ben, "unsubscribed")
	expect.NoText(t, s.Read(t, "/v1/exports/subscribers").Body, "Zoé")
}

func TestTheImportButtonAndActivityNameTheListThatIsFilled(t *testing.T) {
	t.Parallel()
	const export = "email,list,status,unsubscribed_globally,suppressed\nana@example.org,weekly,confirmed,false,\n"
	s := harness.Deploy(t, harness.SQLite, harness.Local(weekly+offers)).Start(t)
	o := newOperator(t, s)
	send := func(fields ...string) *page {
		t.Helper()
		body, contentType := uploadOf(o.formToken(), export, append(fields, "consent_source", "old form")...)
		return o.send(http.MethodPost, "/console/import", body, "Content-Type", contentType)
	}
	send("list", "offers", "do", "import").shows("Nothing was imported", "choose “The lists named in the file”").lacks("--")
	send("list", "*").shows("Import into The Weekly")
	send("list", "offers", "column", "list=ignore").shows("Import into Workshops")
	send("list", "offers", "column", "list=ignore", "do", "import").shows("The import is done")
	expect.Equal(t, "subscriptions", []int{s.Count(t, "subscriptions"), s.Count(t, "subscriptions WHERE list = 'offers'")}, []int{1, 1})
	o.open("/console/activity").shows("Import 1 file into Workshops", "into the lists named in the export")
}
