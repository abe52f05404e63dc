package privacy_test

import (
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// page is an answer as a browser with no JavaScript and no cookies has it.
type page struct {
	harness.Document
	site *harness.Replica
}

func open(t *testing.T, s *harness.Replica, link string) page {
	t.Helper()
	return page{s.Do(t, http.MethodGet, link, "", "Accept", "text/html").HTML(t), s}
}

func (p page) text() string { return harness.TextOf(harness.Elements(p.Root, "body")[0]) }

// expectSays takes the heading, and then other words in their order.
func (p page) expectSays(t *testing.T, heading string, words ...string) page {
	t.Helper()
	p.Expect(t, http.StatusOK)
	expect.Equal(t, "the heading", harness.TextOf(harness.Elements(p.Root, "h1")[0]), heading)
	expect.InOrder(t, p.text(), words...)
	return p
}

func (p page) press(t *testing.T, button string) page {
	t.Helper()
	f := p.FormWithButton(t, button)
	return page{p.site.PostForm(t, f.Action, f.Fields).HTML(t), p.site}
}

func (p page) tickAndPress(t *testing.T, button string, headers ...string) page {
	t.Helper()
	f := p.FormWithButton(t, button)
	return page{p.site.PostForm(t, f.Action, f.Ticked, headers...).HTML(t), p.site}
}
