package mail

import (
	"slices"
	"strings"
	"testing"

	"github.com/assent-mail/assent/internal/templates/templatestest"
)

const (
	leaveText = "\n{{.UnsubscribeURL}}\n"
	leaveHTML = `<a href="{{.UnsubscribeURL}}">{{.Unsubscribe}}</a>`
)

func welcome(t *testing.T, composer *Composer, locale, template, firstName string) *Message {
	t.Helper()
	message, err := composer.Welcome(sampleWelcome(locale, template, weekly.Name, firstName))
	if err != nil {
		t.Fatal(err)
	}
	return message
}

func TestTheBuiltInWelcomeGreetsAndOffersAWayOut(t *testing.T) {
	composer := newComposer(t, Options{})
	for _, c := range []struct{ locale, name, subject, greeting string }{
		{"", "Ana", "Welcome to The Weekly", "Hello Ana,"},
		{"", "", "Welcome to The Weekly", "Hello,"},
		{"", "J.R. Lee", "Welcome to The Weekly", "Hello J.R. Lee,"},
		{"de-CH", "Zoë", "Willkommen bei The Weekly", "Guten Tag Zoë,"},
	} {
		message := welcome(t, composer, c.locale, BuiltInWelcome, c.name)
		wantIn(t, message, c.greeting, weekly.Name, sampleUnsubscribe)
		if message.Subject != c.subject || message.UnsubscribeURL != sampleUnsubscribe || message.Link != "" || message.From != sender {
			t.Errorf("got %+v", message)
		}
	}
	if slices.Contains(composer.stencils.Values(), nil) {
		t.Error("the built-in welcome has no stencil")
	}
}

func TestAFirstNameStaysText(t *testing.T) {
	composer := newComposer(t, Options{Welcomes: []string{"hi"}, Folder: templatestest.Folder(t, map[string]string{
		"mail/hi.txt":  `{{define "subject"}}Hi {{.FirstName}}{{end}}` + "\n[{{.FirstName}}]" + leaveText,
		"mail/hi.html": `<p title="{{.FirstName}}">{{.FirstName}}</p>` + leaveHTML,
	})})
	for typed, want := range map[string]string{
		`"><b>`:                 `"><b>`,
		"Ana\r\nBcc\u202e":      "Ana Bcc",
		placeholderPrefix + "0": placeholderPrefix + "0",
		"{{ . }}":               "{{ . }}",
		"see shop.example":      "",
		"https://localhost":     "",
		"ben@example":           "",
		"=?utf-8?q?a=2Eco?=":    "",
	} {
		message := welcome(t, composer, "en", "hi", typed)
		if message.Subject != strings.TrimSpace("Hi "+want) || !strings.HasPrefix(message.Text, "["+want+"]") || strings.Contains(message.HTML, "<b>") {
			t.Errorf("%q gave %+v", typed, message)
		}
	}
}

func TestAnOwnWelcomeHasAVersionPerLanguage(t *testing.T) {
	composer := newComposer(t, Options{Welcomes: []string{"gift", "", "gift"}, Folder: templatestest.Folder(t, map[string]string{
		"mail/gift.txt":        "A gift" + leaveText,
		"mail/gift.html":       `{{template "header.html" .}}A gift{{template "footer.html" .}}`,
		"mail/gift.de.txt":     "{{define \"subject\"}}\n  Für Sie: {{.ListName}}\n{{end}}\nEin Geschenk" + leaveText,
		"mail/gift.de.html":    "Ein Geschenk" + leaveHTML,
		"languages/de-AT.toml": "",
	})})
	for locale, want := range map[string][2]string{
		"en":    {"Welcome to The Weekly", "A gift"},
		"es":    {"Te damos la bienvenida a The Weekly", "A gift"},
		"de":    {"Für Sie: The Weekly", "Ein Geschenk"},
		"de-AT": {"Für Sie: The Weekly", "Ein Geschenk"},
	} {
		message := welcome(t, composer, locale, "gift", "")
		if wantIn(t, message, want[1], sampleUnsubscribe); message.Subject != want[0] {
			t.Errorf("%s: subject is %q", locale, message.Subject)
		}
	}

	previews, err := composer.Previews("de", weekly)
	var names []string
	for _, preview := range previews {
		names = append(names, preview.Name)
		if !strings.Contains(preview.Message.Subject, "Sie") && !strings.Contains(preview.Message.Subject, "Willkommen") {
			t.Errorf("%s is not German: %s", preview.Name, preview.Message.Subject)
		}
	}
	const want = "signup verification verification-with-signup verification-code verification-link-and-code " +
		"verification-change-email " +
		"change-of-address offer personal-data welcome welcome-gift " +
		"reminder signup-to-agree-again invitation invitation-to-agree-again"
	if err != nil || strings.Join(names, " ") != want {
		t.Errorf("previews are %q, %v", names, err)
	}
}

func TestAWelcomeThatCannotWorkIsRefused(t *testing.T) {
	composer := newComposer(t, Options{})
	for name, spoil := range map[string]func(*Welcome){
		"unknown template": func(w *Welcome) { w.Template = "gone" },
		"not a welcome":    func(w *Welcome) { w.Template = confirmName },
		"no way out":       func(w *Welcome) { w.UnsubscribeURL = "" },
	} {
		sample := sampleWelcome("en", BuiltInWelcome, weekly.Name, "")
		spoil(&sample)
		if _, err := composer.Welcome(sample); err == nil {
			t.Errorf("%s: composed", name)
		}
	}
}
