package mail

import (
	"cmp"
	"regexp"
	"strings"
	"time"
	"unicode"

	"github.com/assent-mail/assent/internal/locale"
	"github.com/assent-mail/assent/internal/templates"
)

// commonWording is what every template is given. Operators' templates use the fields
// of this file's types, and docs/templates.md lists them.
type commonWording struct {
	Site, LogoURL string
	templates.Palette
	Language string
	Subject  string
	// Preview is what an inbox shows after the subject.
	Preview string
	Heading string
	Footer  string
	// Unsubscribe labels UnsubscribeURL. Both are empty except in a welcome.
	Unsubscribe    string
	UnsubscribeURL slot
}

// confirmWording is for both flows, which differ only in their sentences.
type confirmWording struct {
	commonWording
	Verifies bool
	Mode     Mode
	Lists    []listWording

	Request, Instruction, Button, CodeLabel, Expiry string
	Lifetime                                        string
	Link, Code, Deadline                            slot
}

type listWording struct {
	Name, ConsentText string
	// Quote is ConsentText in the language's quotation marks.
	Quote string
}

type welcomeWording struct {
	commonWording
	ListName       string
	Greeting, Body string
	// Paragraphs are the lines of each paragraph of Body.
	Paragraphs [][]string
	FirstName  slot
}

// newConfirmWording takes a normalized request.
func newConfirmWording(brand commonWording, language *locale.Language, request Request, fields slots) confirmWording {
	var kind, several string
	switch {
	case request.ChangesEmail && len(request.Lists) == 0:
		kind = "mail.change_email."
	case request.ChangesEmail:
		kind = "mail.change_email_both."
	case len(request.Lists) == 0:
		kind = "mail.verify."
	case request.Verifies:
		kind = "mail.both."
	case request.Moves:
		kind = "mail.move."
	default:
		kind = signupKind(request)
		if len(request.Lists) > 1 {
			several = "_several"
		}
	}
	mode := "mail." + string(request.Mode) + "."

	words := confirmWording{
		commonWording: brand, Verifies: request.Verifies, Mode: request.Mode,
		Link: fields[blankLink], Code: fields[blankCode], Deadline: fields[blankDeadline],
		Lifetime: language.Lifetime(request.lifetime()),
	}
	firstList := ""
	for _, list := range request.Lists {
		words.Lists = append(words.Lists, newListWording(language, list))
		firstList = words.Lists[0].Name
	}
	say := translator(language, "Site", brand.Site, "List", firstList,
		"Lifetime", words.Lifetime, "Deadline", words.Deadline)

	words.Language = language.Tag()
	words.Subject, words.Heading = say(kind+"subject"+several), say(kind+"heading"+several)
	words.Preview, words.Request, words.Button = say(kind+"preview"), say(kind+"request"), say(kind+"button")
	words.Instruction, words.CodeLabel = say(mode+"instruction"), say(mode+"code_label")
	words.Expiry = say(mode + "expiry")
	words.Footer = say("mail.ignore") + " " + say(kind+"if_ignored")
	return words
}

func signupKind(request Request) string {
	switch {
	case request.Reconfirms:
		return "mail.again."
	case request.Reminds:
		return "mail.reminder."
	default:
		return "mail.signup."
	}
}

func newListWording(language *locale.Language, list List) listWording {
	words := listWording{Name: oneLine(list.Name), ConsentText: oneLine(list.ConsentText)}
	if words.ConsentText != "" {
		words.Quote = language.MustText("mail.quote", "Text", words.ConsentText)
	}
	return words
}

var emptyLines = regexp.MustCompile(`\n\s*\n`)

func newWelcomeWording(brand commonWording, language *locale.Language, listName, text string, fields slots) welcomeWording {
	words := welcomeWording{commonWording: brand, ListName: oneLine(listName), FirstName: fields[blankFirstName]}
	say := translator(language, "Site", brand.Site, "List", words.ListName, "FirstName", words.FirstName)

	words.Language = language.Tag()
	words.Subject, words.Preview = say("mail.welcome.subject"), say("mail.welcome.preview")
	words.Heading, words.Greeting = say("mail.welcome.heading"), say("mail.welcome.greeting")
	words.Body, words.Footer = cmp.Or(text, say("mail.welcome.body")), say("mail.welcome.reason")
	for _, paragraph := range emptyLines.Split(words.Body, -1) {
		words.Paragraphs = append(words.Paragraphs, strings.Split(paragraph, "\n"))
	}
	if words.FirstName != "" {
		words.Greeting = say("mail.welcome.greeting_by_name")
	}
	words.Unsubscribe, words.UnsubscribeURL = say("mail.welcome.unsubscribe"), fields[blankLink]
	return words
}

func translator(language *locale.Language, arguments ...any) func(id string) string {
	return func(id string) string { return language.MustText(id, arguments...) }
}

// lifetime is rounded so that timestamps taken a moment apart share a stencil.
func (r Request) lifetime() time.Duration { return r.ExpiresAt.Sub(r.IssuedAt).Round(time.Second) }

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, isSpaceOrControl), " ")
}

func isSpaceOrControl(r rune) bool {
	// Every character of every link comes through here, and nearly all are printable ASCII.
	return (r <= ' ' || r > '~') && (unicode.IsSpace(r) || unicode.IsControl(r))
}
