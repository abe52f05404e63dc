package mail

import (
	"strings"
	"time"
	"unicode"

	"github.com/assent-mail/assent/internal/locale"
	"github.com/assent-mail/assent/internal/templates"
)

// frame is what every template is given. The fields of this file's types are
// the operator's to use, and docs/customise.md lists them.
type frame struct {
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
	frame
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
	frame
	ListName       string
	Greeting, Body string
	FirstName      slot
}

// newConfirmWording takes a request that has been through settled.
func newConfirmWording(brand frame, language *locale.Language, request Request, own slots) confirmWording {
	kind, several := "mail.signup.", ""
	switch {
	case len(request.Lists) == 0:
		kind = "mail.verify."
	case request.Verifies:
		kind = "mail.both."
	case len(request.Lists) > 1:
		several = "_several"
	}
	mode := "mail." + string(request.Mode) + "."

	words := confirmWording{
		frame: brand, Verifies: request.Verifies, Mode: request.Mode,
		Link: own[blankLink], Code: own[blankCode], Deadline: own[blankDeadline],
		Lifetime: language.Lifetime(request.lifetime()),
	}
	firstList := ""
	for _, list := range request.Lists {
		words.Lists = append(words.Lists, newListWording(language, list))
		firstList = words.Lists[0].Name
	}
	say := sayer(language, "Site", brand.Site, "List", firstList, "Lifetime", words.Lifetime, "Deadline", words.Deadline)

	words.Language = language.Tag()
	words.Subject, words.Heading = say(kind+"subject"+several), say(kind+"heading"+several)
	words.Preview, words.Request, words.Button = say(kind+"preview"), say(kind+"request"), say(kind+"button")
	words.Instruction, words.CodeLabel, words.Expiry = say(mode+"instruction"), say(mode+"code_label"), say(mode+"expiry")
	words.Footer = say("mail.ignore") + " " + say(kind+"if_ignored")
	return words
}

func newListWording(language *locale.Language, list List) listWording {
	words := listWording{Name: oneLine(list.Name), ConsentText: oneLine(list.ConsentText)}
	if words.ConsentText != "" {
		words.Quote = language.MustText("mail.quote", "Text", words.ConsentText)
	}
	return words
}

func newWelcomeWording(brand frame, language *locale.Language, listName string, own slots) welcomeWording {
	words := welcomeWording{frame: brand, ListName: oneLine(listName), FirstName: own[blankFirstName]}
	say := sayer(language, "Site", brand.Site, "List", words.ListName, "FirstName", words.FirstName)

	words.Language = language.Tag()
	words.Subject, words.Preview, words.Heading = say("mail.welcome.subject"), say("mail.welcome.preview"), say("mail.welcome.heading")
	words.Greeting, words.Body, words.Footer = say("mail.welcome.greeting"), say("mail.welcome.body"), say("mail.welcome.reason")
	if words.FirstName != "" {
		words.Greeting = say("mail.welcome.greeting_by_name")
	}
	words.Unsubscribe, words.UnsubscribeURL = say("mail.welcome.unsubscribe"), own[blankLink]
	return words
}

func sayer(language *locale.Language, arguments ...any) func(id string) string {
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
