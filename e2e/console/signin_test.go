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
		d := harness.Deploy(t, db, harness.Local(weekly))
		s, other := d.Start(t), d.Start(t)
		admin := newOperator(t, s)
		key := admin.makeKey("Desk", "read")
		admin.open("/console/keys").shows("Desk").lacks(key)

		desk := signIn(t, s, key)
		copied := desk.on(other)
		copied.open("/console").shows("Signed in with Desk").press("Sign out").isSignIn()
		desk.open("/console").isSignIn()

		desk = signIn(t, other, key)
		admin.open("/console/keys").press("Revoke").shows("Revoke Desk?").press("Revoke the key").shows("no longer works")
		desk.open("/console").isSignIn()
		desk.open("/console").press("Sign in", "key", key).has(http.StatusUnauthorized)

		s.Clock.Advance(12*time.Hour - time.Minute)
		admin.open("/console/activity").shows("Make the key “Desk” (read)", "Sign in Desk", "Sign out Desk", "Revoke the key “Desk” ASSENT_API_KEY")
		s.Clock.Advance(time.Minute)
		admin.open("/console").isSignIn()

		admin = newOperator(t, s)
		expect.Equal(t, "sign-ins that are still stored", s.Count(t, `marks WHERE name LIKE 'sign-in %'`), 1)
		d.Env["ASSENT_API_KEY"] = "another-key-0123456789abcdef"
		admin.on(d.Start(t)).open("/console").isSignIn()
		expect.NoText(t, strings.Join(s.Dump(t), "\n")+s.Logs.String(), key, admin.cookies["assent_console"].Value)
	})
}

func TestGuessingKeysIsSlowedDown(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(weekly))
	form := newVisitor(t, s).open("/console")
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
	s := harness.Start(t, harness.SQLite, harness.Local(weekly))
	join(t, s, ana)
	admin := newOperator(t, s)
	newVisitor(t, s).open("/console").press("Sign in", "key", admin.makeKey("App", "verify", "erase")).has(http.StatusForbidden)

	for _, missing := range []string{"subscribe", "manage", "erase", "keys"} {
		o := signIn(t, s, admin.makeKey("no "+missing, strings.Fields(strings.Replace("read subscribe manage erase keys", missing, "", 1))...))
		form, before := wholeForm(o.formToken()), s.Count(t, "actions")
		for path, needs := range actions {
			if needs == missing {
				o.post("/console"+path, form).has(http.StatusForbidden).shows("“" + needs + "”")
			}
		}
		expect.Equal(t, "actions without "+missing, s.Count(t, "actions"), before)
	}

	onlooker := signIn(t, s, admin.makeKey("Onlooker", "read"))
	onlooker.open("/console/keys").has(http.StatusForbidden)
	onlooker.open("/console/import").has(http.StatusForbidden)
	onlooker.upload(onlooker.formToken(), "email,status\nben@example.org,unsubscribed\n", "do", "import").has(http.StatusForbidden)
	onlooker.find(ana).shows("Subscribed", "Download proof").lacks("Erase this person", "Unsubscribe from")
	signIn(t, s, admin.makeKey("Maker", "read", "keys")).open("/console/keys").press("Make the key", "name", "More", "scope", "erase").
		has(http.StatusUnprocessableEntity).shows("cannot give a scope that it lacks")
	expectStatus(t, s, ana, "confirmed")
}

