package smoke

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"path"
	"strings"

	"golang.org/x/net/html"
)

const mostPage, mostRedirects = 1 << 20, 5

// browser keeps cookies and follows redirects as one at the deployment's origin would.
// Each request is sent to base in the origin's place, and none is sent elsewhere.
type browser struct {
	base, origin *url.URL
	transport    http.RoundTripper
	http         http.Client
}

// page is where a request ended. A redirect that leaves the origin ends it too.
type page struct {
	url      *url.URL
	response *http.Response
	root     *html.Node
}

func newBrowser(base *url.URL, transport http.RoundTripper) *browser {
	b := &browser{base: base, origin: base, transport: transport}
	jar, _ := cookiejar.New(nil) // it has no error to give
	b.http = http.Client{Transport: b, Jar: jar, Timeout: requestTimeout}
	b.http.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if _, inside := b.route(next.URL); !inside || len(via) > mostRedirects {
			return http.ErrUseLastResponse
		}
		return nil
	}
	return b
}

// route is a URL's path below the origin.
func (b *browser) route(u *url.URL) (route string, inside bool) {
	route, inside = strings.CutPrefix(path.Clean("/"+u.Path)+"/", b.origin.Path+"/")
	return "/" + strings.TrimSuffix(route, "/"), inside && u.Scheme == b.origin.Scheme && u.Host == b.origin.Host
}

// RoundTrip implements http.RoundTripper.
func (b *browser) RoundTrip(r *http.Request) (*http.Response, error) {
	route, inside := b.route(r.URL)
	if !inside {
		return nil, errors.New("the page leads to another site, and nothing was sent there")
	}
	sent := r.Clone(r.Context())
	sent.URL = &url.URL{Scheme: b.base.Scheme, Host: b.base.Host, Path: b.base.Path + route, RawQuery: r.URL.RawQuery}
	sent.Host = ""
	sent.Header.Del("Referer") // it would hold the token
	response, err := b.transport.RoundTrip(sent)
	if err == nil {
		response.Request = r
	}
	return response, err
}

func (b *browser) open(ctx context.Context, target string) (*page, error) {
	return b.do(ctx, http.MethodGet, target, "", http.Header{"Accept": {"text/html"}})
}

func (b *browser) post(ctx context.Context, target string, fields url.Values) (*page, error) {
	// A page with no referrer has no origin either.
	return b.do(ctx, http.MethodPost, target, fields.Encode(), http.Header{
		"Accept": {"text/html"}, "Content-Type": {"application/x-www-form-urlencoded"},
		"Origin": {"null"}, "Sec-Fetch-Site": {"same-origin"},
	})
}

func (b *browser) do(ctx context.Context, method, target, body string, header http.Header) (*page, error) {
	request, err := http.NewRequestWithContext(ctx, method, target, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header = header
	response, err := b.http.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	root, err := html.Parse(io.LimitReader(response.Body, mostPage))
	return &page{response.Request.URL, response, root}, err
}

// expect checks the status. With orOwnPage, a redirect to one of the site's own pages passes too.
func (p *page) expect(status int, orOwnPage bool) (note string, err error) {
	switch got := p.response.StatusCode; {
	case got == status:
		return "", nil
	case got == http.StatusSeeOther && orOwnPage:
		return "it leads on to the site's own page, which was not opened", nil
	default:
		return "", fmt.Errorf("%s answered %d %s, not %d", p.url.Path, got, http.StatusText(got), status)
	}
}

// form finds the one that posts to a route, and fills it in as a person would: the first box of each name is ticked.
func (p *page) form(route string) (action *url.URL, fields url.Values, err error) {
	for form := range p.root.Descendants() {
		action, err := p.url.Parse(attribute(form, "action"))
		posts := form.Data == "form" && strings.EqualFold(attribute(form, "method"), "post")
		if !posts || err != nil || !strings.HasSuffix(action.Path, route) {
			continue
		}
		fields = url.Values{}
		for input := range form.Descendants() {
			name, kind, value := attribute(input, "name"), attribute(input, "type"), attribute(input, "value")
			if kind == "checkbox" && value == "" {
				value = "on"
			}
			if input.Data == "input" && name != "" && (kind != "checkbox" || !fields.Has(name)) {
				fields.Add(name, value)
			}
		}
		return action, fields, nil
	}
	return nil, nil, fmt.Errorf("the page at %s has no form that posts to %s", p.url.Path, route)
}

// alert is what a form says is wrong, if anything.
func (p *page) alert() string {
	for element := range p.root.Descendants() {
		if attribute(element, "role") == "alert" && element.FirstChild != nil {
			return strings.TrimSpace(element.FirstChild.Data)
		}
	}
	return ""
}

func attribute(element *html.Node, name string) string {
	for _, a := range element.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}
