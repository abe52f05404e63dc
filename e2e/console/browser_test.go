package console

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/chromium"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// The tasks share one Chromium, which is slow to start.
func TestSupportTasksInABrowser(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(weekly))
	b := newTab(t, s)

	// "I never got the mail."
	s.Subscribe(t, ana, "weekly").Expect(t, http.StatusAccepted)
	first := s.SMTP.Wait(t, ana)
	s.Drain(t)
	s.Bounce(t, ana)
	b.find(ana).shows("All mail to this address is stopped").fill("#reason", "Her mailbox was full").press("Allow mail again").
		shows("Mail was allowed again", "Her mailbox was full").
		press("Send a new confirmation mail").shows("on its way", "In the console: Send a new confirmation mail", "By ASSENT_API_KEY")
	second := s.SMTP.Wait(t, ana)
	expect.Equal(t, "the operator's attempts", s.Count(t, `attempts WHERE origin = 'operator'`), 1)
	s.Drain(t)
	expectStatus(t, s, ana, "pending")
	expect.Text(t, s.Do(t, http.MethodGet, first.Link, "").Header.Get("Location"), "/newsletter/invalid")
	newVisitor(t, s).post("/api/newsletter/code", url.Values{"email": {ana}, "code": {second.Code}})
	expectStatus(t, s, ana, "confirmed")

	b.do(chromium.Command(emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Asia/Kolkata"}))
	expect.NoText(t, b.find(ana).shows("GMT+5:30").text(), "UTC")

	// "Prove that I subscribed."
	expect.Text(t, b.find(ana).download("Download proof of consent", "proof-*.html"), ana, "Send me The Weekly by email")

	// "Take me off the list."
	b.press("Unsubscribe from The Weekly").shows("You cannot undo this")
	expectStatus(t, s, ana, "confirmed")
	b.press("Unsubscribe").shows("Unsubscribed from The Weekly", "entered in this console", "In the console: Download the proof")
	expectStatus(t, s, ana, "unsubscribed")

	// "Forget me."
	b.press("Erase this person")
	s.LookUp(t, ana).Expect(t, http.StatusOK)
	receipt := b.press("Erase for good").download("Download the receipt", "erasure-*.json")
	s.LookUp(t, ana).Expect(t, http.StatusNotFound)
	b.ExpectRefusalAt(s.URL + "/console/readers/")
	b.back("has been erased already").back("No longer on record")
	expect.NoText(t, receipt, "example.org")
	s.Do(t, http.MethodPost, "/v1/erasures", `{"receipt":`+receipt+`}`, "Authorization", "Bearer "+harness.APIKey, "Content-Type", "application/json").Expect(t, http.StatusOK)
	b.find(ana).shows("This address was erased")

	// Moving in: the file is chosen once, and Assent asks about what it does not know.
	b.open("/console/import").choose(strings.Replace(oldList, "Cy,subscribed", "Cy,gold", 1)).submit("Preview the import", "What does “gold” mean").
		do(chromedp.SetValue(chromedp.CSS("#question-0"), "gold=confirmed")).submit("Preview again", "There are subscribed readers").
		fill("#consent_source", "Old form").submit("Preview the import", "Nothing has been changed yet").shows("1 carried over", "1 kept out, because they were erased")
	expect.NoText(t, b.fill("#consent_source", "s").text(), "Import into")
	s.LookUp(t, cy).Expect(t, http.StatusNotFound)
	b.submit("Preview the import", "Nothing has been changed yet").submit("Import into The Weekly", "The import is done")
	expectStatus(t, s, cy, "confirmed")

	// The sign-in ends while the import's page is open.
	b.open("/console/import").choose(oldList)
	s.Clock.Advance(12 * time.Hour)
	b.press("Preview the import").shows("nothing was imported").fill("#key", harness.APIKey).press("Sign in").shows("Preview the import")

	// Moving out.
	expect.Text(t, b.open("/console/export").download("Download for a spreadsheet", "subscribers-*.csv"), ben, cy)
	b.press("Sign out").shows("You are signed out").open("/console/activity").shows("API key")
}
