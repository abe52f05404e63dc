package browser

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestTheEmbedAsksForFieldsAndPromisesAnOffer(t *testing.T) {
	t.Parallel()
	r, b := embed(t, allowSite+offers+weekly+`
fields = [{ key = "company", label = "Company <b>$&" }, { key = "tags" }]
offers = [{ key = "guide", name = "The <i>Guide", url = "https://example.org/guide.pdf" }]
`, `data-offer="guide"`)
	b.comesToSay("you get The <i>Guide.").comesToSay("Company <b>$& (optional)")
	expect.NoText(t, b.Text(), "tags", "Send me <b>offers")
	b.Do(chromedp.SendKeys(chromedp.CSS(`[name="fields.company"]`), "Acme"))
	b.fillInEmbed("#place0", ana).comesToSay(checkInbox)

	b.open(r.NextMail(t, ana).Link).press(mainButton).shows(subscribed, "Open The <i>Guide")
	expect.Equal[any](t, "the fields", r.Subscriber(t, ana)["fields"], harness.Object{"company": "Acme"})
}
