package console

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// entered is what a page's text areas and selects hold, and then what is typed, in name, value pairs.
func (p *page) entered(typed ...string) (pairs []string) {
	values := url.Values{}
	for _, area := range harness.Elements(p.Root, "textarea") {
		values.Set(harness.Attributes(area)["name"], "")
		if area.FirstChild != nil {
			values.Set(harness.Attributes(area)["name"], area.FirstChild.Data)
		}
	}
	for _, option := range harness.Elements(p.Root, "option") {
		if _, selected := harness.Attributes(option)["selected"]; selected {
			values.Set(harness.Attributes(option.Parent)["name"], harness.Attributes(option)["value"])
		}
	}
	for i := 0; i < len(typed); i += 2 {
		values.Set(typed[i], typed[i+1])
	}
	for name := range values {
		pairs = append(pairs, name, values.Get(name))
	}
	return pairs
}

func (p *page) save(typed ...string) *page {
	p.t.Helper()
	return p.press("Save", p.entered(typed...)...)
}

func TestTheListEditorKeepsEverySettingAndWhatWasTyped(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		both := harness.StartTwo(t, db, harness.Local(weekly))
		s, o := both[0], newOperator(t, both[0])
		whole := s.PutList(t, "tips", harness.Object{
			"name": `<i>"Tips"</i>`, "consent_text": "One.\n</textarea>Two.", "form_version": "v1", "locale": "fr",
			"policy_url": "https://example.org/p", "pending_url": "https://example.org/a", "confirmed_url": "https://example.org/b",
			"from": "A <a@example.org>", "reply_to": "b@example.org", "link_lifetime": "48h", "remind_after": "24h",
			"welcome_template": "welcome", "welcome_text": "Hi.", "ask_first_name": true,
			"resend_topic_id": "t", "resend_segment_id": "s", "listmonk_list_id": 7,
			"translations": harness.Object{"de": harness.Object{"name": "Tipps", "consent_text": "Ja.", "welcome_text": "Hallo."}},
			"fields":       []harness.Object{{"key": "city", "label": "<City>", "required": true}},
			"offers":       []harness.Object{{"key": "guide", "name": "Guide", "url": "https://example.org/g"}},
		}).Expect(t, http.StatusCreated).Body
		const editor = "/console/lists/tips/edit"
		o.on(both[1]).open(editor).save("consent_text", "One.\r\n</textarea>Two.").shows(`“<i>"Tips"</i>” is saved.`, `<label>&lt;City&gt;`)
		expect.Equal(t, "the list after a save with no change", s.Read(t, "/v1/lists/tips").Body, whole)

		mine, theirs := o.open(editor), o.on(both[1]).open(editor)
		theirs.save("name", "Their name").shows("Its new wording has the version")
		mine = mine.save("welcome_text", "My welcome.", "link_lifetime", "two days", "listmonk_list_id", "x", "welcome_template", "").
			has(http.StatusUnprocessableEntity).
			shows("A link works for: must be a duration", "ID of a list in listmonk: must be", "there is a welcome text", "My welcome.")
		expect.Text(t, mine.Body, `value="two days"`, `value="x"`)
		mine = mine.save("link_lifetime", "48h", "listmonk_list_id", "7", "welcome_template", "welcome").has(http.StatusConflict).
			shows("Somebody else has saved", "Name: “Their name”", "My welcome.").lacks("Sender: “")
		expect.Fields(t, s.ReadObject(t, "/v1/lists/tips"), harness.Object{"name": "Their name", "welcome_text": "Hi."})
		mine.save("name", "Their name").shows("is saved")
		expect.Fields(t, s.ReadObject(t, "/v1/lists/tips"), harness.Object{"name": "Their name", "welcome_text": "My welcome."})

		o.open("/console/lists/new").doubleClick(both[1], "Save", url.Values{"name": {"Hints"}, "consent_text": {"Yes."}}).
			shows("“Hints” is saved")
		for _, taken := range []string{"Tips", "Weekly"} {
			o.open("/console/lists/new").save("name", taken, "consent_text", "Yes.").shows("Key: another list has this key")
		}
		for _, name := range []string{"Новости 2027", "Советы 2027"} {
			o.open("/console/lists/new").save("name", name, "consent_text", "Да.", "fields[0].label", "Фамилия",
				"fields[1].label", "2nd name", "offers[0].name", "ガイド", "offers[0].url", "https://example.org/g").shows("is saved")
		}
		o.open("/console/lists").shows("no key for Resend", "no access to listmonk").lacks("up to date")
		o.open("/console/lists/weekly/edit").shows("can be changed only there").lacks("Edit The Weekly")
		reader := signIn(t, s, o.makeKey("reader", "read"))
		reader.open("/console/lists").lacks("New list", "Edit")
		for _, path := range []string{"/lists/save", "/lists/archive", "/lists/preview", "/publisher"} {
			reader.post("/console"+path, url.Values{"form_token": {reader.formToken()}}).has(http.StatusForbidden)
		}
	})
}

