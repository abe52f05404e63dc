package mail

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// Welcome writes the mail that follows a confirmation. It reads no clock, so a
// retry repeats the same bytes.
func (c *Composer) Welcome(welcome Welcome) (*Message, error) {
	language := c.languages.Language(welcome.Locale)
	design := c.designs[designKey{welcome.Template, language.Tag()}]
	switch {
	case design == nil || welcome.Template == confirmName:
		return nil, fmt.Errorf("compose welcome: no list has the welcome_template %q", welcome.Template)
	case !isWebURL(welcome.UnsubscribeURL):
		return nil, errors.New("compose welcome: the unsubscribe link is not an http or https URL")
	}
	name := harmlessName(welcome.FirstName)
	key := stencilKey{brand: c.brand.Load(), design: design, lists: welcome.ListName + "\x00" + welcome.Text, hasName: name != ""}

	values := blanks{blankLink: welcome.UnsubscribeURL, blankFirstName: name}
	parts, err := c.write(key, values, func(fields slots) (rendered, error) {
		return design.render(newWelcomeWording(*key.brand, language, welcome.ListName, welcome.Text, fields))
	})
	if err != nil {
		return nil, err
	}
	message := c.newMessage(parts, welcome.From, welcome.ReplyTo)
	message.ID, message.To, message.Date = welcome.MessageID, welcome.To, welcome.Date.UTC()
	message.UnsubscribeURL = welcome.UnsubscribeURL
	return message, nil
}

// harmlessName returns a name on one line that cannot reverse the text around
// it, or "" if a mail client could make a link of it: anyone can sign up
// someone else's address, and must not be able to send them a link.
func harmlessName(name string) string {
	name = oneLine(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, name))
	// In a subject, "=?" could start an encoded word that hides one.
	if strings.ContainsAny(name, ":/@") || hasDomain(name) || strings.Contains(name, "=?") {
		return ""
	}
	return name
}

// hasDomain looks for a dot with two letters or digits after it, which "J.R. Lee" lacks.
func hasDomain(name string) bool {
	sinceDot := -1
	for _, r := range name {
		switch {
		case r == '.':
			sinceDot = 0
		case sinceDot < 0 || !unicode.IsLetter(r) && !unicode.IsDigit(r):
			sinceDot = -1
		case sinceDot == 1:
			return true
		default:
			sinceDot++
		}
	}
	return false
}
