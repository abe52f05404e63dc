package browser

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/internal/address"
)

func TestAHintNeitherBlocksNorRewrites(t *testing.T) {
	t.Parallel()
	const typo = "ana@gmial.com"
	r := harness.Start(t, harness.SQLite, harness.Local(""))
	b := newBrowser(t).open(r.URL)
	// The click lands only if the hint moves nothing.
	b.Do(chromedp.SendKeys(chromedp.ID("email"), typo), chromedp.Click(chromedp.CSS(".choice input")))
	b.comesToSay("Did you mean gmail.com?").press(mainButton).shows(checkInbox)
	r.SMTP.Wait(t, typo)
}

// The cases are model-made.
func TestHintsAreForSlipsAndNotForRealDomains(t *testing.T) {
	t.Parallel()
	want := map[string]string{
		"gmial.com": "gmail.com", "GMAI.com ": "gmail.com", "gnail.com": "gmail.com", "gmaill.com": "gmail.com", "mgail.com": "gmail.com",
		"gmail.con": "gmail.com", "gmail.co": "gmail.com", "gmail.cmo": "gmail.com", "gmailcom": "gmail.com", "gmail,com": "gmail.com",
		"hotmial.co.uk": "hotmail.co.uk", "yaho.fr": "yahoo.fr", "outlok.com": "outlook.com", "iclould.com": "icloud.com",
		"aol.con": "aol.com", "gmx.nett": "gmx.net", "tonline.de": "t-online.de",
	}
	for _, real := range slices.Concat(address.LargeProviders, []string{
		"", "email.com", "cloud.com", "mail.de", "gmx.fr", "gmx.us", "hotmail.be", "hotmail.se", "yahoo.com.ar", "yahoo.co.id", "outlook.cl",
		"live.be", "love.com", "sky.co", "aon.com", "ge.com", "max.com", "msg.com", "wahoo.com", "poster.de", "web.dev", "wp.com", "photon.me",
		"example.org", "apple.com", "google.com", "zoom.com", "bücher.example", "mail.example.com",
	}) {
		want[real] = ""
	}
	domains, _ := json.Marshal(slices.Collect(maps.Keys(want)))
	got := await[map[string]string](newBrowser(t).open(harness.Start(t, harness.SQLite, harness.Local("")).URL), fmt.Sprintf(`
		const field = document.querySelector("#email"), hint = document.querySelector("#hint")
		return Object.fromEntries(%s.map(domain => {
			field.value = "ana@" + domain
			field.dispatchEvent(new Event("blur"))
			return [domain, hint.innerText.replace(/^Did you mean (.+)\?$/, "$1")]
		}))`, domains))
	for domain, meant := range want {
		if hinted, tried := got[domain]; !tried || hinted != meant {
			t.Errorf("%q: got the hint %q, want %q", domain, hinted, meant)
		}
	}
}
