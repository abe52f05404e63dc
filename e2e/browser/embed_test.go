package browser

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness"
)

const offers = `
[[lists]]
key = "offers"
name = "Offers"
consent_text = "Send me <b>offers</b>."
form_version = "7"
policy_version = "7"
policy_url = "https://example.org/privacy"
ask_first_name = true
`

// embed opens a site that allows no inline style or script, and gives it script tags with these attributes.
func embed(t *testing.T, config string, attributes ...string) (*harness.Replica, *tab) {
	t.Helper()
	var r *harness.Replica
	ready := make(chan struct{})
	site := strings.Replace(serve(t, func(string) string {
		<-ready
		page := fmt.Sprintf(`<meta http-equiv="Content-Security-Policy" content="default-src %s data:"><main>`, r.URL)
		for i, more := range attributes {
			page += fmt.Sprintf(`<div id="place%d"><script src="%s/embed.js" %s async></script></div>`, i, r.URL, more)
		}
		return page + `<footer></footer></main>`
	}), "127.0.0.1", "localhost", 1)
	r = harness.Start(t, harness.SQLite, harness.Local(strings.Replace(config, "SITE", site, 1)))
	close(ready)
	b := newBrowser(t)
	b.ExpectRefusalAt(r.URL + "/api/newsletter/")
	return r, b.open(site + "/?source=%00&utm_source=podcast")
}

const allowSite = "allowed_origins = [\"SITE\"]\n"

func (b *tab) fillInEmbed(place, email string) *tab {
	b.T.Helper()
	b.Do(chromedp.SendKeys(chromedp.CSS(place+" [name=email]"), email), chromedp.Click(chromedp.CSS(place+" [type=checkbox]")), chromedp.Click(chromedp.CSS(place+" button")))
	return b
}

func TestTwoEmbedsOnOnePageEachSignUpForTheirOwnList(t *testing.T) {
	t.Parallel()
	r, b := embed(t, allowSite+weekly+offers, `data-list="weekly"`, `data-list="offers" data-source="blog" data-target="footer"`)
	b.comesToSay("Send me The Weekly by email.").comesToSay("Send me <b>offers</b>.")
	got := await[string](b, `const all = selector => [...document.querySelectorAll(selector)]
		const ids = all("[id]").map(element => element.id), shown = all("input").filter(input => input.checkVisibility())
		return JSON.stringify([shown.map(input => input.name), shown.every(input => input.labels.length == 1), all(":checked").length,
			new Set(ids).size == ids.length, getComputedStyle(all("form")[0]).display])`)
	if want := `[["email","list","first_name","email","list"],true,0,true,"grid"]`; got != want {
		t.Errorf("the fields, their labels, the ticks, the IDs and the styles are\n%s, want\n%s", got, want)
	}

	b.Do(chromedp.SendKeys(chromedp.CSS("footer [name=first_name]"), "Ana"))
	b.fillInEmbed("footer", ana).comesToSay(checkInbox)
	b.fillInEmbed("#place0", ben)
	r.SMTP.Wait(t, ben)
	if r.Count(t, `attempts WHERE source = 'podcast'`) != 1 {
		t.Error("the form without data-source did not pass on the page's own")
	}
	if b.RequestsTo("solver.js") > 0 {
		t.Error("it loaded the solver without need")
	}
	b.open(r.SMTP.Wait(t, ana).Link).press(mainButton).shows(subscribed, "Offers")
	if r.Count(t, `consent_events WHERE list = 'offers' AND source = 'blog' AND form_version = '7'`) != 1 || r.Count(t, `subscribers WHERE first_name = 'Ana'`) != 1 {
		t.Error("the ledger or the subscriber lacks what the form gave")
	}
}

func TestTheEmbedShowsAMistakeAndAHintAndSolvesTheChallenge(t *testing.T) {
	t.Parallel()
	r, b := embed(t, allowSite+always+weekly+offers, "")
	b.fillInEmbed("main", "ana@gmial").comesToSay("not an email address")
	if !await[bool](b, `return document.activeElement.matches("[name=email][aria-invalid=true]")`) {
		t.Error("the focus is not on the field at fault")
	}
	b.Do(chromedp.KeyEvent(".com"), chromedp.Focus(chromedp.CSS("button")))
	b.comesToSay("Did you mean gmail.com?").Do(chromedp.Click(chromedp.CSS("button")))
	b.comesToSay(checkInbox)
	if mail := r.SMTP.Wait(t, "ana@gmial.com"); !strings.Contains(mail.Text, "The Weekly") || strings.Contains(mail.Text, "Offers") {
		t.Errorf("the mail is not about the one list that was ticked:\n%s", mail.Text)
	}
}

func TestTheEmbedLeadsToTheSitesOwnPendingPage(t *testing.T) {
	t.Parallel()
	_, b := embed(t, allowSite+weekly+fmt.Sprintf("pending_url = %q", otherSite(t, "")+"/pending"), "")
	b.fillInEmbed("main", ana).arrivesAt("/pending")
}

func TestTheEmbedSaysInTheConsoleWhatIsWrong(t *testing.T) {
	t.Parallel()
	for want, c := range map[string]struct{ config, attributes string }{
		"/console/publisher":    {weekly, ""},
		"no such list":          {allowSite + weekly, `data-list="weekyl"`},
		"exists in data-target": {allowSite + weekly, `data-target="#nowhere"`},
	} {
		_, b := embed(t, c.config, c.attributes)
		harness.Eventually(t, "the console says "+want, func() bool { return strings.Contains(b.Console(), want) })
		if await[int](b, `return document.forms.length`) > 0 {
			t.Errorf("%s: it drew a form that cannot work", want)
		}
	}
}
