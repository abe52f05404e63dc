package mail

import (
	"errors"
	netmail "net/mail"
	"time"

	"github.com/assent-mail/assent/internal/locale"
)

// offerName names the templates of the mail with a download.
const offerName = "offer-download"

// Offer is what the mail with a download says. It goes to someone who asked for one and is subscribed already.
type Offer struct {
	MessageID, To string
	ListName      string
	Downloads     []Download
	// Locale, From and ReplyTo are as in a Request.
	Locale        string
	From, ReplyTo netmail.Address
	Date          time.Time
}

// Download is a file or page that a signup form promised.
type Download struct{ Name, URL string }

type offerWording struct {
	commonWording
	Body      string
	Downloads []Download
}

// Offer writes the mail with a download. It reads no clock, so a retry repeats the same bytes.
func (c *Composer) Offer(offer Offer) (*Message, error) {
	if len(offer.Downloads) == 0 {
		return nil, errors.New("compose offer: the list no longer has the offer that was asked for")
	}
	parts, err := c.renderOffer(c.languages.Language(offer.Locale), offer)
	if err != nil {
		return nil, err
	}
	message := c.newMessage(parts, offer.From, offer.ReplyTo)
	message.ID, message.To, message.Date = offer.MessageID, offer.To, offer.Date.UTC()
	return message, nil
}

func (c *Composer) renderOffer(language *locale.Language, offer Offer) (rendered, error) {
	words := offerWording{commonWording: *c.brand.Load()}
	for _, download := range offer.Downloads {
		words.Downloads = append(words.Downloads, Download{oneLine(download.Name), download.URL})
	}
	say := translator(language, "Site", words.Site, "List", oneLine(offer.ListName), "Offer", words.Downloads[0].Name)
	words.Language, words.Subject, words.Preview = language.Tag(), say("mail.offer.subject"), say("mail.offer.preview")
	words.Heading, words.Body, words.Footer = say("mail.offer.heading"), say("mail.offer.body"), say("mail.ignore")
	return c.designs[designKey{offerName, language.Tag()}].render(words)
}

func (c *Composer) checkOffer(language *locale.Language) error {
	offer := sampleOffer(language.Tag(), sampleList)
	parts, err := c.renderOffer(language, offer)
	if err != nil {
		return err
	}
	const field = "{{range .Downloads}}{{.URL}}{{end}}"
	return c.designs[designKey{offerName, language.Tag()}].checkParts(parts, offer.Downloads[0].URL, field, nil)
}

func sampleOffer(locale string, list List) Offer {
	return Offer{
		MessageID: sampleID, To: sampleTo, ListName: list.Name, Locale: locale, Date: sampleTime,
		Downloads: []Download{{"The Starter Guide", "https://example.org/guide.pdf"}},
	}
}
