package view_test

import (
	"fmt"
	"io/fs"
	"regexp"
	"strings"
	"testing"

	"github.com/assent-mail/assent/internal/locale"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/templates/templatestest"
)

// edited is a built-in file with every old in it replaced.
func edited(t *testing.T, name, old, replacement string) string {
	t.Helper()
	text, err := fs.ReadFile(view.Files(), "pages/"+name)
	if err != nil || !strings.Contains(string(text), old) {
		t.Fatalf("no %q in %s (error: %v)", old, name, err)
	}
	return strings.ReplaceAll(string(text), old, replacement)
}

func TestABrokenPageIsRefusedWithItsPathAndLine(t *testing.T) {
	page := func(content string) string {
		return "{{define \"title\"}}T{{end}}\n{{define \"content\"}}\n" + content + "\n{{end}}"
	}
	const consent = `name="consent" value="1" required`
	for _, c := range []struct{ name, text, want string }{
		{"confrim.html", "", `: no page has this name; did you mean confirm.html\?`},
		{"trouble.html", page("{{if}}"), `:3: missing value for if`},
		{"trouble.html", page("{{.Page.Titel}}"), `:3: .*Titel`},
		{"trouble.html", page(`{{if false}}{{t "page.emial"}}{{end}}`), `:3: unknown message page.emial; did you mean page.email\?`},
		{"trouble.html", page(`{{t "page.policy_for" "Name" .Page.Title}}`), `:3: .*needs the argument List`},
		{"trouble.html", page(`{{t}}`), `:3: .*wrong number of args`},
		{"trouble.html", page(`{{template "evelope"}}`), `:3: .*evelope`},
		{"trouble.html", page(`<a href="{{.Page.Title}}>`), `: .*ends in a non-text context`},
		{"trouble.html", page(`{{if eq language "es"}}{{.Nothing}}{{end}}`), `:3: .*Nothing`},
		{"trouble.html", page(`<p style="color:red">`), `:3: the content policy blocks`},
		{"trouble.html", page("\n<script>go()</script>"), `:4: the content policy blocks`},
		{"trouble.html", "<h1>Only this</h1>", `: .*layout.html:\d+: no such template`},
		{"parts.html", "", `: .*no such template`},
		{"layout.html", "", `: .*(empty template|shows nothing)`},
		{"layout.html", edited(t, "layout.html", "</body>", `<script src="{{script}}"></script></body>`), `: .*a mail scanner could confirm`},

		{"confirm.html", page("<h1>Thanks</h1>"), `: the page's first form must post to /assent/api/newsletter/confirm \(in the state confirm, language de\)`},
		{"confirm.html", edited(t, "confirm.html", `method="post"`, `method="get"`), `: the page's first form must post`},
		{"confirm.html", edited(t, "confirm.html", `name="attempt"`, `name="id"`), `: .*the field attempt`},
		{"confirm.html", edited(t, "confirm.html", `type="submit"`, `type="button"`), `: .*no submit button`},
		{"confirm.html", edited(t, "confirm.html", `<input {{template "code-attributes"}}`, `<input`), `: .*lacks the field code`},
		{"confirm.html", edited(t, "confirm.html", `{{template "wording" .}}`, `{{.Name}}`), `: .*ConsentText`},
		{"confirm.html", edited(t, "confirm.html", `strong .Page.Email`, `"it"`), `: .*must show .Page.Email`},

		{"signup.html", edited(t, "signup.html", consent, consent+" checked"), `: consent is preselected`},
		{"signup.html", edited(t, "signup.html", `type="checkbox" `+consent, `type="hidden" `+consent), `: consent is preselected`},
		{"signup.html", edited(t, "signup.html", `name="lists"`, `name="lists" checked`), `: consent is preselected`},
		{"signup.html", edited(t, "signup.html", consent, `name="agree"`), `: .*lacks the field consent`},
		{"signup.html", edited(t, "signup.html", `{{.ConsentText}}`, `Yes`), `: .*ConsentText`},
		{"signup.html", edited(t, "signup.html", `<div class="choice">`, `<div hidden>`), `: .*ConsentText`},
		{"signup.html", edited(t, "signup.html", `name="wordings"`, `name="words"`), `: .*as wordings`},
		{"signup.html", edited(t, "signup.html", `{{template "locale-field"}}`, ``), `: .*the field locale`},

		{"challenge.html", edited(t, "challenge.html", `name="{{$name}}"`, ``), `: .*must send the field`},
		{"challenge.html", edited(t, "challenge.html", `{{script}}`, `/other.js`), `: .*must load`},
		{"code.html", page("<p>Sorry</p>"), `: .*must post to /assent/api/newsletter/code`},
		{"invalid.html", page("<p>Sorry</p>"), `: .*must post to /assent/api/newsletter/renew`},
		{"preferences.html", page("<p>Please stay</p>"), `: .*must post to /assent/u/`},
		{"preferences.html", edited(t, "preferences.html", consent, consent+" checked"), `: consent is preselected`},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			folder := templatestest.Folder(t, map[string]string{"pages/" + c.name: c.text})
			want := regexp.MustCompile("^" + regexp.QuoteMeta(folder+"/pages/"+c.name) + c.want)
			if _, err := view.New(view.Options{Site: site(), Languages: catalog(t), Folder: folder}); err == nil || !want.MatchString(err.Error()) {
				t.Errorf("got %v, want %s", err, c.want)
			}
		})
	}
}

func TestEveryStateIsWholeAndTranslatedInEveryLanguage(t *testing.T) {
	r, english := renderer(t, site()), map[string]bool{}
	for _, tag := range []string{"en", "de", "fr", "es"} {
		for _, state := range view.States(catalog(t).Language(tag), nil) {
			var markup strings.Builder
			if err := r.Render(&markup, tag, state.Page); err != nil {
				t.Fatal(err)
			}
			doc := parse(t, markup.String())
			checkContentPolicy(t, doc)
			checkStructure(t, doc)
			wantAttrs(t, only(t, doc.all("html")), map[string]string{"lang": tag})
			for _, e := range doc.all("h1", "h2", "button", "summary", "legend", "a", "p") {
				if text := e.text(); tag == "en" {
					english[text] = text != "" && !e.has("lang")
				} else if english[text] {
					t.Errorf("%s in %s says %q", state.Name, tag, text)
				}
			}
		}
	}
}

func TestAMessageStaysTextWhereverItIsPut(t *testing.T) {
	const text = `"'></title><marquee>Tom & Zoë`
	languages, err := locale.Load(templatestest.Folder(t, map[string]string{
		"languages/en.toml": fmt.Sprintf("[page.signup]\ntitle = %q\ndescription = %[1]q\nlead = %[1]q\nheading = %[2]q", text, text+"{{.List}}"),
	}))
	if err != nil {
		t.Fatal(err)
	}
	r, err := view.New(view.Options{Languages: languages})
	var markup strings.Builder
	if err != nil || r.Render(&markup, "en", view.Signup{Lists: lists(1)}) != nil {
		t.Fatal(err)
	}
	doc := parse(t, markup.String())
	for _, e := range []element{only(t, doc.all("title")), only(t, doc.all("h1")), only(t, doc.where("class", "lead"))} {
		wantText(t, e, text)
	}
	wantAttrs(t, only(t, doc.where("name", "description")), map[string]string{"content": text})
}
