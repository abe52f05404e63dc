package privacy_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

const formType = "application/x-www-form-urlencoded"

// page is an answer as a browser without JavaScript has it.
type page struct {
	harness.Reply
	site site
	root *html.Node
}

func (s site) parse(t *testing.T, reply harness.Reply) page {
	t.Helper()
	root, err := html.Parse(strings.NewReader(reply.Body))
	if err != nil {
		t.Fatal(err)
	}
	return page{reply, s, root}
}

func (s site) open(t *testing.T, link string) page {
	t.Helper()
	return s.parse(t, s.Do(t, http.MethodGet, link, "", "Accept", "text/html"))
}

func (p page) text() string { return textOf(harness.Elements(p.root, "body")[0]) }

// expectSays takes the heading, and then other words in their order.
func (p page) expectSays(t *testing.T, heading string, words ...string) page {
	t.Helper()
	p.Expect(t, http.StatusOK)
	expect.Equal(t, "the heading", textOf(harness.Elements(p.root, "h1")[0]), heading)
	expectInOrder(t, p.text(), words...)
	return p
}

// form is where a form posts, and what it would send untouched and with its boxes ticked.
type form struct {
	action         string
	fields, ticked url.Values
}

// form finds the first form whose button starts with the words.
func (p page) form(t *testing.T, button string) form {
	t.Helper()
	for _, element := range harness.Elements(p.root, "form") {
		if !strings.HasPrefix(textOf(harness.Elements(element, "button")[0]), button) {
			continue
		}
		f := form{harness.Attributes(element)["action"], url.Values{}, url.Values{}}
		for _, input := range harness.Elements(element, "input") {
			a := harness.Attributes(input)
			f.ticked.Add(a["name"], a["value"])
			if _, checked := a["checked"]; checked || a["type"] != "checkbox" {
				f.fields.Add(a["name"], a["value"])
			}
		}
		return f
	}
	t.Fatalf("no button %q in: %s", button, p.text())
	return form{}
}

func (p page) press(t *testing.T, button string) page {
	t.Helper()
	f := p.form(t, button)
	return p.site.parse(t, p.site.PostForm(t, f.action, f.fields))
}

func (p page) tickAndPress(t *testing.T, button string, headers ...string) page {
	t.Helper()
	f := p.form(t, button)
	return p.site.parse(t, p.site.PostForm(t, f.action, f.ticked, headers...))
}

func textOf(element *html.Node) string {
	var words []string
	for node := range element.Descendants() {
		if node.Type == html.TextNode {
			words = append(words, strings.Fields(node.Data)...)
		}
	}
	return strings.Join(words, " ")
}
