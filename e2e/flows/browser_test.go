package flows_test

import (
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/assent-mail/assent/e2e/harness"
)

const formType = "application/x-www-form-urlencoded"

// navigating is the header that tells a browser from a script.
var navigating = []string{"Sec-Fetch-Mode", "navigate"}

// browser keeps cookies, follows redirects within a site, and submits forms.
// Its cookies go by the wall clock, so only the server can end a session early.
type browser struct {
	t    *testing.T
	site site
	jar  *cookiejar.Jar
	// headers go with every request.
	headers []string
	// seen is every answer so far, redirects included.
	seen []harness.Reply
}

func (s site) browser(t *testing.T, headers ...string) *browser {
	jar, _ := cookiejar.New(nil) // it never fails
	return &browser{t: t, site: s, jar: jar, headers: headers}
}

func (b *browser) open(link string) *page {
	b.t.Helper()
	return b.navigate(http.MethodGet, b.parse(link), "")
}

func (b *browser) parse(link string) *url.URL {
	b.t.Helper()
	u, err := url.Parse(link)
	if err != nil {
		b.t.Fatal(err)
	}
	return u
}

func (b *browser) cookies(u *url.URL) string {
	var pairs []string
	for _, cookie := range b.jar.Cookies(u) {
		pairs = append(pairs, cookie.String())
	}
	return strings.Join(pairs, "; ")
}

// navigate stops at a redirect to another site.
func (b *browser) navigate(method string, u *url.URL, body string, headers ...string) *page {
	b.t.Helper()
	for range 10 {
		headers = append(append([]string{"Accept", "text/html", "Cookie", b.cookies(u)}, b.headers...), headers...)
		reply := b.site.Do(b.t, method, u.String(), body, headers...)
		b.seen = append(b.seen, reply)
		b.jar.SetCookies(u, (&http.Response{Header: reply.Header}).Cookies())

		next := u.ResolveReference(b.parse(reply.Header.Get("Location")))
		if reply.Status != http.StatusSeeOther || next.Host != u.Host {
			root, err := html.Parse(strings.NewReader(reply.Body))
			if err != nil {
				b.t.Fatal(err)
			}
			return &page{reply, b, u, root}
		}
		if u, body, headers = next, "", nil; method == http.MethodPost {
			method = http.MethodGet
		}
	}
	b.t.Fatalf("a loop of redirects at %s", u)
	return nil
}

// page is an open tab.
type page struct {
	harness.Reply
	browser *browser
	url     *url.URL
	root    *html.Node
}

func (p *page) expectAt(path string) *page {
	p.browser.t.Helper()
	if p.url.Path != path || p.Status != http.StatusOK {
		p.browser.t.Fatalf("the browser got %d at %s, want 200 at %s:\n%s", p.Status, p.url, path, p.Body)
	}
	return p
}

// form is where a form posts, and what it would send untouched.
type form struct {
	action *url.URL
	fields url.Values
}

func (p *page) forms() (forms []form) {
	for _, element := range harness.Elements(p.root, "form") {
		f := form{p.url.ResolveReference(p.browser.parse(harness.Attributes(element)["action"])), url.Values{}}
		for _, input := range harness.Elements(element, "input") {
			a := harness.Attributes(input)
			if _, ticked := a["checked"]; ticked || a["type"] != "checkbox" {
				f.fields.Add(a["name"], a["value"])
			}
		}
		forms = append(forms, f)
	}
	return forms
}

// offers reports whether one of the page's forms posts to a path.
func (p *page) offers(path string) bool {
	for _, f := range p.forms() {
		if f.action.Path == path {
			return true
		}
	}
	return false
}

// press submits the first form as it is.
func (p *page) press() *page {
	p.browser.t.Helper()
	return p.fillIn(0, nil)
}

// fillIn submits a form, with the headers that browsers send under Referrer-Policy: no-referrer.
func (p *page) fillIn(index int, typed url.Values) *page {
	p.browser.t.Helper()
	forms := p.forms()
	if index >= len(forms) {
		p.browser.t.Fatalf("%s has %d forms:\n%s", p.url, len(forms), p.Body)
	}
	f := forms[index]
	for name, values := range typed {
		if !strings.Contains(p.Body, `name="`+name+`"`) {
			p.browser.t.Fatalf("%s has no field %s", p.url, name)
		}
		f.fields[name] = values
	}
	return p.browser.navigate(http.MethodPost, f.action, f.fields.Encode(),
		"Content-Type", formType, "Origin", "null", "Sec-Fetch-Site", "same-origin")
}

// post is press without the browser's state, for any replica and any goroutine.
func (p *page) post(to site, headers ...string) harness.Reply {
	f := p.forms()[0]
	return to.PostForm(p.browser.t, f.action.String(), f.fields, append([]string{"Cookie", p.browser.cookies(f.action)}, headers...)...)
}
