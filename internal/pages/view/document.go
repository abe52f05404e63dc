package view

import (
	"cmp"
	"net/url"
	"strings"

	"golang.org/x/net/html"
)

// document is what the checks need to know of a rendered page.
type document struct {
	// text is the body's, without what is hidden by its attribute.
	text      string
	forms     []form
	scripts   []string
	refreshes bool
	challenge string
}

// form is one that posts.
type form struct {
	action string
	// untouched is what it sends as it is, and ticked with every box ticked and its button pressed.
	untouched, ticked url.Values
	hasButton         bool
}

func readDocument(markup string) (d document) {
	root, _ := html.Parse(strings.NewReader(markup)) // any text parses
	if root == nil {
		return d
	}
	d.text = shownText(root)
	for node := range root.Descendants() {
		switch a := attributes(node); {
		case node.Type != html.ElementNode:
		case node.Data == "form" && strings.EqualFold(a.Get("method"), "post"):
			d.forms = append(d.forms, readForm(node))
		case node.Data == "script":
			d.scripts = append(d.scripts, a.Get("src"))
		case strings.EqualFold(a.Get("http-equiv"), "refresh"):
			d.refreshes = true
		case a.Get("name") == "solution":
			d.challenge = a.Get("data-challenge")
		}
	}
	return d
}

func shownText(node *html.Node) (text string) {
	if node.Type == html.TextNode {
		return node.Data
	}
	if node.Data == "head" || node.Data == "template" || attributes(node).Has("hidden") {
		return ""
	}
	for child := range node.ChildNodes() {
		text += shownText(child)
	}
	return text
}

func readForm(element *html.Node) form {
	f := form{action: attributes(element).Get("action"), untouched: url.Values{}, ticked: url.Values{}}
	for node := range element.Descendants() {
		a := attributes(node)
		if node.Type != html.ElementNode || node.Data != "input" && node.Data != "button" || a.Has("disabled") {
			continue
		}
		kind, value := strings.ToLower(a.Get("type")), a.Get("value")
		isBox := kind == "checkbox" || kind == "radio"
		if isBox {
			value = cmp.Or(value, "on")
		}
		f.hasButton = f.hasButton || kind == "submit" || node.Data == "button" && kind == ""
		f.ticked.Add(a.Get("name"), value)
		if !isBox || a.Has("checked") {
			f.untouched.Add(a.Get("name"), value)
		}
	}
	return f
}

func attributes(node *html.Node) url.Values {
	all := url.Values{}
	for _, a := range node.Attr {
		all.Add(a.Key, a.Val)
	}
	return all
}
