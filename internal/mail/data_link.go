package mail

import (
	netmail "net/mail"
	"time"

	"github.com/assent-mail/assent/internal/locale"
)

// dataLinkName names the templates of the mail that lets a reader see or erase their data.
const dataLinkName = "personal-data"

// DataLink is what that mail says.
type DataLink struct {
	MessageID, To, Link string
	// Locale is as in a Request.
	Locale          string
	Date, ExpiresAt time.Time
}

type dataLinkWording struct {
	commonWording
	Body, Button, Link, Expiry string
}

// DataLink writes the mail with the link to a reader's data. It reads no clock, so a retry repeats the same bytes.
func (c *Composer) DataLink(link DataLink) (*Message, error) {
	parts, err := c.renderDataLink(c.languages.Language(link.Locale), link)
	if err != nil {
		return nil, err
	}
	message := c.newMessage(parts, netmail.Address{}, netmail.Address{})
	message.ID, message.To, message.Date = link.MessageID, link.To, link.Date.UTC()
	return message, nil
}

func (c *Composer) renderDataLink(language *locale.Language, link DataLink) (rendered, error) {
	words := dataLinkWording{commonWording: *c.brand.Load(), Link: link.Link}
	say := translator(language, "Site", words.Site, "Deadline", language.Moment(link.ExpiresAt))
	words.Language, words.Subject, words.Preview = language.Tag(), say("mail.data.subject"), say("mail.data.preview")
	words.Heading, words.Body, words.Button = say("mail.data.heading"), say("mail.data.body"), say("mail.data.button")
	words.Expiry, words.Footer = say("mail.data.expiry"), say("mail.data.if_ignored")
	return c.designs[designKey{dataLinkName, language.Tag()}].render(words)
}

func (c *Composer) checkDataLink(language *locale.Language) error {
	parts, err := c.renderDataLink(language, sampleDataLink(language.Tag()))
	if err != nil {
		return err
	}
	return c.designs[designKey{dataLinkName, language.Tag()}].checkParts(parts, sampleLink, "{{.Link}}", nil)
}

func sampleDataLink(locale string) DataLink {
	return DataLink{
		MessageID: sampleID, To: sampleTo, Link: sampleLink, Locale: locale,
		Date: sampleTime, ExpiresAt: sampleTime.Add(time.Hour),
	}
}
