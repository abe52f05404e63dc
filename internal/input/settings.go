package input

import (
	"errors"
	"fmt"
	"net/mail"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/language"
)

// These read the values of settings. Each error continues a sentence that starts with the setting's name.

// ExampleSender shows the form of a sender in messages.
const ExampleSender = "The Weekly <news@example.org>"

// ParseMailbox reads an address with an optional name, and puts its domain in ASCII.
func ParseMailbox(text string) (mail.Address, error) {
	given, err := mail.ParseAddress(text)
	if err != nil {
		return mail.Address{},
			fmt.Errorf("must be one address, such as %s; put double quotes around the name alone if it has a comma",
				ExampleSender)
	}
	local := given.Address[:strings.LastIndexByte(given.Address, '@')+1]
	domain, err := asciiHost(given.Address[len(local):])
	if err != nil {
		return mail.Address{}, fmt.Errorf("must have a valid domain, as in %s", ExampleSender)
	}
	return mail.Address{Name: given.Name, Address: local + domain}, nil
}

// ParseDuration reads a duration that is no shorter than least.
func ParseDuration(text string, least time.Duration) (time.Duration, error) {
	// A bare 0 parses; any other bare number lacks a unit and does not.
	d, err := time.ParseDuration(text)
	switch {
	case err != nil:
		return 0, errors.New(`must be a duration with the unit s, m or h, such as "90s", "30m" or "48h"`)
	case d < least:
		return 0, fmt.Errorf(`must be "%s" or more`, strings.Replace(least.String(), "h0m0s", "h", 1))
	}
	return d, nil
}

// ParseLanguage returns a language tag in its usual spelling.
func ParseLanguage(tag string) (string, error) {
	parsed, err := language.Parse(tag)
	if err != nil {
		return tag, fmt.Errorf(`%q must be a language tag, such as "de" or "pt-BR"`, tag)
	}
	return parsed.String(), nil
}

// CheckLine refuses text that could not go into a mail header.
func CheckLine(text string) error {
	if strings.ContainsFunc(text, unicode.IsControl) {
		return errors.New("must be one line; remove its line breaks and control characters")
	}
	return nil
}
