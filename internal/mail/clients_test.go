package mail

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

// These tables follow what caniemail.com recorded in June 2026 for Gmail (web, mobile web, iOS and Android) and
// Outlook (Windows, Windows Mail, macOS, web, iOS and Android). Look a feature up there before adding it.
var (
	safeElements = strings.Fields("html head meta title style body div table tbody tr td h1 p a b br span img")
	// safeProperties work in all of them, with the plain values that unsafeValue lets through.
	safeProperties = strings.Fields(
		"margin background color font font-size font-weight letter-spacing text-align text-decoration display")
	// Outlook on Windows honours these only on one element.
	safeOnlyOn = map[string]string{
		"padding": "td", "mso-padding-alt": "td", "border": "td", "border-top": "td", "border-left": "td", "max-width": "table",
	}
	// optional are dropped by some of the clients. Each says why the mail can do without it.
	optional = map[string]string{
		"border-radius":  "corners are square",
		"word-break":     "a very long word widens the mail",
		"a padding":      "the cell has mso-padding-alt",
		"img border":     "the logo is no link, so it gets no border",
		"img max-width":  "the logo has a height",
		"img object-fit": "the logo has a height",
		"div max-height": "it only backs up display:none",
		"div overflow":   "it only backs up display:none",
	}
	unsafeValue = regexp.MustCompile(`\d(rem|em|vw|vh)\b|(^|\s)-\d|\b(auto|flex|grid|start|end)\b|\(|!important`)
	// Gmail and Outlook on Windows drop this query, so nothing but the dark theme may be in the style sheet.
	onlyDarkTheme = regexp.MustCompile(`^@media \(prefers-color-scheme:dark\)\{(\s*[^{}]+\{[^{}]+\})+\s*\}$`)
)

func TestTheHTMLKeepsToWhatGmailAndOutlookSupport(t *testing.T) {
	composer := newComposer(t, Options{Site: "Dev Fieldnotes", LogoURL: "https://example.org/logo.png"})
	previews, err := composer.Previews("en", weekly)
	if err != nil || len(previews) < 5 {
		t.Fatalf("%d previews, %v", len(previews), err)
	}
	for _, preview := range previews {
		if size := len(preview.Message.HTML); size > 102_000 {
			t.Errorf("%s has %d bytes, and Gmail would clip it", preview.Name, size)
		}
		root, err := html.Parse(strings.NewReader(preview.Message.HTML))
		if err != nil {
			t.Fatal(err)
		}
		for node := range root.Descendants() {
			if node.Type != html.ElementNode {
				continue
			}
			for _, fault := range unsupportedIn(node) {
				t.Errorf("%s: <%s> %s", preview.Name, node.Data, fault)
			}
		}
	}
}

func unsupportedIn(element *html.Node) (faults []string) {
	tag := element.Data
	if !slices.Contains(safeElements, tag) {
		faults = append(faults, "is not known to be supported")
	}
	if tag == "style" && (element.Parent.Data != "head" || !onlyDarkTheme.MatchString(element.FirstChild.Data)) {
		faults = append(faults, "must be in the head, and hold only the dark theme")
	}
	for _, attribute := range element.Attr {
		if attribute.Key != "style" {
			continue
		}
		for declaration := range strings.SplitSeq(attribute.Val, ";") {
			name, value, _ := strings.Cut(declaration, ":")
			known := slices.Contains(safeProperties, name) || safeOnlyOn[name] == tag || optional[name]+optional[tag+" "+name] != ""
			if !known || unsafeValue.MatchString(value) {
				faults = append(faults, "has "+declaration)
			}
		}
	}
	return faults
}
