package mail

import (
	"html"
	"mime"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/templates/templatestest"
)

// No address, token or code survives, whatever stands around it, and what is left is one short line.
func FuzzScrub(f *testing.F) {
	f.Add("550 5.1.1 <", "ana.lee@example.org", ">: User unknown")
	f.Add(`{"to":"`, "zoë+x@bücher.example", `","see":"https://example.org/a"}`)
	f.Add(`no "a b"@c, `, "o'neil@example.org", "\r\n\xff")
	token := strings.Repeat("aB3_-", 8) + "xyz"

	f.Fuzz(func(t *testing.T, before, typed, after string) {
		secrets := []string{token, " 042917 "}
		if a, err := address.Parse(typed); err == nil {
			secrets = append(secrets, a.Typed, a.Wire(), url.QueryEscape(a.Wire()), html.EscapeString(a.Wire()))
		}
		for _, secret := range secrets {
			got := Scrub(before + secret + after)
			if strings.Contains(got, secret) || len(got) > maxScrubbed+len("…") || !utf8.ValidString(got) || got != oneLine(got) {
				t.Fatalf("around %q, what is left is %q", secret, got)
			}
		}
	})
}

// Anyone can type the first name. It adds no markup and no line, and the subject reads as it was written.
func FuzzFirstName(f *testing.F) {
	composer := newComposer(f, Options{Welcomes: []string{"hi"}, Folder: templatestest.Folder(f, map[string]string{
		"mail/hi.txt":  `{{define "subject"}}Hi {{.FirstName}}!{{end}}` + "\n[{{.FirstName}}]" + leaveText,
		"mail/hi.html": `<p title="{{.FirstName}}">{{.FirstName}}</p>` + leaveHTML,
	})})
	for _, seed := range []string{"Zoë", `"><b>`, "Ana\r\nBcc: x", "J.R. Lee", placeholderPrefix + "0", "=?utf-8?q?example=2Eorg?="} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		plain, got := welcome(t, composer, "", "hi", "Ana"), welcome(t, composer, "", "hi", name)
		for _, mark := range []string{"\n", "\r", "<", `"`, "://"} {
			if strings.Count(got.HTML, mark) != strings.Count(plain.HTML, mark) {
				t.Fatalf("%q makes the HTML %q", name, got.HTML)
			}
		}
		shown, err := new(mime.WordDecoder).DecodeHeader(got.Subject)
		if err != nil || shown != got.Subject || shown != oneLine(shown) || strings.Count(got.Text, "\n") != strings.Count(plain.Text, "\n") {
			t.Fatalf("%q makes the subject %q (%v) and the text %q", name, shown, err, got.Text)
		}
	})
}
