package smtp

import (
	"bytes"
	netmail "net/mail"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/mail/smtp/smtptest"
	"github.com/assent-mail/assent/internal/outbox"
)

func TestAMailHasOneOfEachHeaderAndTheLinkAndCodeInBothParts(t *testing.T) {
	server, sender := start(t, smtptest.Options{})
	message := messageTo(t, ana)
	mustSend(t, sender, message)
	got := server.Wait(t, ana)

	for name, want := range map[string]string{
		"Date":            "Thu, 05 Mar 2026 14:02:00 +0000",
		"From":            `"The Weekly" <news@example.org>`,
		"To":              "<" + ana + ">",
		"Subject":         message.Subject,
		"Message-Id":      "<" + message.ID + "@example.org>",
		"X-Entity-Ref-Id": message.ID,
		"Auto-Submitted":  "auto-generated",
		"Mime-Version":    "1.0",
		"Content-Type":    `multipart/alternative; boundary="` + boundary + `"`,
	} {
		if values := got.Header[name]; len(values) != 1 || values[0] != want {
			t.Errorf("%s is %q, want %q", name, values, want)
		}
	}
	if got.Text != message.Text || got.HTML != message.HTML || got.Link != message.Link || got.Code != message.Code {
		t.Errorf("the mail arrived as:\n%s", got.Raw)
	}
	if bytes.Contains(got.Raw, []byte("quoted-printable")) {
		t.Error("a plain ASCII mail was encoded")
	}
}

func TestReplyToAndOneClickHeadersGoOnlyWhenSet(t *testing.T) {
	server, sender := start(t, smtptest.Options{})
	message := messageTo(t, ana)
	message.ReplyTo = netmail.Address{Name: "Büro, Hilfe", Address: "help@bücher.example"}
	message.UnsubscribeURL = "https://example.org/u/" + strings.Repeat("aB3_-", 30)
	mustSend(t, sender, message)
	got := server.Wait(t, ana)

	replyTo, err := netmail.ParseAddress(got.Header.Get("Reply-To"))
	if err != nil || *replyTo != (netmail.Address{Name: "Büro, Hilfe", Address: "help@xn--bcher-kva.example"}) {
		t.Errorf("replies go to %v (%v)", replyTo, err)
	}
	want := "\r\nList-Unsubscribe: <" + message.UnsubscribeURL + ">\r\nList-Unsubscribe-Post: List-Unsubscribe=One-Click\r\n"
	if !strings.Contains(string(got.Raw), want) {
		t.Errorf("the headers are %q", got.Header)
	}

	mustSend(t, sender, messageTo(t, ben))
	if raw := string(server.Wait(t, ben).Raw); strings.Contains(raw, "Reply-To") || strings.Contains(raw, "List-Unsubscribe") {
		t.Errorf("the next mail arrived as:\n%s", raw)
	}
}

func TestAnyBodyArrivesIntactInSevenBits(t *testing.T) {
	server, sender := start(t, smtptest.Options{})
	pieces := rapid.SampledFrom([]string{
		".", "\n", "\n.\n", "\r\n.\r\n", "word ", "=3D", "\t", "é", "\x00", "--" + boundary, strings.Repeat("x", 600),
	})
	rapid.Check(t, func(r *rapid.T) {
		message := messageTo(t, ana)
		message.Text = strings.Join(rapid.SliceOf(pieces).Draw(r, "text"), "")
		if failure := sender.Send(t.Context(), message); failure != nil {
			r.Fatal(failure)
		}
		got := server.Wait(t, ana)
		if got.Text != strings.ReplaceAll(message.Text, "\r\n", "\n") || got.HTML != message.HTML {
			r.Fatalf("the text arrived as %q", got.Text)
		}
		if raw := string(got.Raw); !isASCII(raw) || strings.ContainsAny(strings.ReplaceAll(raw, "\r\n", ""), "\r\n\x00") {
			r.Fatalf("not 7bit: %q", raw)
		}
	})
}

func TestSubjectAndNameAreEncodedAndFoldedAndInjectNothing(t *testing.T) {
	server, sender := start(t, smtptest.Options{})
	for _, text := range []string{
		`Lee, "Ana" <boss@example.org>`,
		"Bücher, Zeitung & mehr",
		strings.Repeat("週刊ニュース", 20),
		strings.Repeat("many words ", 30) + "end",
		"Hi\r\nBcc: eve@example.org\r\n\r\n.\r\n",
	} {
		message := messageTo(t, ana)
		message.Subject, message.From.Name = text, text
		mustSend(t, sender, message)
		got := server.Wait(t, ana)

		from, err := netmail.ParseAddress(got.Header.Get("From"))
		if err != nil || *from != message.From || got.Subject != text || got.Header.Get("Bcc") != "" {
			t.Errorf("%q arrived from %v (%v) with headers %q", text, from, err, got.Header)
		}
		headers, _, _ := strings.Cut(string(got.Raw), "\r\n\r\n")
		for line := range strings.SplitSeq(headers, "\r\n") {
			if len(line) > foldAt || !isASCII(line) {
				t.Errorf("bad header line %q", line)
			}
		}
	}
}

