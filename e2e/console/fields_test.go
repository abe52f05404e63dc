package console

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
)

func TestAnOperatorKeepsAColumnAndChangesAnAddress(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(weekly+`fields = [{ key = "last_name", label = "Last name" }]`))
	b := newTab(t, s).open("/console/import").fill("#consent_source", "Old form").
		choose("Email,Status,Surname\nana@example.org,subscribed,<b>Lee\ndee@example.org,bounced,\n").
		submit("Preview the import", "Keep columns as the list’s fields")
	b.do(chromedp.SetValue(chromedp.CSS("#field-last_name"), "Surname=field:last_name")).
		submit("Preview again", "“Surname” as the field last_name").fits("import-fields").
		submit("Import into The Weekly", "The import is done")

	b.ExpectRefusalAt(s.URL + "/console/readers/")
	b.find(ana).shows("Last name <b>Lee").fits("reader-fields").press("Change their address").
		fill("#new_email", dee).press("Send the confirmation mail").shows("No mail was sent", "after a bounce").fits("move")
	b.do(chromedp.SetValue(chromedp.CSS("#new_email"), ben)).press("Send the confirmation mail").shows("on its way", ana)
	s.ConfirmCode(t, ben, s.NextMail(t, ben).Code)
	b.find(ana).shows("They changed their address")
	b.find(ben).shows("Last name <b>Lee", "in place of an earlier address").fits("reader-moved").
		press("Erase this person").shows("They had the address " + ana + " before").fits("erase-moved")

	for to, words := range map[string]string{ben: "has now", dee: "after a bounce", "cy": "not an email address"} {
		expect.Text(t, program.Run(t.Context(), s.Env, "move", ben, to).Expect(t, 1).Stderr, words)
	}
	expect.Text(t, program.Run(t.Context(), s.Env, "move", ana, cy).Expect(t, 1).Stderr, "subscribed to no list")
	expect.Text(t, program.Run(t.Context(), s.Env, "move", ben, cy).Expect(t, 0).Stdout, "weekly")
	s.ConfirmCode(t, cy, s.NextMail(t, cy).Code)
	s.ExpectEligibility(t, "weekly", map[string]string{ben: "unsubscribed", cy: "confirmed"})
	b.open("/console/activity").shows("Start a change of address", "assent move")
}

func TestADownloadIsNotShownAsASignupThatWaits(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite,
		harness.Local(weekly+`offers = [{ key = "guide", name = "Guide", url = "https://example.org/guide" }]`))
	join(t, s, ana)
	s.Post(t, "/api/newsletter/subscribe", harness.Object{"email": ana, "consent": true, "offer": "guide"})
	s.NextMail(t, ana)
	newOperator(t, s).open("/console/readers/"+s.LookUp(t, ana).ID(t)).shows("Asked for a download").
		lacks("Waiting for them to confirm", "Send a new confirmation mail")
}
