package console

import (
	"maps"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// operator is a browser without a screen. It fails its test if an address gets into a URL.
type operator struct {
	*harness.Replica
	t       *testing.T
	cookies map[string]*http.Cookie
}

func newVisitor(t *testing.T, s *harness.Replica) *operator {
	return &operator{s, t, map[string]*http.Cookie{}}
}

func newOperator(t *testing.T, s *harness.Replica) *operator {
	t.Helper()
	return signIn(t, s, harness.APIKey)
}

func signIn(t *testing.T, s *harness.Replica, key string) *operator {
	t.Helper()
	o := newVisitor(t, s)
	o.open("/console").press("Sign in", "key", key).shows("Sign out")
	return o
}

// on has a copy of the cookies, and talks to another replica.
func (o *operator) on(other *harness.Replica) *operator {
	return &operator{other, o.t, maps.Clone(o.cookies)}
}

// page is where a request ended up.
type page struct {
	*operator
	harness.Document
	url string
}

func (o *operator) send(method, target, body string, headers ...string) *page {
	o.t.Helper()
	expect.NoText(o.t, target, "@", "%40")
	var pairs []string
	for name, cookie := range o.cookies {
		pairs = append(pairs, name+"="+cookie.Value)
	}
	reply := o.Do(o.t, method, target, body, append(headers, "Cookie", strings.Join(pairs, "; "))...)
	for _, cookie := range (&http.Response{Header: reply.Header}).Cookies() {
		o.cookies[cookie.Name] = cookie
		if cookie.MaxAge < 0 {
			delete(o.cookies, cookie.Name)
		}
	}
	if reply.Status == http.StatusSeeOther {
		return o.open(reply.Header.Get("Location"))
	}
	return &page{o, reply.HTML(o.t), target}
}

func (o *operator) open(target string) *page {
	o.t.Helper()
	return o.send(http.MethodGet, target, "")
}

// post sends the headers that a browser does from a page with no referrer.
func (o *operator) post(target string, form url.Values, headers ...string) *page {
	o.t.Helper()
	return o.send(http.MethodPost, target, form.Encode(), append([]string{
		"Content-Type", "application/x-www-form-urlencoded", "Origin", "null", "Sec-Fetch-Site", "same-origin",
	}, headers...)...)
}

// await reloads a page that may lag until it has the words.
func (o *operator) await(target, words string) (p *page) {
	o.t.Helper()
	harness.Eventually(o.t, target+" shows "+words, func() bool {
		p = o.open(target)
		return strings.Contains(harness.TextOf(p.Root), words)
	})
	return p
}

func (o *operator) find(who string) *page {
	o.t.Helper()
	return o.open("/console/search").press("Find", "who", who)
}

func (o *operator) formToken() string {
	o.t.Helper()
	_, fields := o.open("/console/search").form("Sign out")
	return fields.Get("form_token")
}

// makeKey returns the secret.
func (o *operator) makeKey(name string, scopes ...string) string {
	o.t.Helper()
	fields := []string{"name", name}
	for _, scope := range scopes {
		fields = append(fields, "scope", scope)
	}
	return harness.TextOf(harness.Elements(o.open("/console/keys").press("Make the key", fields...).shows("cannot look it up later").Root, "pre")[0])
}

// form is what the first button whose label starts so would send.
func (p *page) form(label string) (action string, fields url.Values) {
	p.t.Helper()
	form := p.FormWithButton(p.t, label)
	return form.Action, form.Fields
}

// press takes what is typed in name, value pairs.
func (p *page) press(label string, typed ...string) *page {
	p.t.Helper()
	form := p.FormWithButton(p.t, label)
	action, fields := form.Action, form.Fields
	entered := url.Values{}
	for i := 0; i < len(typed); i += 2 {
		entered.Add(typed[i], typed[i+1])
	}
	maps.Copy(fields, entered)
	if !fields.Has("form_token") && !fields.Has("key") { // only these are posted
		return p.open(action + "?" + fields.Encode())
	}
	return p.post(action, fields)
}

func (p *page) shows(words ...string) *page {
	p.t.Helper()
	expect.Text(p.t, harness.TextOf(p.Root), words...)
	return p
}

func (p *page) lacks(words ...string) *page {
	p.t.Helper()
	expect.NoText(p.t, harness.TextOf(p.Root), words...)
	return p
}

func (p *page) has(status int) *page {
	p.t.Helper()
	p.Expect(p.t, status)
	return p
}

func (p *page) isSignIn() *page {
	p.t.Helper()
	if path, _, _ := strings.Cut(p.url, "?"); !strings.HasSuffix(path, "/console/sign-in") {
		p.t.Errorf("got %s, want the sign-in page", p.url)
	}
	return p
}
