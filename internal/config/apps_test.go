package config_test

import (
	"net/mail"
	"testing"

	"github.com/assent-mail/assent/internal/lists"
)

const aWebhook = `
[[webhooks]]
url = "http://localhost:3000/hooks"
secret = "whsec_c2lnbmluZy1rZXktb2YtdGhlLXRlc3RzJy1hcHA="
`

func TestBrandSendersLanguagesAndWebhooksAreRead(t *testing.T) {
	t.Parallel()
	c := mustLoad(t, withFile(t, `
logo_url = "https://example.org/logo.png"
color = "#1F5F4A"
reply_to = "Help <help@example.org>"
locale = "fr"
`+aList+`
from = "Weekly Desk <weekly@example.org>"
reply_to = "editor@example.org"
welcome_template = "welcome"
ask_first_name = true
locale = "de"
translations.pt-br = { consent_text = "Enviem." }
translations.fr = { name = "L'Hebdo", consent_text = "Envoyez." }

[verification]
mode = "link_and_code"
`+aWebhook+`events = ["verification.consumed"]`))

	wantEqual(t, "brand", c.File.Publisher, lists.Publisher{LogoURL: "https://example.org/logo.png", Color: "#1f5f4a"})
	wantEqual(t, "reply_to", c.ReplyTo, mail.Address{Name: "Help", Address: "help@example.org"})
	list := c.File.Lists[0]
	wantEqual(t, "senders", []mail.Address{list.From, list.ReplyTo}, []mail.Address{{Name: "Weekly Desk", Address: "weekly@example.org"}, {Address: "editor@example.org"}})
	wantEqual(t, "choices", []any{c.File.Locale, list.Locale, list.WelcomeTemplate, list.AskFirstName, c.Verification.Mode}, []any{"fr", "de", "welcome", true, "link_and_code"})
	wantEqual(t, "translations", list.Translations, map[string]lists.Translation{
		"pt-BR": {ConsentText: "Enviem."}, "fr": {Name: "L'Hebdo", ConsentText: "Envoyez."},
	})
	wantEqual(t, "events", c.Webhooks[0].Events, []string{"verification.consumed"})
}

func TestBadBrandSendersLanguagesAndWebhooksAreRefusedWithTheFix(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ content, want string }{
		{`color = "green"`, "six hex digits"},
		{`logo_url = "logo.png"`, "logo_url: must be a full URL"},
		{`reply_to = "nobody"`, "reply_to: "},
		{`locale = "not a tag"`, "must be a language tag"},
		{`templates = "no-such-folder"`, "cannot read the folder"},
		{`retention = "1h"`, "retention: must be"},
		{aList + `from = "a@example.org\r\nBcc: b@example.org"`, "from: "},
		{aList + `welcome_template = "../welcome"`, "welcome_template: "},
		{aList + `translations.de = { name = "Der Wochenbrief" }`, "consent_text: required"},
		{aList + `translations.deutschland = { consent_text = "Ja." }`, `"deutschland" must be a language tag`},
		{aList + `translations.en = { consent_text = "Yes." }`, `counts as "en" already`},
		{aList + "locale = 'de'\n" + `translations.DE = { consent_text = "Ja." }`, `counts as "de" already`},
		{"[verification]\nmode = 'sms'", `"link", "code", "link_and_code"`},
		{aWebhook + aWebhook, "an earlier webhook has this URL"},
		{aWebhook + `events = ["verification.*"]`, "verification.consumed"},
	} {
		t.Run(test.want, func(t *testing.T) {
			t.Parallel()
			wantRefusal(t, withFile(t, test.content), test.want)
		})
	}
}
