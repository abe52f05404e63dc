package mail

import (
	"errors"
	"fmt"
	"time"

	"github.com/assent-mail/assent/internal/locale"
)

// invitationName names the templates of an invitation. They are its own, because
// an operator's confirm.txt may say that somebody asked, and has no way to opt out.
const invitationName = "confirm-invitation"

type invitationWording struct {
	confirmWording
	// OptOut labels OptOutURL. The link is in the body, as an operator's footer need not have a place for it.
	OptOut, OptOutURL string
}

// Invitation writes the mail that invites a reader to confirm the request's one list.
// It reads no clock, so a retry repeats the same bytes.
func (c *Composer) Invitation(request Request, optOutURL string) (*Message, error) {
	request = request.normalized()
	err := request.check()
	if !isWebURL(optOutURL) {
		err = errors.New("the unsubscribe link is not an http or https URL")
	}
	if err != nil {
		return nil, fmt.Errorf("compose invitation: %w", err)
	}
	parts, err := c.renderInvitation(c.languages.Language(request.Locale), request, optOutURL)
	if err != nil {
		return nil, err
	}
	message := c.confirmMessage(parts, request)
	message.UnsubscribeURL = optOutURL
	return message, nil
}

func (c *Composer) renderInvitation(language *locale.Language, request Request, optOutURL string) (rendered, error) {
	kind := "mail.invitation."
	if request.Reconfirms {
		kind = "mail.invitation_again."
	}
	deadline := c.deadline(language, request.ExpiresAt)
	fields := blanks{blankLink: request.Link, blankCode: request.Code, blankDeadline: deadline}.asValues()
	words := invitationWording{confirmWording: newConfirmWording(*c.brand.Load(), language, request, fields), OptOutURL: optOutURL}
	say := translator(language, "Site", words.Site, "List", words.Lists[0].Name)
	words.Subject, words.Preview, words.Heading = say(kind+"subject"), say(kind+"preview"), say(kind+"heading")
	words.Request, words.Footer = say(kind+"request"), say(kind+"if_ignored")
	words.Instruction, words.OptOut = say("mail.invitation.instruction"), say("mail.invitation.opt_out")

	parts, err := c.designs[designKey{invitationName, language.Tag()}].render(words)
	parts.text = breakUpFalseCodes(parts.text, fields)
	return parts, err
}

func (c *Composer) checkInvitation(language *locale.Language) error {
	d, request := c.designs[designKey{invitationName, language.Tag()}], sampleInvitation(language.Tag(), sampleList, false)
	parts, err := c.renderInvitation(language, request, sampleUnsubscribe)
	if err != nil {
		return err
	}
	if err := d.checkParts(parts, sampleUnsubscribe, "{{.OptOutURL}}", nil); err != nil {
		return err
	}
	return d.checkParts(parts, request.Link, "{{.Link}}", confirmNeeds(request))
}

func sampleInvitation(locale string, list List, reconfirms bool) Request {
	request := sampleRequest(locale, ModeLink, false, list)
	request.ExpiresAt, request.Reconfirms = request.IssuedAt.Add(7*24*time.Hour), reconfirms
	return request
}

// laterPreviews are the mails that can follow a signup or an import.
func (c *Composer) laterPreviews(locale string, list List) ([]Preview, error) {
	reminder, again := sampleRequest(locale, ModeLink, false, list), sampleRequest(locale, ModeLink, false, list)
	reminder.Reminds, reminder.ExpiresAt, again.Reconfirms = true, reminder.IssuedAt.Add(24*time.Hour), true
	var previews []Preview
	var problems []error
	add := func(name string, compose func(Request) (*Message, error), request Request) {
		message, err := compose(request)
		previews, problems = append(previews, Preview{name, message}), append(problems, err)
	}
	invite := func(request Request) (*Message, error) { return c.Invitation(request, sampleUnsubscribe) }
	add("reminder", c.Compose, reminder)
	add("signup-to-agree-again", c.Compose, again)
	add("invitation", invite, sampleInvitation(locale, list, false))
	add("invitation-to-agree-again", invite, sampleInvitation(locale, list, true))
	return previews, errors.Join(problems...)
}
