package console

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestASignInEndsWithItsKeyItsTimeOrASignOutOnEveryReplica(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db, weekly)
		s, other := site{d.Start(t), t}, site{d.Start(t), t}
		admin := s.operator()
		key := admin.makeKey("Desk", "read")
		admin.open("/console/keys").shows("Desk").lacks(key)

		desk := s.signIn(key)
		copied := desk.on(other)
		copied.open("/console").shows("Signed in with Desk").press("Sign out").isSignIn()
		desk.open("/console").isSignIn()

		desk = other.signIn(key)
		admin.open("/console/keys").press("Revoke").shows("Revoke Desk?").press("Revoke the key").shows("no longer works")
		desk.open("/console").isSignIn()
		desk.open("/console").press("Sign in", "key", key).has(http.StatusUnauthorized)

		s.Clock.Advance(12*time.Hour - time.Minute)
		admin.open("/console/activity").shows("Make the key “Desk” (read)", "Sign in Desk", "Sign out Desk", "Revoke the key “Desk” ASSENT_API_KEY")
		s.Clock.Advance(time.Minute)
		admin.open("/console").isSignIn()

		admin = s.operator()
		expect.Equal(t, "sign-ins that are still stored", s.Count(t, `marks WHERE name LIKE 'sign-in %'`), 1)
		d.Env["ASSENT_API_KEY"] = "another-key-0123456789abcdef"
		admin.on(site{d.Start(t), t}).open("/console").isSignIn()
		expect.NoText(t, strings.Join(s.Dump(t), "\n")+s.Logs.String(), key, admin.cookies["assent_console"].Value)
	})
}

func TestGuessingKeysIsSlowedDown(t *testing.T) {
	t.Parallel()
	s := start(t, harness.SQLite, weekly)
	form := s.visitor().open("/console")
	harness.Eventually(t, "a try is turned away", func() bool { return form.press("Sign in", "key", "wrong").Status == http.StatusTooManyRequests })
	s.Clock.Advance(-time.Minute) // however slow this machine is, no try is earned back
	form.press("Sign in", "key", harness.APIKey).has(http.StatusTooManyRequests).shows("Wait a minute")
	s.Clock.Advance(2 * time.Minute)
	form.press("Sign in", "key", harness.APIKey).shows("Overview")
}

// actions are every form, with the scope that it needs beside read.
var actions = map[string]string{
	"/search": "", "/proof": "", "/export": "", "/sign-out": "",
	"/resend": "subscribe", "/unsubscribe": "subscribe", "/lift": "manage", "/outbox": "manage", "/checkup": "manage",
	"/erase": "erase", "/erase/receipt": "erase", "/keys": "keys", "/keys/revoke": "keys",
}

func wholeForm(token string) url.Values {
	return url.Values{
		"form_token": {token}, "email": {ana}, "who": {ana}, "sure": {"yes"}, "keep": {"nothing"}, "reason": {"why"},
		"job": {"all"}, "do": {"discard"}, "name": {"x"}, "scope": {"read"}, "what": {"ledger"}, "format": {"csv"},
	}
}

func TestEachActionNeedsItsScope(t *testing.T) {
	t.Parallel()
	s := start(t, harness.SQLite, weekly)
	s.join(ana)
	admin := s.operator()
	s.visitor().open("/console").press("Sign in", "key", admin.makeKey("App", "verify", "erase")).has(http.StatusForbidden)

	for _, missing := range []string{"subscribe", "manage", "erase", "keys"} {
		o := s.signIn(admin.makeKey("no "+missing, strings.Fields(strings.Replace("read subscribe manage erase keys", missing, "", 1))...))
		form, before := wholeForm(o.formToken()), s.Count(t, "actions")
		for path, needs := range actions {
			if needs == missing {
				o.post("/console"+path, form).has(http.StatusForbidden).shows("“" + needs + "”")
			}
		}
		expect.Equal(t, "actions without "+missing, s.Count(t, "actions"), before)
	}

	onlooker := s.signIn(admin.makeKey("Onlooker", "read"))
	onlooker.open("/console/keys").has(http.StatusForbidden)
	onlooker.open("/console/import").has(http.StatusForbidden)
	onlooker.upload(onlooker.formToken(), "email,status\nben@example.org,unsubscribed\n", "do", "import").has(http.StatusForbidden)
	onlooker.find(ana).shows("Subscribed", "Download proof").lacks("Erase this person", "Unsubscribe from")
	s.signIn(admin.makeKey("Maker", "read", "keys")).open("/console/keys").press("Make the key", "name", "More", "scope", "erase").
		has(http.StatusUnprocessableEntity).shows("cannot give a scope that it lacks")
	s.expectStatus(ana, "confirmed")
}

