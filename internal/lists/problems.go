package lists

import (
	"fmt"
	"net/mail"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/assent-mail/assent/internal/input"
)

// Problem is a setting that is wrong.
type Problem struct {
	// Field is its name, as in name, translations.de.consent_text or fields[0].key.
	Field string
	// Message reads "what is wrong; the fix".
	Message string
}

// Problems is the error of settings that are refused. It has at most one for each field.
type Problems []Problem

func (p Problems) Error() string {
	sentences := make([]string, len(p))
	for i, problem := range p {
		sentences[i] = problem.Field + ": " + problem.Message + "."
	}
	return strings.Join(sentences, " ")
}

// About is empty for a field that has no problem.
func (p Problems) About(field string) string {
	if i := slices.IndexFunc(p, func(problem Problem) bool { return problem.Field == field }); i >= 0 {
		return p[i].Message
	}
	return ""
}

func (p *Problems) add(field, format string, args ...any) {
	if p.About(field) == "" {
		*p = append(*p, Problem{field, fmt.Sprintf(format, args...)})
	}
}

func (p *Problems) check(field string, err error) {
	if err != nil {
		p.add(field, "%v", err)
	}
}

// The methods below check one value each, and put it into its usual spelling. An empty value passes, but for require.

func (p *Problems) require(field, value string) {
	if strings.TrimSpace(value) == "" {
		p.add(field, "required; give it a value")
	}
}

// text takes several lines. Browsers end them with CR LF, which must not count as a change of wording.
func (p *Problems) text(field string, value *string, limit int) {
	*value = strings.TrimSpace(strings.ReplaceAll(*value, "\r\n", "\n"))
	isHidden := func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }
	switch {
	case utf8.RuneCountInString(*value) > limit:
		p.add(field, "is longer than %d characters; shorten it", limit)
	case !utf8.ValidString(*value), strings.ContainsFunc(*value, isHidden):
		p.add(field, "must be UTF-8 text; remove its control characters")
	}
}

func (p *Problems) line(field string, value *string) {
	p.text(field, value, input.MaxText)
	p.check(field, input.CheckLine(*value))
}

var plainName = regexp.MustCompile(`^[a-z0-9_-]*$`)

func (p *Problems) plainName(field string, value *string) {
	p.line(field, value)
	if !plainName.MatchString(*value) {
		p.add(field, "%q must have only lower-case letters, digits, - and _", *value)
	}
}

func (p *Problems) url(field string, value *string) {
	p.text(field, value, input.MaxURL)
	p.check(field, input.CheckLine(*value))
	if *value != "" {
		_, err := input.ParseHTTPURL(*value)
		p.check(field, err)
	}
}

func (p *Problems) language(field string, value *string) {
	p.line(field, value)
	if *value != "" {
		tag, err := input.ParseLanguage(*value)
		p.check(field, err)
		*value = tag
	}
}

func (p *Problems) mailbox(field string, value *string) mail.Address {
	p.line(field, value)
	if *value == "" {
		return mail.Address{}
	}
	address, err := input.ParseMailbox(*value)
	p.check(field, err)
	return address
}

func (p *Problems) duration(field string, value *string) time.Duration {
	p.line(field, value)
	if *value == "" {
		return 0
	}
	d, err := input.ParseDuration(*value, time.Second)
	p.check(field, err)
	return d
}