func TestAwkwardTextIsReadAsItWasWritten(t *testing.T) {
	for name, c := range map[string]struct{ subject, name, text string }{
		"a subject that looks encoded":     {subject: "Hi =?utf-8?q?example=2Eorg?="},
		"a name that looks encoded":        {name: "=?utf-8?q?Bank?="},
		"a backslash in an encoded name":   {name: `Büro \ Hilfe`},
		"a word too long for any line":     {subject: strings.Repeat("x", 1000), name: strings.Repeat("y", 1000)},
		"a first word that fills the line": {subject: "Bestätigen Sie Ihre Anmeldung zu unserem wöchentlichen Newsletter"},
		"a line break after a bare return": {text: "\ré\nb"},
	} {
		t.Run(name, func(t *testing.T) { checkLetter(t, c.subject, c.name, ana, c.text) })
	}
}

func TestAnAddressOrIDThatWouldInjectIsNeverSent(t *testing.T) {
	server, sender := start(t, smtptest.Options{})
	for name, spoil := range map[string]func(*mail.Message){
		"second recipient": func(m *mail.Message) { m.To = ana + ">\r\nRCPT TO:<" + ben },
		"break in domain":  func(m *mail.Message) { m.To = ana + "\r\nRSET" },
		"parameter":        func(m *mail.Message) { m.To = ana + "> NOTIFY=SUCCESS" },
		"no domain":        func(m *mail.Message) { m.To = "ana" },
		"sender":           func(m *mail.Message) { m.From.Address += "\nRSET" },
		"reply address":    func(m *mail.Message) { m.ReplyTo.Address = ben + "\r\nBcc:x" },
		"unsubscribe link": func(m *mail.Message) { m.UnsubscribeURL = "https://example.org/u/1>\r\nBcc:x" },
		"header in ID":     func(m *mail.Message) { m.ID += "\r\nBcc:x" },
	} {
		t.Run(name, func(t *testing.T) {
			message := messageTo(t, ana)
			spoil(message)
			wantFailure(t, sender.Send(t.Context(), message), outbox.Broken, "malformed")
		})
	}
	if server.Accepted() != 0 {
		t.Error("the server was contacted")
	}
}

func TestANonASCIILocalPartGoesUnchangedWhereSMTPUTF8IsOffered(t *testing.T) {
	server, sender := start(t, smtptest.Options{SMTPUTF8: true})
	for to, needsUTF8 := range map[string]bool{"zo\u00eb@example.net": true, "zoe\u0308@example.net": true, ana: false} {
		mustSend(t, sender, messageTo(t, to))
		if got := server.Wait(t, to); got.SMTPUTF8 != needsUTF8 || got.Header.Get("To") != "<"+to+">" {
			t.Errorf("%s arrived as %+v, to %s", to, got.Envelope, got.Header.Get("To"))
		}
	}
}

func TestWithoutSMTPUTF8ANonASCIILocalPartFailsReadably(t *testing.T) {
	server, sender := start(t, smtptest.Options{})
	wantFailure(t, sender.Send(t.Context(), messageTo(t, "zoë@example.net")), outbox.Refused, "does not offer SMTPUTF8")

	message := messageTo(t, ana)
	message.From.Address = "zoë@example.org"
	wantFailure(t, sender.Send(t.Context(), message), outbox.Paused, "ASSENT_FROM")
	if server.Count() != 0 || server.Accepted() != 1 {
		t.Errorf("%d mails went, over %d connections", server.Count(), server.Accepted())
	}
}

func TestAnInternationalDomainGoesOnTheWireInASCII(t *testing.T) {
	server, sender := start(t, smtptest.Options{})
	message := messageTo(t, "Ana@bücher.example")
	message.From.Address = "news@bücher.example"
	mustSend(t, sender, message)
	if got := server.Wait(t, "Ana@xn--bcher-kva.example"); got.From != "news@xn--bcher-kva.example" || !isASCII(string(got.Raw)) {
		t.Errorf("the mail arrived from %s as:\n%s", got.From, got.Raw)
	}
}

func BenchmarkLetter(b *testing.B) {
	for name, extra := range map[string]string{"ASCII": "", "quoted-printable": "é"} {
		message := messageTo(b, ana)
		message.Text += extra
		message.HTML += extra
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				letter, err := newLetter(message)
				if err != nil {
					b.Fatal(err)
				}
				letter.release()
			}
		})
	}
}
