package locale

import (
	"html/template"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/templates"
	"github.com/assent-mail/assent/internal/templates/templatestest"
)

func load(t testing.TB, files map[string]string) *Catalog {
	t.Helper()
	catalog, err := Load(templatestest.Folder(t, files))
	if err != nil {
		t.Fatal(err)
	}
	return catalog
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestBuiltInLanguagesHaveTheSameMessagesAndPlaceholders(t *testing.T) {
	files, err := templates.BuiltIn(Files(), templates.Languages)
	if err != nil || len(files) != 4 {
		t.Fatalf("%d files, %v", len(files), err)
	}
	english := load(t, nil).Language(English).messages
	for _, file := range files {
		// Read with no reference, a message has the placeholders that it uses itself.
		own, err := readFile(file, nil)
		if err != nil {
			t.Fatal(err)
		}
		for id, want := range english {
			if own[id] == nil {
				t.Errorf("%s lacks %s", file.Name, id)
			} else if got := own[id].placeholders; !slices.Equal(got, want.placeholders) {
				t.Errorf("%s: %s has the placeholders %q, want %q", file.Name, id, got, want.placeholders)
			}
		}
		if head, _, _ := strings.Cut(file.Text, "\n"); !strings.Contains(head, "model-made") {
			t.Errorf("%s does not say who wrote it", file.Name)
		}
	}
}

func TestAFileAddsALanguageOrChangesOnlyWhatItHas(t *testing.T) {
	catalog := load(t, map[string]string{
		"languages/de.toml":    "[mail.verify]\nbutton = 'Los'",
		"languages/de-AT.toml": "month.january = 'Jänner'",
		"languages/en.toml":    "[mail.verify]\nbutton = 'Go'",
		"languages/ja.toml":    "",
		"languages/pl.toml": `[time.minutes]
one = "minuta"
few = "{{.Count}} minuty"
other = "{{ .Count }} minut"`,
	})
	wantText(t, catalog.Language("de").MustText("mail.verify.button"), "Los")
	wantText(t, catalog.Language("de").MustText("month.january"), "Januar")
	wantText(t, catalog.Language("de-AT").MustText("month.january"), "Jänner")
	wantText(t, catalog.Language("de-AT").MustText("mail.verify.button"), "Los")
	wantText(t, catalog.Language("pl").MustText("mail.verify.button"), "Go")
	for minutes, want := range map[int]string{1: "minuta", 22: "22 minuty", 30: "30 minut"} {
		wantText(t, catalog.Language("pl").Lifetime(time.Duration(minutes)*time.Minute), want)
	}
	// Japanese has no singular, but the English that stands in for it has.
	wantText(t, catalog.Language("ja").Lifetime(time.Hour), "1 hour")
}

func TestABrokenFileIsRefusedWithItsPathAndLine(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"it.toml", "[mail]\n\nignore = Ciao", `:3: `},
		{"it.toml", "[mail]\nignore = 'a'\nignore = 'b'", `:3: .*already`},
		{"de.toml", "[mail.verify]\n\nbuton = 'x'", `:3: unknown message mail.verify.buton; did you mean mail.verify.button\?`},
		{"it.toml", "#\nmail.verfy.button = 'x'", `:2: unknown message mail.verfy.button; did you mean`},
		{"it.toml", "[time]\nhuors = { one = 'x', other = 'y' }", `:2: unknown message time.huors; did you mean time.hours`},
		{"it.toml", "[mail.verify]\nsubject = '{{.Sito}}'", `:2: mail.verify.subject: unknown placeholder {{.Sito}}; this message has {{.Site}}`},
		{"en.toml", "[mail]\nignore = '{{.Site}}'", `:2: .*this message has none`},
		{"it.toml", "[mail.verify]\nsubject = '{{.Site}'", `:2: .*broken placeholder`},
		{"it.toml", "[mail.verify]\nsubject = '{.Site}'", `:2: .*broken placeholder`},
		{"it.toml", "[mail.verify]\nsubject = '{{{.Site}}'", `:2: .*broken placeholder`},
		{"it.toml", "[mail.verify]\nsubject = '{{len .Site}}'", `:2: .*broken placeholder`},
		{"it.toml", "[mail]\nignore = ' '", `:2: mail.ignore: is empty`},
		{"it.toml", "[mail]\nignore = 4", `:2: mail.ignore: must be a string`},
		{"it.toml", "[mail]\nignore = { one = 'a', other = 'b' }", `:2: .*counts nothing`},
		{"it.toml", "[time]\nhours = { one = 'ora' }", `:2: .*lacks the plural form other`},
		{"it.toml", "[time]\nhours = { oen = 'ora', other = 'ore' }", `:2: .*unknown plural form oen; did you mean one`},
		{"it.toml", "[mail]\na = 'x'\nb = 'y'", `:2: unknown message mail.a\n.*:3: unknown message mail.b`},
		{"italiano.toml", "", `: a language file is named after its tag`},
		{"it.yaml", "", `: a language file is named after its tag`},
		{"pt_br.toml", "", `: name this file pt-BR.toml`},
		{"tlh.toml", "", `: the plural rules`},
	} {
		folder := templatestest.Folder(t, map[string]string{"languages/" + c.name: c.text})
		want := regexp.MustCompile("^" + regexp.QuoteMeta(folder+"/languages/"+c.name) + c.want)
		if _, err := Load(folder); err == nil || !want.MatchString(err.Error()) {
			t.Errorf("%q: got %v, want %s", c.text, err, c.want)
		}
	}
}

