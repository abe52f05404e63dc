package resendtest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/mail"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const maxRecipients = 50

// email is one mail as the API takes it.
type email struct {
	From    string                         `json:"from"`
	To      addresses                      `json:"to"`
	CC      addresses                      `json:"cc"`
	BCC     addresses                      `json:"bcc"`
	ReplyTo addresses                      `json:"reply_to"`
	Subject string                         `json:"subject"`
	Text    string                         `json:"text"`
	HTML    string                         `json:"html"`
	Headers map[string]string              `json:"headers"`
	Tags    []struct{ Name, Value string } `json:"tags"`
	TopicID string                         `json:"topic_id"`

	// Set by validate: bare addresses.
	sender     string
	recipients []string
}

// addresses is a string or an array of them.
type addresses []string

func (a *addresses) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		*a = make(addresses, 1)
		return json.Unmarshal(data, &(*a)[0])
	}
	return json.Unmarshal(data, (*[]string)(a))
}

// flaw is why one mail is refused.
type flaw struct {
	status        int
	name, message string
}

func (p *flaw) reply() reply { return refusal(p.status, p.name, p.message) }

func invalid(format string, args ...any) *flaw {
	return &flaw{http.StatusUnprocessableEntity, "validation_error", fmt.Sprintf(format, args...)}
}

func missing(fields string) *flaw {
	return &flaw{http.StatusUnprocessableEntity, "missing_required_field", "Missing " + fields + " field."}
}

func malformedAddress(field string) *flaw {
	return invalid("Invalid `%s` field. The email address needs to follow the `email@example.com` or `Name <email@example.com>` format.", field)
}

var tagText = regexp.MustCompile(`^[A-Za-z0-9_-]{1,256}$`)

// Block makes the fake refuse a recipient, or a whole domain, with a 422, as it
// refuses example.com and test.com from the start.
func (f *Fake) Block(addressOrDomain string) {
	f.locked(func() { f.blocked[strings.ToLower(addressOrDomain)] = true })
}

// SetDomains changes Options.Domains.
func (f *Fake) SetDomains(verified ...string) { f.locked(func() { f.options.Domains = verified }) }

func (f *Fake) validate(e *email) *flaw {
	switch {
	case e.From == "":
		return missing("`from`")
	case len(e.To) == 0:
		return missing("`to`")
	case e.Subject == "":
		return missing("`subject`")
	case e.Text == "" && e.HTML == "":
		return missing("`html` or `text`")
	case strings.ContainsAny(e.Subject, "\r\n"):
		return invalid("Line breaks are not allowed in the `subject` field.")
	case len(e.To)+len(e.CC)+len(e.BCC) > maxRecipients:
		return invalid("Invalid `to` field. An email can have at most %d recipients.", maxRecipients)
	}
	for _, tag := range e.Tags {
		if !tagText.MatchString(tag.Name) || !tagText.MatchString(tag.Value) {
			return invalid("Invalid `tags` field. Tags should only contain ASCII letters, numbers, underscores, or dashes.")
		}
	}
	for _, text := range e.ReplyTo {
		if bareAddress(text) == "" {
			return malformedAddress("reply_to")
		}
	}
	if flaw := f.validateSender(e); flaw != nil {
		return flaw
	}
	return f.validateRecipients(e)
}

func (f *Fake) validateSender(e *email) *flaw {
	e.sender = bareAddress(e.From)
	if e.sender == "" {
		return malformedAddress("from")
	}
	domain := domainOf(e.sender)
	if !f.maySendFrom(domain) {
		return &flaw{http.StatusForbidden, "validation_error",
			"The " + domain + " domain is not verified. Please, add and verify your domain on https://resend.com/domains"}
	}
	return nil
}

func (f *Fake) validateRecipients(e *email) *flaw {
	for _, text := range slices.Concat(e.To, e.CC, e.BCC) {
		address := bareAddress(text)
		if address == "" {
			return malformedAddress("to")
		}
		if f.blocked[strings.ToLower(address)] || f.blocked[domainOf(address)] {
			return invalid("Invalid `to` field. Please use our testing email address instead of domains like `%s`.",
				domainOf(address))
		}
		e.recipients = append(e.recipients, address)
	}
	return nil
}

// bareAddress returns "" for a malformed address. Nothing says that Resend takes
// non-ASCII ones, so the fake does not.
func bareAddress(text string) string {
	parsed, err := mail.ParseAddress(text)
	if err != nil || !strings.Contains(domainOf(parsed.Address), ".") ||
		strings.ContainsFunc(parsed.Address, func(r rune) bool { return r > unicode.MaxASCII }) {
		return ""
	}
	return parsed.Address
}

func domainOf(address string) string {
	return strings.ToLower(address[strings.LastIndexByte(address, '@')+1:])
}
