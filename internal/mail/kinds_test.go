package mail

import (
	netmail "net/mail"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestEveryKindKeepsTheRulesInEveryLanguage(t *testing.T) {
	composer := newComposer(t, Options{Site: "Dev Fieldnotes"})
	texts := map[string]bool{}
	for tag, expiry := range map[string][]string{
		"en": {"30 minutes", "5 March 2026"}, "de": {"30 Minuten", "5. März 2026"},
		"fr": {"30 minutes", "5 mars 2026"}, "es": {"30 minutos", "5 de marzo de 2026"},
	} {
		for _, kind := range everyRequest(tag) {
			request := requestFor(kind.Lists...)
			request.Locale, request.Mode, request.Verifies = tag, kind.Mode, kind.Verifies
			message := compose(t, composer, request)
			texts[message.Text] = true

			wantIn(t, message, append(expiry, request.Code, "Dev Fieldnotes")...)
			for _, list := range request.Lists {
				wantIn(t, message, list.Name, list.ConsentText)
			}
			all := message.Subject + message.Text + message.HTML
			if strings.Contains(all, "ana.lee") || strings.Contains(all, placeholderPrefix) || !strings.Contains(all, `lang="`+tag+`"`) {
				t.Errorf("%s, %s:\n%s", tag, describe(request), all)
			}
			if lines := codeLines(message.Text); tag == "en" && len(lines) != 1 {
				t.Errorf("%s: code lines are %q", describe(request), lines)
			}
			if request.Mode == ModeCode {
				if message.Link != "" || strings.Contains(all, "://") || strings.Contains(all, "<a ") {
					t.Errorf("%s: a code-only mail has a link:\n%s", tag, all)
				}
			} else if message.Link != request.Link || !strings.Contains(message.Text, "\n"+request.Link+"\n") {
				t.Errorf("%s, %s: the link is not alone on its line", tag, describe(request))
			}
		}
	}
	if want := 4 * len(everyRequest("en")); len(texts) != want {
		t.Errorf("%d different mails, want %d", len(texts), want)
	}
	if slices.Contains(composer.stencils.Values(), nil) {
		t.Error("a built-in mail has no stencil")
	}
}

func TestAMailSaysWhatItsKindAndModeAskOfTheReader(t *testing.T) {
	composer, request := newComposer(t, Options{Site: "Acme"}), requestFor(weekly)
	request.Verifies, request.Mode = true, ModeLinkAndCode
	wantIn(t, compose(t, composer, request), "use this address with Acme, and to subscribe it to", "will ask for the code")

	request.Mode, request.Link, request.Locale = ModeCode, "", "tlh"
	request.ExpiresAt = request.IssuedAt.Add(time.Hour)
	wantIn(t, compose(t, composer, request), "The code expires in 1 hour, at 15:02 UTC")
}

func TestTheBrandAndAListsOwnSenderAreUsed(t *testing.T) {
	help, own := netmail.Address{Address: "help@example.org"}, netmail.Address{Name: "Notes", Address: "notes@example.org"}
	composer := newComposer(t, Options{Site: "Acme", ReplyTo: help, LogoURL: "https://example.org/logo.png", Color: "#ffd400"})
	request := requestFor(weekly)
	message := compose(t, composer, request)
	if message.From != sender || message.ReplyTo != help {
		t.Errorf("from %v, replies to %v", message.From, message.ReplyTo)
	}
	for _, want := range []string{`src="https://example.org/logo.png" alt="Acme"`, "background:#ffd400;", "color:#000000;"} {
		if !strings.Contains(message.HTML, want) {
			t.Errorf("%q is missing from:\n%s", want, message.HTML)
		}
	}
	request.From, request.ReplyTo = own, own
	if message = compose(t, composer, request); message.From != own || message.ReplyTo != own {
		t.Errorf("from %v, replies to %v", message.From, message.ReplyTo)
	}
}

func wantIn(t *testing.T, message *Message, texts ...string) {
	t.Helper()
	for _, part := range []string{message.Text, message.HTML} {
		for _, text := range texts {
			if !strings.Contains(part, text) {
				t.Errorf("%q is missing from:\n%s", text, part)
			}
		}
	}
}
