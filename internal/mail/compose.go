package mail

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/locale"
)

// Compose writes the mail that asks for a confirmation. It reads no clock, so
// a retry repeats the same bytes.
func (c *Composer) Compose(request Request) (*Message, error) {
	request = request.normalized()
	if err := request.check(); err != nil {
		return nil, fmt.Errorf("compose mail: %w", err)
	}
	language := c.languages.Language(request.Locale)
	design := c.designs[designKey{confirmName, language.Tag()}]
	key := stencilKey{
		brand: c.brand.Load(), design: design, lists: listsKey(request.Lists),
		mode: request.Mode, lifetime: request.lifetime(), verifies: request.Verifies, moves: request.Moves,
		reminds: request.Reminds, reconfirms: request.Reconfirms, changesEmail: request.ChangesEmail,
	}
	deadline := c.deadline(language, request.ExpiresAt)
	values := blanks{blankLink: request.Link, blankCode: request.Code, blankDeadline: deadline}

	parts, err := c.write(key, values, func(fields slots) (rendered, error) {
		parts, err := design.render(newConfirmWording(*key.brand, language, request, fields))
		parts.text = breakUpFalseCodes(parts.text, fields)
		return parts, err
	})
	if err != nil {
		return nil, err
	}
	return c.confirmMessage(parts, request), nil
}

func (c *Composer) confirmMessage(parts rendered, request Request) *Message {
	message := c.newMessage(parts, request.From, request.ReplyTo)
	message.ID, message.To, message.Date = request.MessageID, request.To, request.IssuedAt.UTC()
	message.Link, message.Code = request.Link, request.Code
	return message
}

// normalized fills in the request's defaults, and drops a link that its mode does not use.
func (r Request) normalized() Request {
	r.Mode, r.Verifies = cmp.Or(r.Mode, ModeLink), r.Verifies || len(r.Lists) == 0
	if r.Mode == ModeCode {
		r.Link = ""
	}
	return r
}

func (r Request) check() error {
	switch {
	case r.Mode != ModeLink && r.Mode != ModeCode && r.Mode != ModeLinkAndCode:
		return fmt.Errorf("the mode %q is unknown", r.Mode)
	case r.Mode != ModeCode && !isWebURL(r.Link):
		return errors.New("the link is not an http or https URL")
	case len(r.Code) != 6 || strings.Trim(r.Code, "0123456789") != "":
		return errors.New("the code is not six digits")
	case !r.ExpiresAt.After(r.IssuedAt):
		return errors.New("the link expires before it is issued")
	}
	return nil
}

func listsKey(lists []List) string {
	key := make([]byte, 0, 512)
	for _, list := range lists {
		key = append(append(key, list.Name...), 0)
		key = append(append(key, list.ConsentText...), 0)
	}
	return string(key)
}

type deadlineKey struct {
	language *locale.Language
	minute   int64
}

// deadline is cached because formatting one costs more than the rest of a mail.
func (c *Composer) deadline(language *locale.Language, at time.Time) string {
	key := deadlineKey{language, at.Unix() / 60}
	formatted, known := c.deadlines.Get(key)
	if !known {
		formatted = language.Moment(at)
		c.deadlines.Add(key, formatted)
	}
	return formatted
}

var sixDigits = regexp.MustCompile(` ?([0-9]{6,}[[:punct:]]*) ?`)

// breakUpFalseCodes keeps the promise that only one line has the word "code"
// and six digits, even if a consent text mentions "postal code 560001".
func breakUpFalseCodes(text string, fields slots) string {
	link, code := fmt.Sprint(fields[blankLink]), fmt.Sprint(fields[blankCode])
	var result strings.Builder
	for line := range strings.Lines(text) {
		isOwn := strings.Contains(line, code) || link != "" && strings.Contains(line, link)
		if !isOwn && mentionsCode(line) {
			line = sixDigits.ReplaceAllString(line, "\n  $1\n  ")
		}
		result.WriteString(line)
	}
	return result.String()
}

func mentionsCode(line string) bool { return strings.Contains(strings.ToLower(line), "code") }
