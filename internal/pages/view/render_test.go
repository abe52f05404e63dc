package view_test

import (
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/assent-mail/assent/internal/pages/view"
)

func TestEveryState(t *testing.T) {
	capturing, bare := site(), view.Site{Base: base}
	capturing.Capturing = true
	for name, page := range states() {
		t.Run(name, func(t *testing.T) {
			for _, site := range []view.Site{capturing, bare} {
				doc := render(t, site, page)
				checkContentPolicy(t, doc)
				checkURLs(t, doc, site)
				checkStructure(t, doc)
				if refreshes := len(doc.where("http-equiv", "refresh")) > 0; refreshes != (name == "inbox-empty") {
					t.Errorf("refreshes by itself: %v", refreshes)
				}
			}
		})
	}
}

func checkContentPolicy(t *testing.T, doc element) {
	t.Helper()
	for _, e := range doc.all("script", "style") {
		if !e.has("src") || e.FirstChild != nil {
			t.Errorf("the page has an inline <%s>", e.Data)
		}
	}
	for _, e := range doc.all() {
		for _, a := range e.Attr {
			if a.Key == "style" || strings.HasPrefix(a.Key, "on") {
				t.Errorf("<%s> has %s", e.Data, a.Key)
			}
		}
	}
}

func checkURLs(t *testing.T, doc element, site view.Site) {
	t.Helper()
	for _, e := range doc.all() {
		for _, key := range []string{"href", "src", "action"} {
			url := strings.TrimSuffix(e.attr(key), "?locale=en")
			given := slices.Contains([]string{policyURL, returnURL, mailLink, "https://example.org/account"}, url)
			if e.has(key) && !given && !strings.HasPrefix(url, base+"/") {
				t.Errorf("%s=%q is not under the base", key, url)
			}
			if url == base+"/" && !site.HasSignup {
				t.Error("the page links to a signup form that is not there")
			}
		}
	}
}

func checkStructure(t *testing.T, doc element) {
	t.Helper()
	if only(t, only(t, doc.all("main")).all("h1")).text() == "" || only(t, doc.all("title")).text() == "" {
		t.Error("the heading or the title is empty")
	}
	for _, e := range doc.all() {
		for _, key := range []string{"id", "for", "aria-describedby", "aria-labelledby"} {
			if n := len(doc.where("id", e.attr(key))); e.has(key) && n != 1 {
				t.Errorf("%s=%q matches %d elements", key, e.attr(key), n)
			}
		}
	}
	for _, input := range doc.all("input") {
		labelled := input.Parent.Data == "label" || input.has("id") && len(doc.where("for", input.attr("id"))) == 1
		if input.attr("type") != "hidden" && !labelled {
			t.Errorf("input %q has no label", input.attr("name"))
		}
	}
}

func TestGivenTextStaysText(t *testing.T) {
	const text = `"'></title></pre><marquee>Tom & Zoë</marquee>`
	const url = "javascript:void(0)"
	list := view.List{Key: text, Name: text, ConsentText: text, PolicyURL: url}
	mail := view.Mail{ID: text, From: text, To: text, Subject: text, Text: text, Link: url, Code: text}
	for _, page := range []view.Page{
		view.Signup{Lists: []view.List{list}, Email: text, Problem: &view.FieldProblem{Field: text, Message: text}},
		view.Signup{Lists: []view.List{list, list}},
		view.CheckInbox{Lists: []string{text}, Email: text, Entry: text},
		view.Code{Failed: true, Email: text, ResendLists: []string{text}},
		view.NotSent{Email: text},
		view.Confirm{Flow: view.Newsletter, AttemptID: text, Email: text, Lists: []view.List{list}},
		view.Confirmed{Flow: view.Newsletter, Lists: []view.List{list}},
		view.Invalid{Flow: view.Newsletter, Why: view.Replaced, AttemptID: text, Email: text},
		view.Invalid{Flow: view.Verify, Why: view.Expired, ReturnURL: url},
		view.Preferences{Path: "/u/" + text, Email: text, Own: list, Subscribed: []view.List{list}, Open: []view.List{list}},
		view.Preferences{Email: text, Subscribed: []view.List{list}, Done: view.Leave, DoneList: list},
		view.Trouble{Title: text, Message: text},
		view.Inbox{Mails: []view.Mail{mail}, Open: &mail},
	} {
		doc := render(t, view.Site{Name: text}, page)
		if len(doc.all("marquee")) > 0 || len(doc.where("href", url)) > 0 {
			t.Errorf("%T turned text into markup", page)
		}
		wantText(t, only(t, doc.all("header")), text)
		wantText(t, only(t, doc.all("title")), text)
	}
}

func TestConcurrentPagesDoNotMix(t *testing.T) {
	renderer := renderer(t, site())
	var group sync.WaitGroup
	for name, page := range states() {
		want := source(t, site(), page)
		group.Go(func() {
			for range 10 {
				var got strings.Builder
				if err := renderer.Render(&got, "en", page); err != nil || got.String() != want {
					t.Errorf("%s came out differently (error: %v)", name, err)
				}
			}
		})
	}
	group.Wait()
}

func TestRenderReportsAFailedWrite(t *testing.T) {
	reader, writer := io.Pipe()
	if err := reader.Close(); err != nil {
		t.Fatal(err)
	}
	if err := renderer(t, site()).Render(writer, "en", view.Trouble{}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("got %v, want the writer's error", err)
	}
}

func BenchmarkConfirm(b *testing.B) {
	renderer := renderer(b, site())
	for _, name := range []string{"confirm-verify-0", "confirm-newsletter-1", "confirm-newsletter-3"} {
		page := states()[name]
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := renderer.Render(io.Discard, "en", page); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
