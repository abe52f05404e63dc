package harness

import (
	"strings"
	"testing"
	"time"

	"golang.org/x/net/html"
)

// Elements returns those of a page that have the tag.
func Elements(root *html.Node, tag string) (found []*html.Node) {
	for node := range root.Descendants() {
		if node.Type == html.ElementNode && node.Data == tag {
			found = append(found, node)
		}
	}
	return found
}

// Attributes returns an element's, by name.
func Attributes(element *html.Node) map[string]string {
	all := map[string]string{}
	for _, a := range element.Attr {
		all[a.Key] = a.Val
	}
	return all
}

// TimeOf reads a JSON field, and insists on RFC 3339 in UTC.
func TimeOf(t testing.TB, field any) time.Time {
	t.Helper()
	text, _ := field.(string)
	parsed, err := time.Parse(time.RFC3339, text)
	if err != nil || !strings.HasSuffix(text, "Z") {
		t.Fatalf("%v is not an RFC 3339 time in UTC", field)
	}
	return parsed
}
