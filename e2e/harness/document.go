package harness

import (
	"net/url"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/assent-mail/assent/e2e/harness/expect"
)

// Document is a reply, parsed as HTML.
type Document struct {
	Reply
	Root *html.Node
}

// HTML parses the body.
func (r Reply) HTML(t testing.TB) Document {
	t.Helper()
	root, err := html.Parse(strings.NewReader(r.Body))
	expect.NoError(t, err)
	return Document{r, root}
}

// Form is where a form posts, and what it would send.
type Form struct {
	Action string
	// Fields is what it sends untouched, and Ticked what it sends with all its boxes ticked.
	Fields, Ticked url.Values

	element *html.Node
}

// Forms returns the document's forms.
func (d Document) Forms() (forms []Form) {
	for _, element := range Elements(d.Root, "form") {
		form := Form{Attributes(element)["action"], url.Values{}, url.Values{}, element}
		for _, input := range Elements(element, "input") {
			a := Attributes(input)
			_, checked := a["checked"]
			if checked || a["type"] != "checkbox" && a["type"] != "radio" {
				form.Fields.Add(a["name"], a["value"])
			}
			if checked || a["type"] != "radio" {
				form.Ticked.Add(a["name"], a["value"])
			}
		}
		forms = append(forms, form)
	}
	return forms
}

// FormWithField returns the first form that has a field with this name.
func (d Document) FormWithField(t testing.TB, name string) Form {
	t.Helper()
	for _, form := range d.Forms() {
		if form.Ticked.Has(name) {
			return form
		}
	}
	t.Fatalf("no form has the field %s:\n%s", name, d.Body)
	return Form{}
}

// FormWithButton returns the form of the first button whose label starts so, with that button's value.
func (d Document) FormWithButton(t testing.TB, label string) Form {
	t.Helper()
	for _, form := range d.Forms() {
		for _, button := range Elements(form.element, "button") {
			if !strings.HasPrefix(TextOf(button), label) {
				continue
			}
			if a := Attributes(button); a["name"] != "" {
				form.Fields.Add(a["name"], a["value"])
				form.Ticked.Add(a["name"], a["value"])
			}
			return form
		}
	}
	t.Fatalf("there is no button %q in:\n%s", label, TextOf(d.Root))
	return Form{}
}

// TextOf returns the text in an element, with single spaces between words.
func TextOf(element *html.Node) string {
	var text strings.Builder
	for node := range element.Descendants() {
		if node.Type == html.TextNode {
			text.WriteString(node.Data)
		} else if node.Type == html.ElementNode && node.Data != "strong" {
			text.WriteString(" ")
		}
	}
	return strings.Join(strings.Fields(text.String()), " ")
}

// Elements returns the elements under root that have the tag.
func Elements(root *html.Node, tag string) (found []*html.Node) {
	for node := range root.Descendants() {
		if node.Type == html.ElementNode && node.Data == tag {
			found = append(found, node)
		}
	}
	return found
}

// Attributes returns an element's attributes by name.
func Attributes(element *html.Node) map[string]string {
	all := map[string]string{}
	for _, a := range element.Attr {
		all[a.Key] = a.Val
	}
	return all
}