func TestThePublisherIsEditedInTheConsoleUnlessTheFileSetsIt(t *testing.T) {
	t.Parallel()
	const site = "https://blog.example.org"
	s := harness.Start(t, harness.SQLite, harness.Local("color = '#102030'\n"+weekly))
	o := newOperator(t, s)
	s.SignUp(t, ben) // This mail's layout is cached, and must not serve the next one.
	stale := o.open("/console/publisher").shows("The settings file sets this")
	o.open("/console/publisher").
		save("name", "Ada & <Co>", "logo_url", "https://a;sandbox/l.png", "allowed_origins", site+"/post").
		has(http.StatusUnprocessableEntity).shows("Link to your logo: must name one valid host", "Your sites: item 1 has a path").
		save("logo_url", "https://cdn.example.org/l.png", "allowed_origins", site+"/\r\n", "color", "#ffffff").shows("Saved.")
	stale.save("name", "Another").has(http.StatusConflict).shows("Name: “Ada & <Co>”", site)

	expectLook := func(color string) {
		t.Helper()
		form := s.Do(t, http.MethodGet, "/api/newsletter/form", "", "Origin", site)
		expect.Equal(t, "the allowed site", form.Header.Get("Access-Control-Allow-Origin"), site)
		expect.Text(t, form.Body, color)
		signup := s.Do(t, http.MethodGet, "/", "")
		expect.Text(t, signup.Body+signup.Header.Get("Content-Security-Policy"), "Ada &amp; &lt;Co&gt;", "'self' https://cdn.example.org")
	}
	expectLook("#102030")
	expect.Text(t, s.SignUp(t, ana).HTML, "Ada &amp; &lt;Co&gt;", "https://cdn.example.org/l.png")
	s.Call(t, "/v1/email-verifications", harness.Object{"user_id": "1", "email": cy, "return_url": site + "/done"},
		"Idempotency-Key", "1").Expect(t, http.StatusCreated)

	s = s.Reconfigure(t, weekly)
	expectLook("#1f5f4a")
	o.on(s).open("/console/publisher").save("color", "#7A1F5C").shows("Saved.")
	expectLook("#7a1f5c")
}

func TestAListIsMadeAndArchivedInABrowser(t *testing.T) {
	t.Parallel()
	d := harness.Deploy(t, harness.SQLite, harness.Local(""))
	fake := d.AddResend(t, resendtest.Options{})
	s := d.Start(t)
	b := newTab(t, s).open("/console/lists").shows("This is an example").fits("lists-demo")
	b.open("/console/publisher").fits("publisher")
	b.open("/console/lists/new").fits("list-new").fill("#name", "Ada’s Café News").fill("#consent_text", "Send me the news.").
		fill("#welcome_template", "Yes").fill("#welcome_text", "Thank you.").
		do(chromedp.Click(chromedp.CSS("details:not([open]) summary"))).fill(`[name="translations.de.consent_text"]`, "Ja, bitte.")

	fake.Script(resendtest.Unavailable().On(http.MethodPost, "/topics"))
	b.ExpectRefusalAt(s.URL + "/console/lists/save")
	b.press("Save").shows("could not be connected to Resend").fits("list-refused")
	b.press("Save").shows("“Ada’s Café News” is saved", "list=adas-cafe-news", "Kept up to date").fits("lists-saved")
	expect.NoText(t, b.text(), "The Weekly")
	b.back("What readers agree to") // The browser must not ask to send the refused form again.
	expect.Equal(t, "topics", len(fake.Topics()), 1)

	// The preview opens in a new tab. Here it takes this one, which the test can see.
	b.open("/console/lists/adas-cafe-news/edit").fits("list-edit").fill("#welcome_text", "Unsaved. ")
	run(b, chromedp.Evaluate[bool](`document.querySelector("[formtarget=_blank]").toggleAttribute("formtarget")`))
	b.press("Preview").shows("In English", "In German", "Ja, bitte.", "The welcome mail").fits("list-preview")
	expect.Text(t, run(b, chromedp.Evaluate[string](`document.querySelectorAll("iframe")[1].srcdoc`)), "Unsaved.")
	expect.NoText(t, s.Read(t, "/v1/lists").Body, "Unsaved.")

	// The sign-in ends while the editor is open, and somebody else saves meanwhile.
	b.open("/console/lists/adas-cafe-news/edit").fill("#welcome_text", "Typed late. ")
	s.Clock.Advance(12 * time.Hour)
	s.PutList(t, "adas-cafe-news", harness.Object{"name": "Ada’s Café News"}).Expect(t, http.StatusOK)
	typed := func() string {
		return run(b, chromedp.Evaluate[string](`document.querySelector("#welcome_text").value`))
	}
	b.press("Save").shows("nothing was changed").fill("#key", harness.APIKey).press("Sign in").shows("You can try again")
	expect.Text(t, typed(), "Typed late.")
	b.ExpectRefusalAt(s.URL + "/console/lists/save")
	b.press("Save").shows("Somebody else has saved this").open("/console/lists/adas-cafe-news/edit")
	expect.NoText(t, typed(), "Typed late.")

	b.open("/console/lists/adas-cafe-news/edit").press("Archive this list").shows("is archived", "No lists").fits("lists-archived")
	b.open("/console/lists").press("Open again").shows("takes signups again")
	s.SignUp(t, ana)

	b.open("/console/import").fill("#consent_source", "Old form").choose("Email,Status,Surname\n"+ben+",subscribed,Lee\n").
		submit("Preview the import", "first give the list a field")
}
