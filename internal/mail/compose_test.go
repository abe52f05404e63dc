package mail

import (
	netmail "net/mail"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/locale"
)

var (
	sender = netmail.Address{Name: "The Weekly", Address: "news@example.org"}
	weekly = List{Name: "The Weekly", ConsentText: "Send me The Weekly by email. I can leave at any time."}
	extras = List{Name: "Release Notes", ConsentText: "Tell me when a new version is out."}
)

func requestFor(lists ...List) Request {
	issued := time.Date(2026, 3, 5, 15, 2, 0, 0, time.FixedZone("CET", 3600))
	return Request{
		MessageID: "0199c3f2-7b1e-7c55-8a10-3e5d9b6f2a41",
		To:        "ana.lee@example.net",
		Link:      "https://example.org/api/newsletter/confirm?token=" + strings.Repeat("aB3_-", 8) + "xyz",
		Code:      "042917",
		IssuedAt:  issued,
		ExpiresAt: issued.Add(30 * time.Minute),
		Lists:     lists,
	}
}

// load fills in the sender and the languages.
func load(options Options) (composer *Composer, err error) {
	options.From = sender
	if options.Languages, err = locale.Load(options.Folder); err != nil {
		return nil, err
	}
	return New(options)
}

func newComposer(t testing.TB, options Options) *Composer {
	t.Helper()
	composer, err := load(options)
	if err != nil {
		t.Fatal(err)
	}
	return composer
}

func compose(t *testing.T, composer *Composer, request Request) *Message {
	t.Helper()
	message, err := composer.Compose(request)
	if err != nil {
		t.Fatal(err)
	}
	return message
}

func codeLines(text string) []string {
	return slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
		return !strings.Contains(strings.ToLower(line), "code") || !sixDigits.MatchString(line)
	})
}

func TestBothPartsSayWhoAskedForWhatAndWhatComesNext(t *testing.T) {
	composer := newComposer(t, Options{Site: "Dev Fieldnotes"})
	for subject, lists := range map[string][]List{
		"Confirm your subscription to The Weekly":      {weekly},
		"Confirm your subscriptions to Dev Fieldnotes": {weekly, extras},
		"Verify your email address for Dev Fieldnotes": nil,
	} {
		t.Run(subject, func(t *testing.T) {
			request := requestFor(lists...)
			message := compose(t, composer, request)
			if message.Subject != subject {
				t.Errorf("subject is %q", message.Subject)
			}
			wanted := []string{
				"Dev Fieldnotes", request.Code, "30 minutes", "14:32 UTC on 5 March 2026", "page with one button", "ignore",
			}
			for _, list := range lists {
				wanted = append(wanted, list.Name, list.ConsentText)
			}
			for _, part := range []string{message.Text, message.HTML} {
				for _, want := range wanted {
					if !strings.Contains(part, want) {
						t.Errorf("%q is missing from:\n%s", want, part)
					}
				}
				if links := regexp.MustCompile(`\w+://[^\s"]+`).FindAllString(part, -1); !slices.Equal(links, []string{request.Link}) {
					t.Errorf("links are %q", links)
				}
				if strings.Contains(part, "ana.lee") {
					t.Error("the mail repeats what the requester typed")
				}
			}
			if !strings.Contains(message.Text, "\n"+request.Link+"\n") {
				t.Error("the link is not alone on its line")
			}
		})
	}
}

func TestOnlyOneLineLooksLikeTheCode(t *testing.T) {
	local := List{Name: "Code 123456", ConsentText: "Send me news for postal code 560001 and ZIP CODE 654321."}
	request := requestFor(local)
	message := compose(t, newComposer(t, Options{Site: "100200 Code Club"}), request)
	if lines := codeLines(message.Text); len(lines) != 1 || !strings.Contains(lines[0], request.Code) {
		t.Errorf("code lines are %q", lines)
	}
	if !strings.Contains(oneLine(message.Text), local.ConsentText) {
		t.Errorf("the consent text changed:\n%s", message.Text)
	}
}

func TestTheSameRequestComposesToTheSameMessage(t *testing.T) {
	used := newComposer(t, Options{Site: "Dev Fieldnotes"})
	other := requestFor(weekly)
	other.Link, other.Code = "https://example.org/other", "111111"
	compose(t, used, other)

	request := requestFor(weekly)
	want := compose(t, newComposer(t, Options{Site: "Dev Fieldnotes"}), request)
	request.IssuedAt, request.ExpiresAt = request.IssuedAt.UTC(), request.ExpiresAt.UTC()
	if got := compose(t, used, request); *got != *want || !got.Date.Equal(request.IssuedAt) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestEachWordingGetsItsOwnMailFromABoundedCache(t *testing.T) {
	composer := newComposer(t, Options{Site: "Dev Fieldnotes"})
	for version := range maxStencils + 10 {
		list := List{Name: weekly.Name, ConsentText: "Wording " + strconv.Itoa(version) + "."}
		if text := compose(t, composer, requestFor(list)).Text; !strings.Contains(text, list.ConsentText) {
			t.Fatalf("%q is missing from:\n%s", list.ConsentText, text)
		}
	}
	if composer.stencils.Len() > maxStencils {
		t.Errorf("%d stencils are kept", composer.stencils.Len())
	}
}

func TestMarkupInNamesAndLinksIsEscaped(t *testing.T) {
	request := requestFor(List{Name: "<i>Q&A\r\nBcc:", ConsentText: "<script>"})
	request.Link = `https://example.org/?a=1&token="><i>`
	message := compose(t, newComposer(t, Options{Site: "<i>Site"}), request)
	if strings.Contains(message.HTML, "<i>") || strings.Contains(message.HTML, "<script>") {
		t.Errorf("markup got through:\n%s", message.HTML)
	}
	if want := "Confirm your subscription to <i>Q&A Bcc:"; message.Subject != want {
		t.Errorf("subject is %q, want %q", message.Subject, want)
	}
}

func TestARequestThatCannotWorkIsRefused(t *testing.T) {
	for name, spoil := range map[string]func(*Request){
		"script link":     func(r *Request) { r.Link = "javascript:alert(1)" },
		"link with break": func(r *Request) { r.Link += "\nmore" },
		"short code":      func(r *Request) { r.Code = "123" },
		"markup in code":  func(r *Request) { r.Code = "1<b>23" },
		"unknown mode":    func(r *Request) { r.Mode = "sms" },
		"no lifetime":     func(r *Request) { r.ExpiresAt = r.IssuedAt },
	} {
		request := requestFor(weekly)
		spoil(&request)
		if _, err := newComposer(t, Options{Site: "Site"}).Compose(request); err == nil {
			t.Errorf("%s: composed", name)
		}
	}
}

func BenchmarkCompose(b *testing.B) {
	composer, request := newComposer(b, Options{Site: "Dev Fieldnotes"}), requestFor(weekly)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := composer.Compose(request); err != nil {
			b.Fatal(err)
		}
	}
}
