package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/chromium"
	"github.com/assent-mail/assent/internal/templates/templatestest"
)

const inGerman = "[lists.translations.de]\nname = \"Der Wochenbrief\"\nconsent_text = \"Senden Sie mir den Wochenbrief.\"\n"

func (b *tab) preferring(languages string) *tab {
	b.T.Helper()
	b.Do(chromium.Command(network.SetExtraHTTPHeaders, network.SetExtraHTTPHeadersParams{Headers: network.Headers{"Accept-Language": languages}}))
	return b
}

func TestTheWholeSignupIsInTheReadersLanguage(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Local(weekly+inGerman))
	b := newBrowser(t).preferring("de-CH").open(r.URL).shows("„Der Wochenbrief“ abonnieren", "Senden Sie mir den Wochenbrief.")
	b.ExpectRefusalAt(r.URL + subscribePath)
	b.fillInSignup("ana@gmailcom").shows("„Der Wochenbrief“ abonnieren", "keine E-Mail-Adresse").comesToSay("Meinten Sie gmail.com?")
	b.Do(chromedp.SetValue(chromedp.ID("email"), ana))
	b.press(mainButton).shows("Sehen Sie in Ihr Postfach")

	b.preferring("fr").open(r.SMTP.Wait(t, ana).Link).shows("Nur noch ein Schritt").press(mainButton).shows("Ihre Anmeldung ist bestätigt", "Der Wochenbrief")
	wantConsents(t, r, ana, 1)
}

func TestTheEmbedSpeaksTheReadersLanguageUnlessItsTagNamesOne(t *testing.T) {
	t.Parallel()
	r, b := embed(t, allowSite+weekly+inGerman, "", `data-locale="fr"`)
	b.preferring("de").open(b.url()).comesToSay("Senden Sie mir den Wochenbrief.").comesToSay("Adresse e-mail")
	if got := await[string](b, `return [...document.querySelectorAll("[lang]")].map(element => element.lang).join(" ")`); got != "de de fr en" {
		t.Errorf("the forms and their wordings are marked %q", got)
	}
	b.fillInEmbed("#place1", "ben").comesToSay("Ce n’est pas une adresse")
	b.fillInEmbed("#place0", ana).comesToSay("Sehen Sie in Ihr Postfach.")
	if mail := r.SMTP.Wait(t, ana); !strings.Contains(mail.Text, "Senden Sie mir den Wochenbrief.") {
		t.Errorf("the mail lacks the wording that was shown:\n%s", mail.Text)
	}
}

// leastContrast is WCAG's, for the text of the button and of the link.
const leastContrast = `
	const luminance = color => color.match(/[\d.]+/g).slice(0, 3).map(c => c / 255)
		.reduce((sum, c, i) => sum + [.2126, .7152, .0722][i] * (c <= .04045 ? c / 12.92 : ((c + .055) / 1.055) ** 2.4), .05)
	const style = selector => getComputedStyle(document.querySelector(selector))
	return Math.min(...[["button", "button"], [".policy", ".card"]].map(([text, ground]) => {
		const ratio = luminance(style(text).color) / luminance(style(ground).backgroundColor)
		return Math.max(ratio, 1 / ratio)
	}))`

func TestABrandShowsAndCanBeReadInLightAndDark(t *testing.T) {
	t.Parallel()
	logos := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "image/svg+xml")
		fmt.Fprint(w, `<svg xmlns="http://www.w3.org/2000/svg" width="120" height="36"/>`)
	}))
	t.Cleanup(logos.Close)
	folder := templatestest.Folder(t, map[string]string{"pages/custom.css": "h1 { text-transform: uppercase }"})

	for color, want := range map[string]string{"#ffe600": "rgb(255, 230, 0)", "#101060": "rgb(16, 16, 96)"} {
		r := harness.Start(t, harness.SQLite, harness.Options{
			Config: fmt.Sprintf("name = 'Fieldnotes'\ncolor = %q\nlogo_url = %q\ntemplates = %q", color, logos.URL+"/logo.svg", folder) + offers,
			Env:    map[string]string{"ASSENT_MAIL": "capture"},
		})
		b := newBrowser(t).open(r.URL).shows("SUBSCRIBE TO OFFERS")
		b.ExpectRefusalAt(r.URL + "/favicon.ico") // a mail names no icon
		if got := await[string](b, `return getComputedStyle(document.querySelector("button")).backgroundColor`); got != want {
			t.Errorf("the button is %s, want %s", got, want)
		}
		for _, scheme := range []string{"light", "dark"} {
			b.Do(chromium.Command(emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}))
			if contrast := await[float64](b, leastContrast); contrast < 4.5 {
				t.Errorf("%s has a contrast of %.1f in the %s theme", color, contrast, scheme)
			}
		}
		for _, path := range []string{"/", "/inbox/previews/html/signup"} {
			b.open(r.InboxLink).open(r.URL + path)
			if got := await[string](b, `const [logo] = document.images; return logo.alt + " " + logo.naturalWidth`); got != "Fieldnotes 120" {
				t.Errorf("the logo at %s is %q", path, got)
			}
		}
	}
}

// splitWords are those of the lists' names that run over two lines.
const splitWords = `
	return [...document.querySelectorAll(".lists strong")].flatMap(({ firstChild: text }) => [...text.data.matchAll(/\p{L}+/gu)].filter(word => {
		const range = new Range()
		range.setStart(text, word.index)
		range.setEnd(text, word.index + word[0].length)
		return range.getClientRects().length > 1
	})).join(" ")`

func TestAListsNameIsNotSplitBesideItsButton(t *testing.T) {
	t.Parallel()
	r, b := harness.Start(t, harness.SQLite, harness.Local(weekly+inGerman)), newBrowser(t).preferring("de")
	b.Do(chromedp.EmulateViewport(360, 640, chromedp.EmulateMobile))
	r.Post(t, subscribePath, harness.Object{"email": ana, "consent": true, "locale": "de"}).Expect(t, http.StatusAccepted)
	b.open(r.SMTP.Wait(t, ana).Link).press(mainButton)
	link := r.LookUp(t, ana).JSON(t)["unsubscribe_url"].(string)
	if split := await[string](b.open(link).shows("Alles abbestellen?", "Der Wochenbrief"), splitWords); split != "" {
		t.Errorf("%q is split", split)
	}
}

// German has the longest words.
func TestEveryPreviewFitsASmallPhoneAndKeepsToTheContentPolicy(t *testing.T) {
	t.Parallel()
	r := harness.Start(t, harness.SQLite, harness.Options{Config: weekly + inGerman, Env: map[string]string{"ASSENT_MAIL": "capture"}})
	b := newBrowser(t)
	b.ExpectRefusalAt(r.URL + "/favicon.ico") // a mail names no icon
	b.Do(chromedp.EmulateViewport(360, 640, chromedp.EmulateMobile))
	b.open(r.InboxLink).press(`a[href$="/previews"]`).shows("Previews")
	links := await[[]string](b, `return [...document.querySelectorAll("a[hreflang=de]:not([href*='/text/'])")].map(link => link.href)`)
	if len(links) < 40 {
		t.Fatalf("there are %d previews", len(links))
	}
	for _, link := range links {
		if width := await[int](b.open(link), `return document.documentElement.scrollWidth`); width > 360 || b.url() != link {
			t.Errorf("%s is %d wide, and ends at %s", link, width, b.url())
		}
	}
}