func TestHTMLEscapesTheMessageAndEveryArgumentButMarkup(t *testing.T) {
	english := load(t, map[string]string{"languages/en.toml": "mail.quote = '<q> & {{.Text}}'\nmail.ignore = '<br>'"}).Language("en")
	for argument, want := range map[any]string{
		`<i>"{{.Text}}`:           "&lt;q&gt; &amp; &lt;i&gt;&#34;{{.Text}}",
		template.HTML("<b>a</b>"): "&lt;q&gt; &amp; <b>a</b>",
	} {
		if got, err := english.HTML("mail.quote", "Text", argument); err != nil || string(got) != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	for id, want := range map[string]string{"mail.ignore": "&lt;br&gt;", "time.hours": "1 hour"} {
		if got, err := english.HTML(id, "Count", 1); err != nil || string(got) != want {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	}
	wantText(t, english.MustText("mail.quote", "Text", "<i>"), "<q> & <i>")
}

func TestAWrongLookupSaysWhy(t *testing.T) {
	german := load(t, nil).Language("de")
	for want, call := range map[string][]any{
		"did you mean mail.quote?": {"mail.qoute"},
		"needs the argument Text":  {"mail.quote"},
		"must be pairs":            {"mail.quote", "Text"},
	} {
		if _, err := german.Text(call[0].(string), call[1:]...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestTimesAreSpelledInEachLanguage(t *testing.T) {
	catalog, at := load(t, nil), time.Date(2026, 3, 2, 0, 5, 59, 0, time.FixedZone("CET", 3600))
	for tag, want := range map[string]string{
		"en": "23:05 UTC on 1 March 2026; 1 hour; 7 days",
		"de": "1. März 2026 um 23:05 Uhr UTC; 1 Stunde; 7 Tage",
		"fr": "1er mars 2026 à 23:05 UTC; 1 heure; 7 jours",
		"es": "1 de marzo de 2026 a las 23:05 UTC; 1 hora; 7 días",
	} {
		l := catalog.Language(tag)
		wantText(t, l.Moment(at)+"; "+l.Lifetime(time.Hour)+"; "+l.Lifetime(7*24*time.Hour), want)
	}
	for month := range 12 {
		day := time.Date(2026, time.Month(month+1), 9, 0, 0, 0, 0, time.UTC)
		wantText(t, catalog.Language("en").Date(day), day.Format("2 January 2006"))
	}
}

func TestLifetimesAreSpelledWithoutOverstating(t *testing.T) {
	english := load(t, nil).Language("en")
	for lifetime, want := range map[time.Duration]string{
		time.Second:                       "1 second",
		119 * time.Second:                 "1 minute",
		30*time.Minute - time.Millisecond: "30 minutes",
		90 * time.Minute:                  "90 minutes",
		24 * time.Hour:                    "24 hours",
		60 * time.Hour:                    "60 hours",
	} {
		wantText(t, english.Lifetime(lifetime), want)
	}
}
