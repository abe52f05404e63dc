package harness

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/assent-mail/assent/e2e/harness/expect"
)

// Page is what a Browser shows after any redirects.
type Page struct {
	Document
	Browser *Browser
	URL     *url.URL
}

// At returns the page's path and query.
func (p *Page) At() string { return p.URL.RequestURI() }

// ExpectAt ends the test unless the page was served with a 200 at the path.
func (p *Page) ExpectAt(path string) *Page {
	p.Browser.t.Helper()
	if p.URL.Path != path || p.Status != http.StatusOK {
		p.Browser.t.Fatalf("the browser got %d at %s, want 200 at %s:\n%s", p.Status, p.URL, path, p.Body)
	}
	return p
}

// Says checks the status, and that the page's HTML has the words.
func (p *Page) Says(status int, words ...string) *Page {
	p.Browser.t.Helper()
	expect.Text(p.Browser.t, p.Expect(p.Browser.t, status).Body, words...)
	return p
}

// SaysNot checks that the page's HTML has none of the words, as they are spelled.
func (p *Page) SaysNot(words ...string) *Page {
	p.Browser.t.Helper()
	for _, unwanted := range words {
		if strings.Contains(p.Body, unwanted) {
			p.Browser.t.Errorf("%q is on %s:\n%s", unwanted, p.At(), p.Body)
		}
	}
	return p
}

// ExpectLanguage checks the language that the page declares.
func (p *Page) ExpectLanguage(tag string) *Page {
	p.Browser.t.Helper()
	expect.Equal(p.Browser.t, "the language of "+p.At(), Attributes(Elements(p.Root, "html")[0])["lang"], tag)
	return p
}

// Offers reports whether one of the page's forms posts to a path.
func (p *Page) Offers(path string) bool {
	return slices.ContainsFunc(p.Forms(), func(form Form) bool { return p.actionOf(form).Path == path })
}

// Press submits the first form as it is.
func (p *Page) Press() *Page {
	p.Browser.t.Helper()
	return p.FillIn(0, nil)
}

// FillIn types into a form and submits it. The page must have each of the fields.
func (p *Page) FillIn(index int, typed url.Values) *Page {
	p.Browser.t.Helper()
	form := p.form(index)
	for name, values := range typed {
		if !strings.Contains(p.Body, `name="`+name+`"`) {
			p.Browser.t.Fatalf("%s has no field %s", p.URL, name)
		}
		form.Fields[name] = values
	}
	return p.send(form)
}

// Submit submits the first form that has the field, after setting pairs of a name and a value.
func (p *Page) Submit(field string, typed ...string) *Page {
	p.Browser.t.Helper()
	form := p.FormWithField(p.Browser.t, field)
	for i := 0; i < len(typed); i += 2 {
		form.Fields.Set(typed[i], typed[i+1])
	}
	return p.send(form)
}

// PostTo sends the first form to any replica, and follows no redirect.
// It leaves the browser as it is, so it may be called from any goroutine.
func (p *Page) PostTo(to *Replica, headers ...string) Reply {
	p.Browser.t.Helper()
	form := p.form(0)
	action := p.actionOf(form)
	headers = append([]string{"Cookie", p.Browser.Cookies(action)}, headers...)
	return to.PostForm(p.Browser.t, action.String(), form.Fields, headers...)
}

// send adds the headers that browsers send under Referrer-Policy: no-referrer.
func (p *Page) send(form Form) *Page {
	p.Browser.t.Helper()
	return p.Browser.SendForm(p.actionOf(form).String(), form.Fields, "Origin", "null", "Sec-Fetch-Site", "same-origin")
}

func (p *Page) form(index int) Form {
	p.Browser.t.Helper()
	forms := p.Forms()
	if index >= len(forms) {
		p.Browser.t.Fatalf("%s has %d forms:\n%s", p.URL, len(forms), p.Body)
	}
	return forms[index]
}

func (p *Page) actionOf(form Form) *url.URL {
	action, err := p.URL.Parse(form.Action)
	expect.NoError(p.Browser.t, err)
	return action
}
