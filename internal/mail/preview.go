package mail

import (
	"cmp"
	"time"
)

const (
	sampleID          = "00000000-0000-7000-8000-000000000000"
	sampleTo          = "reader@example.org"
	sampleCode        = "042917"
	sampleLink        = "https://example.org/confirm?token=sample"
	sampleUnsubscribe = "https://example.org/u/sample"
)

var (
	sampleTime = time.Date(2026, time.March, 5, 14, 2, 0, 0, time.UTC)
	sampleList = List{Name: "Release Notes", ConsentText: "Tell me when a new version is out."}
)

// Preview is a sample of one kind of mail. Its link and code confirm nothing.
type Preview struct {
	// Name is fit for a URL, and the same in every language.
	Name    string
	Message *Message
}

// Previews returns each kind of confirmation and then each welcome, about the
// given list. A locale that is unknown means English.
func (c *Composer) Previews(locale string, list List) ([]Preview, error) {
	var previews []Preview
	move := sampleRequest(locale, ModeLink, false, list)
	move.Moves = true
	changeEmail := sampleRequest(locale, ModeLink, true)
	changeEmail.ChangesEmail = true
	for _, sample := range []struct {
		name    string
		request Request
	}{
		{"signup", sampleRequest(locale, ModeLink, false, list)},
		{"verification", sampleRequest(locale, ModeLink, true)},
		{"verification-with-signup", sampleRequest(locale, ModeLink, true, list)},
		{"verification-code", sampleRequest(locale, ModeCode, true)},
		{"verification-link-and-code", sampleRequest(locale, ModeLinkAndCode, true)},
		{"verification-change-email", changeEmail},
		{"change-of-address", move},
	} {
		message, err := c.Compose(sample.request)
		if err != nil {
			return nil, err
		}
		previews = append(previews, Preview{sample.name, message})
	}
	offer, err := c.Offer(sampleOffer(locale, list))
	if err != nil {
		return nil, err
	}
	previews = append(previews, Preview{"offer", offer})
	dataLink, err := c.DataLink(sampleDataLink(locale))
	if err != nil {
		return nil, err
	}
	previews = append(previews, Preview{dataLinkName, dataLink})
	for _, template := range c.welcomes {
		welcome := sampleWelcome(locale, template, list.Name, "Ada")
		welcome.Text = list.WelcomeText
		message, err := c.Welcome(welcome)
		if err != nil {
			return nil, err
		}
		previews = append(previews, Preview{WelcomePreviewName(template), message})
	}
	later, err := c.laterPreviews(locale, list)
	return append(previews, later...), err
}

// WelcomePreviewName is the name of a welcome template's Preview.
func WelcomePreviewName(template string) string {
	if template == BuiltInWelcome {
		return BuiltInWelcome
	}
	return BuiltInWelcome + "-" + template
}

func sampleRequest(locale string, mode Mode, verifies bool, lists ...List) Request {
	lifetime := 30 * time.Minute
	if len(lists) > 0 && !verifies {
		lifetime = cmp.Or(lists[0].LinkLifetime, lifetime)
	}
	return Request{
		MessageID: sampleID, To: sampleTo, Link: sampleLink, Code: sampleCode,
		IssuedAt: sampleTime, ExpiresAt: sampleTime.Add(lifetime),
		Lists: lists, Verifies: verifies, Mode: mode, Locale: locale,
	}
}

func sampleWelcome(locale, template, listName, firstName string) Welcome {
	return Welcome{
		MessageID: sampleID, To: sampleTo, Template: template, ListName: listName, FirstName: firstName,
		UnsubscribeURL: sampleUnsubscribe, Locale: locale, Date: sampleTime,
	}
}
