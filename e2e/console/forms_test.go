package console

import (
	"net/http"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// doubleClick sends a form to two replicas at once, and wants both answers to lead to the same page.
func (p *page) doubleClick(other *harness.Replica, label string, typed url.Values) *page {
	p.t.Helper()
	action, fields := p.form(label)
	for name, values := range typed {
		fields[name] = values
	}
	var first *page
	var pressed sync.WaitGroup
	elsewhere := p.on(other)
	pressed.Go(func() { first = elsewhere.post(action, fields) })
	second := p.post(action, fields)
	pressed.Wait()
	expect.Equal(p.t, "where the first click led", first.url, second.url)
	return second
}

func TestADoubleClickSubmitsAFormOnce(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Local(weekly))
		s, other := d.Start(t), d.Start(t)
		o := newOperator(t, s)

		made := o.open("/console/keys").doubleClick(other, "Make the key", url.Values{"name": {"Desk"}, "scope": {"read"}})
		key := harness.TextOf(harness.Elements(made.Root, "pre")[0])
		expect.Equal(t, "keys", s.Count(t, "api_keys"), 1)
		signIn(t, s, key)
		o.open(made.url).shows(key)
		newOperator(t, s).open(made.url).lacks(key)

		s.Subscribe(t, ana, "weekly").Expect(t, http.StatusAccepted)
		o.find(ana).doubleClick(other, "Send a new", nil).shows("on its way")
		expect.Equal(t, "attempts", s.Count(t, "attempts"), 2)

		asking := o.find(ana).press("Erase this person")
		asking.doubleClick(other, "Erase for good", nil).shows("They were erased")
		o.open(asking.url).has(http.StatusOK).shows("has been erased already")
		o.open("/console/activity").shows("Erase a person").lacks("their page")
		o.open("/console/erase").has(http.StatusOK).shows("find them first")

		s.Clock.Advance(2 * time.Hour)
		o.open(made.url).lacks(key).shows("shown only when it is made")
		o.makeKey("Another", "read")
		expect.Equal(t, "stored submissions", s.Count(t, `marks WHERE name LIKE 'submission %'`), 1)
	})
}

func TestSigningInLeadsBackToThePageAskedFor(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(weekly))
	o := newVisitor(t, s)
	back := o.open(failed).press("Sign in", "key", "wrong").press("Sign in", "key", harness.APIKey)
	expect.Equal(t, "the page after signing in", back.url, failed)

	form, token := o.open("/console/keys"), o.formToken()
	s.Clock.Advance(12 * time.Hour)
	o.upload(token, "email\n"+ana+"\n", "do", "import").isSignIn().shows("nothing was imported").
		press("Sign in", "key", harness.APIKey).shows("nothing was imported", "Preview the import")
	s.Clock.Advance(12 * time.Hour)
	form.press("Make the key").isSignIn().press("Sign in", "key", harness.APIKey).shows("nothing was changed", "Your keys")

	for _, elsewhere := range []string{"//example.org", "/../inbox", "/%2e%2e/inbox", "s", "https://example.org"} {
		landed := o.post("/console/sign-in", url.Values{"key": {harness.APIKey}, "next": {elsewhere}})
		expect.Equal(t, "where "+elsewhere+" leads", landed.url, "/console")
	}
}
