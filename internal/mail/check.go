package mail

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/locale"
)

// checkDesigns renders every kind of mail in every language, and checks that each still has
// its link, code and consent text. It makes no stencils: those are made on first use.
func (c *Composer) checkDesigns() error {
	for _, tag := range c.languages.Tags() {
		language := c.languages.Language(tag)
		for _, request := range everyRequest(tag) {
			if err := c.checkConfirm(language, request.normalized()); err != nil {
				return fmt.Errorf("%w (in %s, language %s)", err, describe(request), tag)
			}
		}
		if err := c.checkOffer(language); err != nil {
			return fmt.Errorf("%w (in the mail with a download, language %s)", err, tag)
		}
		if err := c.checkDataLink(language); err != nil {
			return fmt.Errorf("%w (in the mail with a link to the reader's data, language %s)", err, tag)
		}
		if err := c.checkInvitation(language); err != nil {
			return fmt.Errorf("%w (in an invitation, language %s)", err, tag)
		}
		for _, template := range c.welcomes {
			for _, firstName := range []string{"", "A", trialBlanks[blankFirstName]} {
				if err := c.checkWelcome(language, template, firstName); err != nil {
					return fmt.Errorf("%w (in a welcome for the first name %q, language %s)", err, firstName, tag)
				}
			}
		}
	}
	return nil
}

func everyRequest(tag string) []Request {
	second := List{Name: "Events", ConsentText: "Invite me to events."}
	requests := []Request{
		sampleRequest(tag, ModeLink, false, sampleList),
		sampleRequest(tag, ModeLink, false, sampleList, second),
	}
	for _, mode := range []Mode{ModeLink, ModeCode, ModeLinkAndCode} {
		requests = append(requests, sampleRequest(tag, mode, true), sampleRequest(tag, mode, true, sampleList, second))
	}
	return requests
}

func describe(request Request) string {
	switch {
	case !request.Verifies:
		return "a signup"
	case len(request.Lists) > 0:
		return "a verification with lists, mode " + string(request.Mode)
	}
	return "a verification, mode " + string(request.Mode)
}

func (c *Composer) checkConfirm(language *locale.Language, request Request) error {
	d := c.designs[designKey{confirmName, language.Tag()}]
	values := blanks{blankLink: request.Link, blankCode: request.Code, blankDeadline: language.Moment(request.ExpiresAt)}
	parts, err := d.render(newConfirmWording(*c.brand.Load(), language, request, values.asValues()))
	if err != nil {
		return err
	}

	if err := d.checkParts(parts, request.Link, "{{.Link}}", confirmNeeds(request)); err != nil {
		return err
	}

	lines := strings.Split(parts.text, "\n")
	isCodeLine := func(line string) bool { return strings.Contains(line, request.Code) && mentionsCode(line) }
	switch {
	case request.Link == "" && emptyLink.MatchString(parts.html):
		return d.htmlFile.Errorf("has an empty link; put it between {{if .Link}} and {{end}}")
	case slices.Contains(language.Lineage(), locale.English) && !slices.ContainsFunc(lines, isCodeLine):
		return d.textFile.Errorf(`must have the word "code" on the line of {{.Code}}, `+
			`itself or in the message mail.%s.code_label`, request.Mode)
	}
	return nil
}

func confirmNeeds(request Request) []need {
	needs := []need{{request.Code, "the code, {{.Code}}"}}
	const consentField = "the consent wording of each list, {{range .Lists}}{{.Quote}}{{end}}"
	for _, list := range request.Lists {
		needs = append(needs, need{list.ConsentText, consentField})
	}
	return needs
}

var emptyLink = regexp.MustCompile(`(?i)href\s*=\s*(""|'')`)

func (c *Composer) checkWelcome(language *locale.Language, template, firstName string) error {
	d := c.designs[designKey{template, language.Tag()}]
	values := blanks{blankLink: sampleUnsubscribe, blankFirstName: firstName}
	parts, err := d.render(newWelcomeWording(*c.brand.Load(), language, sampleList.Name, "", values.asValues()))
	if err != nil {
		return err
	}
	return d.checkParts(parts, sampleUnsubscribe, "{{.UnsubscribeURL}}", nil)
}

// need is a text that both parts must contain, and its description for the error message.
type need struct{ text, description string }

// checkParts checks a rendered mail. The link may be empty; field is the template action that prints it.
func (d *design) checkParts(parts rendered, link, field string, needs []need) error {
	if parts.subject == "" {
		return d.textFile.Errorf("the subject is empty")
	}
	if link != "" {
		if !slices.Contains(strings.Split(parts.text, "\n"), link) {
			return d.textFile.Errorf("must have %s alone on a line", field)
		}
		if !regexp.MustCompile(`(?i)href\s*=\s*["']` + regexp.QuoteMeta(link)).MatchString(parts.html) {
			return d.htmlFile.Errorf(`must have a link with href="%s", `+
				`itself or in the header or footer that it includes`, field)
		}
	}
	for _, need := range needs {
		if !strings.Contains(parts.text, need.text) {
			return d.textFile.Errorf("must show %s", need.description)
		}
		if !strings.Contains(parts.html, need.text) {
			return d.htmlFile.Errorf("must show %s", need.description)
		}
	}
	return nil
}