func TestNoFormWorksFromAnotherSiteOrWithoutSigningIn(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(weekly))
	join(t, s, ana)
	o, anothers := newOperator(t, s), newOperator(t, s).formToken()
	before := s.Count(t, "actions")
	for path := range actions {
		o.post("/console"+path, wholeForm("")).has(http.StatusForbidden)
		o.post("/console"+path, wholeForm(anothers)).has(http.StatusForbidden)
		o.post("/console"+path, wholeForm(o.formToken()), "Sec-Fetch-Site", "same-site").has(http.StatusForbidden)
		refused := newVisitor(t, s).post("/console"+path, wholeForm(anothers)).isSignIn()
		if path != "/sign-out" {
			refused.shows("nothing was changed")
		}
	}
	o.upload(anothers, "email,status\nana@example.org,unsubscribed\n", "do", "import").has(http.StatusForbidden)
	newVisitor(t, s).post("/console/sign-in", url.Values{"key": {harness.APIKey}}, "Sec-Fetch-Site", "cross-site").has(http.StatusForbidden)
	o.post("/console/search", url.Values{"who": {strings.Repeat("a", 70_000)}}).has(http.StatusRequestEntityTooLarge)
	for _, path := range append(pages, o.find(ana).url) {
		newVisitor(t, s).open(path).isSignIn()
	}
	expect.Equal(t, "actions", s.Count(t, "actions"), before)
	expectStatus(t, s, ana, "confirmed")
}

// pages are those that need no ID.
var pages = []string{
	"/console", "/console/search", "/console/outbox", "/console/lists", "/console/mails", "/console/mails/html",
	"/console/import", "/console/export", "/console/checkup", "/console/keys", "/console/activity",
	"/console/lists/new", "/console/publisher",
}

func TestTheConsoleKeepsToItsOriginsPath(t *testing.T) {
	t.Parallel()
	d := harness.Deploy(t, harness.SQLite, harness.Local(weekly))
	d.Env["ASSENT_ORIGIN"] = "https://example.org/news" // never dialled
	s := d.Start(t)
	s.Subscribe(t, ana, "weekly").Expect(t, http.StatusAccepted)
	o := newOperator(t, s)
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
		for node := range p.Root.Descendants() {
			for _, a := range node.Attr {
				if (a.Key == "href" || a.Key == "src" || a.Key == "action") && a.Val != "#main" && a.Val != "https://example.org/news/?list=weekly" && !strings.HasPrefix(a.Val, "/news/console") {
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
		d := harness.Deploy(t, db, harness.Local(weekly))
		d.Env["ASSENT_MAIL"] = "capture"
		s := d.Start(t)
		link, o := s.InboxLink, newVisitor(t, s)
		o.open(link[:len(link)-4])
		o.open("/console").isSignIn()
		o.open(link).shows("Local inbox")
		o.open("/console/activity").shows("Signed in with the start-up link", "Sign in the start-up link")
		o.open("/console/keys").has(http.StatusForbidden)
		o.on(d.Start(t)).open("/console").shows("Overview")

		for _, settings := range [][2]string{{"capture", "another-key-0123456789abcdef"}, {"", harness.APIKey}} {
			d.Env["ASSENT_MAIL"], d.Env["ASSENT_API_KEY"] = settings[0], settings[1]
			later := o.on(d.Start(t))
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
	s := harness.Start(t, harness.SQLite, harness.Local(weekly))
	join(t, s, ana)
	s.Subscribe(t, ben, "weekly").Expect(t, http.StatusAccepted)
	s.Drain(t)
	o := newOperator(t, s)
	form := wholeForm(o.formToken())
	s.Exec(t, `CREATE TRIGGER full BEFORE INSERT ON actions BEGIN SELECT RAISE(ABORT, 'full'); END`)
	for _, path := range []string{"/proof", "/export", "/unsubscribe", "/lift", "/outbox", "/checkup", "/erase", "/keys"} {
		expect.NoText(t, o.post("/console"+path, form).has(http.StatusInternalServerError).Body, ana)
	}
	o.find(ben).press("Send a new").has(http.StatusInternalServerError)
	o.upload(form.Get("form_token"), "email,status\nana@example.org,unsubscribed\n", "do", "import").has(http.StatusInternalServerError)
	expectStatus(t, s, ana, "confirmed")
	expect.Equal(t, "keys", s.Count(t, "api_keys"), 0)
	expect.Equal(t, "attempts", s.Count(t, "attempts"), 2)
}
