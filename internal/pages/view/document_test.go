package view_test

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/net/html"

	"github.com/assent-mail/assent/internal/locale"
	"github.com/assent-mail/assent/internal/pages/view"
)

// element is part of a page, as a browser parses it.
type element struct{ *html.Node }

var languages = sync.OnceValues(func() (*locale.Catalog, error) { return locale.Load("") })

func catalog(t testing.TB) *locale.Catalog {
	t.Helper()
	loaded, err := languages()
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func renderer(t testing.TB, site view.Site) *view.Renderer {
	t.Helper()
	r, err := view.New(view.Options{Site: site, Languages: catalog(t)})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func source(t *testing.T, site view.Site, page view.Page) string {
	t.Helper()
	var out bytes.Buffer
	if err := renderer(t, site).Render(&out, "en", page); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func render(t *testing.T, site view.Site, page view.Page) element {
	t.Helper()
	return parse(t, source(t, site, page))
}

func parse(t *testing.T, markup string) element {
	t.Helper()
	root, err := html.Parse(strings.NewReader(markup))
	if err != nil {
		t.Fatal(err)
	}
	return element{root}
}

// all finds the elements with one of the tags, or every element if none is given.
func (e element) all(tags ...string) []element {
	var found []element
	for n := range e.Descendants() {
		if n.Type == html.ElementNode && (len(tags) == 0 || slices.Contains(tags, n.Data)) {
			found = append(found, element{n})
		}
	}
	return found
}

func (e element) where(key, value string) []element {
	return slices.DeleteFunc(e.all(), func(c element) bool { return c.attr(key) != value })
}

func (e element) has(key string) bool {
	return slices.ContainsFunc(e.Attr, func(a html.Attribute) bool { return a.Key == key })
}

func (e element) attr(key string) string {
	for _, a := range e.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}

func (e element) text() string {
	var text strings.Builder
	for n := range e.Descendants() {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

func only(t *testing.T, found []element) element {
	t.Helper()
	if len(found) != 1 {
		t.Fatalf("found %d elements, want 1", len(found))
	}
	return found[0]
}

func wantText(t *testing.T, e element, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(e.text(), phrase) {
			t.Errorf("no %q in %q", phrase, e.text())
		}
	}
}

func wantAttrs(t *testing.T, e element, want map[string]string) {
	t.Helper()
	for _, key := range slices.Sorted(maps.Keys(want)) {
		if !e.has(key) || e.attr(key) != want[key] {
			t.Errorf("<%s> has %v, want %s=%q", e.Data, e.Attr, key, want[key])
		}
	}
}

// wantForm checks that form posts to path, has one button, and has exactly these
// inputs, each written as "type name=value".
func wantForm(t *testing.T, form element, path string, inputs ...string) {
	t.Helper()
	wantAttrs(t, form, map[string]string{"method": "post", "action": base + path})
	if only(t, form.all("button")).has("name") {
		t.Error("the button posts a field of its own")
	}
	var got []string
	for _, input := range form.all("input", "select", "textarea") {
		got = append(got, input.attr("type")+" "+input.attr("name")+"="+input.attr("value"))
	}
	if !slices.Equal(got, inputs) {
		t.Errorf("inputs are %q, want %q", got, inputs)
	}
}

// wantNoWords searches the markup too, as a script that checks a deployment would.
func wantNoWords(t *testing.T, page view.Page, words ...string) {
	t.Helper()
	markup := strings.ToLower(source(t, site(), page))
	for _, word := range words {
		if strings.Contains(markup, word) {
			t.Errorf("the page says %q", word)
		}
	}
}
