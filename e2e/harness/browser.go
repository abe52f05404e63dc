package harness

import (
	"cmp"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/assent-mail/assent/e2e/harness/expect"
)

// Browser is a browser without JavaScript. It keeps cookies, follows redirects within a site, and submits forms.
// Its cookies go by the real clock, so only the server can end a session early.
type Browser struct {
	// Replica gets every request, whatever the host in its URL.
	*Replica
	Jar *cookiejar.Jar
	// Seen is every reply so far, redirects included.
	Seen []Reply

	t       testing.TB
	headers []string
}

// Browser returns a browser with no cookies. It sends the headers, in name, value pairs, with every request.
func (r *Replica) Browser(t testing.TB, headers ...string) *Browser {
	jar, _ := cookiejar.New(nil) // it never fails
	return &Browser{Replica: r, Jar: jar, t: t, headers: headers}
}

// With returns a browser that shares this one's cookies and sends more headers.
func (b *Browser) With(headers ...string) *Browser {
	return &Browser{Replica: b.Replica, Jar: b.Jar, t: b.t, headers: slices.Concat(b.headers, headers)}
}

// Open follows a link.
func (b *Browser) Open(link string) *Page {
	b.t.Helper()
	return b.navigate(http.MethodGet, b.Resolve(link), "")
}

// Head asks for a link's headers only, as some scanners do.
func (b *Browser) Head(link string) *Page {
	b.t.Helper()
	return b.navigate(http.MethodHead, b.Resolve(link), "")
}

// SendForm posts fields without opening their page first.
func (b *Browser) SendForm(target string, fields url.Values, headers ...string) *Page {
	b.t.Helper()
	headers = append([]string{"Content-Type", FormType}, headers...)
	return b.navigate(http.MethodPost, b.Resolve(target), fields.Encode(), headers...)
}

// Resolve turns a link into a whole URL. A path is taken to be on the replica's site.
func (b *Browser) Resolve(link string) *url.URL {
	b.t.Helper()
	if strings.HasPrefix(link, "/") {
		link = cmp.Or(b.Env["ASSENT_ORIGIN"], b.URL) + link
	}
	u, err := url.Parse(link)
	expect.NoError(b.t, err)
	return u
}

// Cookies returns the Cookie header for a URL.
func (b *Browser) Cookies(u *url.URL) string {
	var pairs []string
	for _, cookie := range b.Jar.Cookies(u) {
		pairs = append(pairs, cookie.String())
	}
	return strings.Join(pairs, "; ")
}

// navigate stops at a redirect to another site.
func (b *Browser) navigate(method string, u *url.URL, body string, headers ...string) *Page {
	b.t.Helper()
	for range 10 {
		headers = slices.Concat([]string{"Accept", "text/html", "Cookie", b.Cookies(u)}, b.headers, headers)
		reply := b.Do(b.t, method, u.String(), body, headers...)
		b.Seen = append(b.Seen, reply)
		b.Jar.SetCookies(u, (&http.Response{Header: reply.Header}).Cookies())

		next, err := u.Parse(reply.Header.Get("Location"))
		expect.NoError(b.t, err)
		if reply.Status != http.StatusSeeOther || next.Hostname() != u.Hostname() {
			return &Page{Document: reply.HTML(b.t), Browser: b, URL: u}
		}
		u, body, headers = next, "", nil
		if method == http.MethodPost {
			method = http.MethodGet
		}
	}
	b.t.Fatalf("a loop of redirects at %s", u)
	return nil
}
