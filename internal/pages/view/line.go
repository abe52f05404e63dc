package view

import (
	"errors"
	"net/url"
	"slices"
)

const (
	// TurnPath is where a reader in line asks for their turn.
	TurnPath = "/api/newsletter/turn"
	// TicketField holds the ticket, in that request and in the waiting page's URL.
	TicketField = "ticket"
)

// Line is the page on which a reader waits in line for held mail. It is the same for every address.
type Line struct {
	// Ticket is empty once it has expired.
	Ticket string
	// Asked is set after a press of the button that came too early.
	Asked bool
}

func (Line) file() string { return "line.html" }

// checkLine verifies that an operator's page has everything that the waiting line depends on.
func (d document) checkLine(base string, page Line) error {
	switch {
	case page.Ticket == "":
		return nil
	case !slices.Contains(d.scripts, base+"/assets/line-page.js"):
		return errors.New("the page must load {{base}}/assets/line-page.js")
	default:
		return d.checkFirstForm(base+TurnPath, url.Values{TicketField: {page.Ticket}})
	}
}
