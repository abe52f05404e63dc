package mail

import (
	"cmp"
	"errors"
	"fmt"
	"html"
	netmail "net/mail"
	"strings"
	"sync"
)

// maxStencils bounds the cache, since visitors choose the combination of lists.
const maxStencils = 256

// Composer writes the confirmation mails of one site. It is safe for
// concurrent use.
type Composer struct {
	site string
	from netmail.Address

	mu       sync.Mutex
	stencils map[string]*stencil
}

// NewComposer returns a Composer whose mails speak for siteName, or, if that
// is empty, for the sender's name or domain.
func NewComposer(siteName string, from netmail.Address) *Composer {
	domain := from.Address[strings.LastIndexByte(from.Address, '@')+1:]
	return &Composer{
		site:     cmp.Or(oneLine(siteName), oneLine(from.Name), domain),
		from:     from,
		stencils: map[string]*stencil{},
	}
}

// Compose writes a newsletter mail, or a verification mail if the request has
// no lists. It reads no clock, so a retry repeats the same bytes.
func (c *Composer) Compose(request Request) (*Message, error) {
	if err := checkRequest(request); err != nil {
		return nil, fmt.Errorf("compose mail: %w", err)
	}
	stencil, err := c.stencilFor(request.Lists)
	if err != nil {
		return nil, fmt.Errorf("compose mail: %w", err)
	}
	plain := blanks{
		blankLink:     request.Link,
		blankCode:     request.Code,
		blankLifetime: spellLifetime(request.ExpiresAt.Sub(request.IssuedAt)),
		blankDeadline: request.ExpiresAt.UTC().Format(deadlineLayout),
	}
	escaped := plain
	escaped[blankLink] = html.EscapeString(request.Link)

	return &Message{
		ID:      request.MessageID,
		From:    c.from,
		To:      request.To,
		Subject: stencil.subject,
		Text:    stencil.text.fill(plain),
		HTML:    stencil.html.fill(escaped),
		Date:    request.IssuedAt.UTC(),
		Link:    request.Link,
		Code:    request.Code,
	}, nil
}

// checkRequest guards the values that go into blanks, which html/template never sees.
func checkRequest(request Request) error {
	isWeb := strings.HasPrefix(request.Link, "https://") || strings.HasPrefix(request.Link, "http://")
	switch {
	case !isWeb || strings.ContainsFunc(request.Link, isSpaceOrControl):
		return errors.New("the link is not an http or https URL")
	case len(request.Code) != 6 || strings.Trim(request.Code, "0123456789") != "":
		return errors.New("the code is not six digits")
	case !request.ExpiresAt.After(request.IssuedAt):
		return errors.New("the link expires before it is issued")
	}
	return nil
}

func (c *Composer) stencilFor(lists []List) (*stencil, error) {
	key := make([]byte, 0, 512)
	for _, list := range lists {
		key = append(append(key, list.Name...), 0)
		key = append(append(key, list.ConsentText...), 0)
	}

	c.mu.Lock()
	defer c.mu.Unlock()
	if known, ok := c.stencils[string(key)]; ok {
		return known, nil
	}
	made, err := newStencil(newWording(c.site, lists))
	if err != nil {
		return nil, err
	}
	if len(c.stencils) >= maxStencils {
		clear(c.stencils)
	}
	c.stencils[string(key)] = made
	return made, nil
}
