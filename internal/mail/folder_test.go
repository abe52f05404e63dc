package mail

import (
	"errors"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/assent-mail/assent/internal/locale"
	"github.com/assent-mail/assent/internal/templates/templatestest"
)

const (
	linkText  = "\n{{.Link}}\n"
	linkHTML  = `{{if .Link}}<a href="{{.Link}}">Go</a>{{end}}`
	codeLine  = "\nCode {{.Code}}\n"
	listLines = "{{range .Lists}}{{.ConsentText}}\n{{end}}"
)

func TestTheBuiltInFilesWrittenOutMakeTheSameMails(t *testing.T) {
	folder := t.TempDir()
	if err := errors.Join(os.CopyFS(folder, Files()), os.CopyFS(folder, locale.Files())); err != nil {
		t.Fatal(err)
	}
	want, wantErr := newComposer(t, Options{}).Previews("fr", weekly)
	got, gotErr := newComposer(t, Options{Folder: folder}).Previews("fr", weekly)
	if err := errors.Join(wantErr, gotErr); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("the mails differ (%v)", err)
	}
}

func TestAFileReplacesOnlyItsNamesake(t *testing.T) {
	composer := newComposer(t, Options{Folder: templatestest.Folder(t, map[string]string{
		"mail/confirm.txt":    `{{define "subject"}}{{.Code}} is your code{{end}}Ours` + linkText + codeLine + listLines,
		"mail/header.fr.html": "<h1>À nous</h1>",
		"languages/it.toml":   "mail.signup.button = 'Avanti'",
	})})
	for locale, wantHTML := range map[string]string{"en": "Continue to confirm", "fr": "<h1>À nous</h1>", "it": "Avanti"} {
		request := requestFor(weekly)
		request.Locale = locale
		message := compose(t, composer, request)
		if message.Subject != "042917 is your code" || !strings.HasPrefix(message.Text, "Ours") || !strings.Contains(message.HTML, wantHTML) {
			t.Errorf("%s: got %+v", locale, message)
		}
	}
}

func TestATemplateThatWorksOnABlankSeesItsRealValue(t *testing.T) {
	for action, want := range map[string]string{
		`{{slice .Code 0 3}}-{{slice .Code 3}}`:                      "042-917",
		`{{if eq .Deadline "14:32 UTC on 5 March 2026"}}same{{end}}`: "same",
		`{{printf "[%.2s]" .Code}}`:                                  "[04]",
		`[{{len .Code}}]`:                                            "[6]",
		`<img src="https://example.org/qr?of={{.Link}}">`:            "of=https%3a%2f%2fexample.org%2fapi",
		`<p title={{.Deadline}}>`:                                    "title=14:32&#32;UTC&#32;on",
		`<script type="application/ld+json">{{.Code}} </script>`:     `"042917"`,
		placeholderPrefix + "1":                                      placeholderPrefix + "1",
	} {
		composer := newComposer(t, Options{Folder: templatestest.Folder(t, map[string]string{
			"mail/confirm.html": action + linkHTML + codeLine + listLines,
		})})
		request := requestFor(weekly)
		request.Link += "&code=123456"
		other := request
		other.Code = "111111"
		compose(t, composer, other)

		message := compose(t, composer, request)
		if !strings.Contains(message.HTML, want) {
			t.Errorf("%s gave %s", action, message.HTML)
		}
		if !strings.Contains(message.Text, "\n"+request.Link+"\n") || !strings.Contains(message.Text, "enter 042917\n") {
			t.Errorf("%s spoilt the text part:\n%s", action, message.Text)
		}
	}
}

func TestABrokenTemplateStopsTheStartAndSaysWhere(t *testing.T) {
	const wholeText, wholeHTML = linkText + codeLine + listLines, linkHTML + codeLine + listLines
	for _, c := range []struct{ name, text, want string }{
		{"confirm.txt", "\n\n{{if}}", `:3: missing value for if`},
		{"confirm.html", "\n{{.Lnik}}", `:2: .*can't evaluate field Lnik \(in a signup, language de\)`},
		{"confirm.html", "\n{{template \"heder.html\" .}}", `:2: no such template "heder.html"`},
		{"confirm.html", wholeHTML + `<a href="`, `: ends in a non-text context`},
		{"footer.html", "\n\n{{end}}", `:3: unexpected {{end}}`},
		{"header.es.html", "\n{{.Nope}}", `:2: .*Nope.*language es`},
		{"confirm.txt", `{{if eq .Mode "code"}}{{.Nope}}{{end}}` + wholeText, `:1: .*mode code`},
		{"confirm.txt", "", `: must have {{.Link}}`},
		{"confirm.txt", "Open {{.Link}}" + codeLine + listLines, `: must have {{.Link}} alone on a line`},
		{"confirm.html", "<!--" + linkHTML + "-->" + codeLine + listLines, `: must have a link`},
		{"confirm.txt", linkText + listLines, `: must show the code`},
		{"confirm.html", linkHTML + listLines, `: must show the code`},
		{"confirm.txt", linkText + "{{.Code}}\n" + listLines, `: must have the word "code"`},
		{"confirm.txt", linkText + codeLine, `: must show the consent wording`},
		{"confirm.html", linkHTML + codeLine + "{{if not .Verifies}}" + listLines + "{{end}}", `: must show the consent wording.*verification with lists`},
		{"confirm.html", `<a href="{{.Link}}">Go</a>` + codeLine + listLines, `: has an empty link.*mode code`},
		{"confirm.txt", `{{define "subject"}}{{""}}{{end}}` + wholeText, `: the subject is empty`},
		{"confirm.txt", `{{define "Subject"}}Hi{{end}}` + wholeText, `: defines Subject; did you mean subject`},
		{"confirm.html", `{{define "subject"}}Hi{{end}}` + wholeHTML, `: the subject belongs in confirm.txt`},
		{"welcome.txt", "Hi", `: must have {{.UnsubscribeURL}} alone on a line`},
		{"welcome.html", "Hi", `: must have a link with href="{{.UnsubscribeURL}}"`},
		{"welcome.txt", "{{with .FirstName}}{{slice . 0 3}}{{end}}" + leaveText, `:1: .*first name "A"`},
		{"confrim.html", wholeHTML, `: no mail has this name.*did you mean confirm.html`},
		{"confirm.htm", wholeHTML, `: no mail has this name.*did you mean confirm.html`},
		{"gift.txt", leaveText, `: no mail has this name, and no list's welcome_template`},
		{"welcome.it.txt", leaveText, `: there is no language "it"`},
		{"welcome.de.txt", leaveText, `: needs welcome.de.html beside it`},
	} {
		folder := templatestest.Folder(t, map[string]string{"mail/" + c.name: c.text})
		want := regexp.MustCompile("^" + regexp.QuoteMeta(folder+"/mail/"+c.name) + c.want)
		if _, err := load(Options{Folder: folder}); err == nil || !want.MatchString(err.Error()) {
			t.Errorf("%s %q:\n got %v\nwant %s", c.name, c.text, err, c.want)
		}
	}
}

func TestAWelcomeThatIsNotThereStopsTheStart(t *testing.T) {
	half := templatestest.Folder(t, map[string]string{"mail/gift.txt": leaveText})
	for want, options := range map[string]Options{
		"set templates to a folder":       {Welcomes: []string{"gift"}},
		half + "/mail/gift.html: missing": {Welcomes: []string{"gift"}, Folder: half},
		"another template's":              {Welcomes: []string{"confirm"}},
	} {
		if _, err := load(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