func TestNoFormWorksFromAnotherSiteOrWithoutSigningIn(t *testing.T) {
	t.Parallel()
	s := start(t, harness.SQLite, weekly)
	s.join(ana)
	o, anothers := s.operator(), s.operator().formToken()
	before := s.Count(t, "actions")
	for path := range actions {
		o.post("/console"+path, wholeForm("")).has(http.StatusForbidden)
		o.post("/console"+path, wholeForm(anothers)).has(http.StatusForbidden)
		o.post("/console"+path, wholeForm(o.formToken()), "Sec-Fetch-Site", "same-site").has(http.StatusForbidden)
		s.visitor().post("/console"+path, wholeForm(anothers)).isSignIn().shows("nothing was changed")
	}
	o.upload(anothers, "email,status\nana@example.org,unsubscribed\n", "do", "import").has(http.StatusForbidden)
	s.visitor().post("/console/sign-in", url.Values{"key": {harness.APIKey}}, "Sec-Fetch-Site", "cross-site").has(http.StatusForbidden)
	o.post("/console/search", url.Values{"who": {strings.Repeat("a", 70_000)}}).has(http.StatusRequestEntityTooLarge)
	for _, path := range append(pages, o.find(ana).url) {
		s.visitor().open(path).isSignIn()
	}
	expect.Equal(t, "actions", s.Count(t, "actions"), before)
	s.expectStatus(ana, "confirmed")
}

// pages are those that need no ID.
var pages = []string{
	"/console", "/console/search", "/console/outbox", "/console/lists", "/console/mails", "/console/mails/html",
	"/console/import", "/console/export", "/console/checkup", "/console/keys", "/console/activity",
}

func TestTheConsoleKeepsToItsOriginsPath(t *testing.T) {
	t.Parallel()
	d := deploy(t, harness.SQLite, weekly)
	d.Env["ASSENT_ORIGIN"] = "https://example.org/news" // never dialled
	s := site{d.Start(t), t}
	s.signUp(ana)
	o := s.operator()
	cookie := o.cookies["assent_console"]
	if to := s.Do(t, http.MethodGet, "/news/console/", "").Expect(t, http.StatusSeeOther).Header.Get("Location"); to != "/news/console" {
		t.Errorf("with a slash, it leads to %q", to)
	}
	if cookie.Path != "/news/console" || !cookie.Secure || !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode {
		t.Errorf("the cookie is %+v", cookie)
	}
	for _, path := range append(pages, strings.TrimPrefix(o.find(ana).url, "/news")) {
		p := o.open("/news" + path).has(http.StatusOK)
		expect.Equal(t, "caching of "+path, p.Header.Get("Cache-Control"), "no-store")
		if path == "/console/mails/html" {
			expect.Text(t, p.Header.Get("Content-Security-Policy"), "sandbox", "default-src 'none'")
			continue
		}
		expect.NoText(t, p.Header.Get("Content-Security-Policy"), "unsafe")
		for node := range p.root.Descendants() {
			for _, a := range node.Attr {
				if (a.Key == "href" || a.Key == "src" || a.Key == "action") && a.Val != "#main" && a.Val != "https://example.org/news/" && !strings.HasPrefix(a.Val, "/news/console") {
					t.Errorf("%s leads to %s", path, a.Val)
				}
			}
		}
	}
	o.open("/news/console/lists").shows(`<script src="https://example.org/news/embed.js" data-list="weekly" async></script>`,
		`action="https://example.org/news/api/newsletter/subscribe"`)
}

func TestThePrintedLinkOpensTheConsoleOnlyWhileItIsBeingTriedOut(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := deploy(t, db, weekly)
		d.Env["ASSENT_MAIL"] = "capture"
		s := site{d.Start(t), t}
		link, o := s.InboxLink, s.visitor()
		o.open(link[:len(link)-4])
		o.open("/console").isSignIn()
		o.open(link).shows("Local inbox")
		o.open("/console/activity").shows("Signed in with the start-up link", "Sign in the start-up link")
		o.open("/console/keys").has(http.StatusForbidden)
		o.on(site{d.Start(t), t}).open("/console").shows("Overview")

		for _, settings := range [][2]string{{"capture", "another-key-0123456789abcdef"}, {"", harness.APIKey}} {
			d.Env["ASSENT_MAIL"], d.Env["ASSENT_API_KEY"] = settings[0], settings[1]
			later := o.on(site{d.Start(t), t})
			later.open("/console").isSignIn()
			later.open(link)
			later.open("/console").isSignIn()
		}

		s.Clock.Advance(30 * 24 * time.Hour)
		o.open(link)
		o.open("/console").isSignIn()
	})
}

func TestNothingIsDoneThatCannotBeRecorded(t *testing.T) {
	t.Parallel()
	s := start(t, harness.SQLite, weekly)
	s.join(ana)
	s.signUp(ben)
	s.Drain(t)
	o := s.operator()
	form := wholeForm(o.formToken())
	s.change(`CREATE TRIGGER full BEFORE INSERT ON actions BEGIN SELECT RAISE(ABORT, 'full'); END`)
	for _, path := range []string{"/proof", "/export", "/unsubscribe", "/lift", "/outbox", "/checkup", "/erase", "/keys"} {
		expect.NoText(t, o.post("/console"+path, form).has(http.StatusInternalServerError).Body, ana)
	}
	o.find(ben).press("Send a new").has(http.StatusInternalServerError)
	o.upload(form.Get("form_token"), "email,status\nana@example.org,unsubscribed\n", "do", "import").has(http.StatusInternalServerError)
	s.expectStatus(ana, "confirmed")
	expect.Equal(t, "keys", s.Count(t, "api_keys"), 0)
	expect.Equal(t, "attempts", s.Count(t, "attempts"), 2)
}
