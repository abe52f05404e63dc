package pages

import (
	"encoding/base64"
	"net/http"
	"net/url"

	"github.com/assent-mail/assent/internal/challenge"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/signupform"
	"github.com/assent-mail/assent/internal/surge"
)

const (
	linePath      = "/newsletter/line"
	ticketPurpose = "ticket"
	// turnsPerRequest is how many requests for a turn a client may make for each signup that its limit allows.
	turnsPerRequest = 10
)

var errTicketEnded = refuse(http.StatusGone, "expired", "page.line.ended")

// ticket is all that a waiting reader's browser holds. It is encrypted, so it can
// travel in a URL: the line then needs no cookie, and survives a reload.
type ticket struct {
	optin.Ticket
	// Challenge is the ID of the one whose solution adds to the ticket's work.
	Challenge string `json:"challenge,omitempty"`
	Language  string `json:"language"`
	// Next is the page that follows the wait.
	Next string `json:"next,omitempty"`
}

func (v *visit) sealTicket(t ticket) (string, error) {
	sealed, err := v.Keys.SealJSON(ticketPurpose, t)
	return base64.RawURLEncoding.EncodeToString(sealed), err
}

// openTicket also switches the response to the ticket's language.
func (v *visit) openTicket(text string) (t ticket, err error) {
	sealed, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil || v.Keys.OpenJSON(ticketPurpose, sealed, &t) != nil {
		return t, errTicketEnded
	}
	v.useLanguage(t.Language)
	if !v.Commits.Now().Before(t.Until) {
		return t, errTicketEnded
	}
	return t, nil
}

// sendToLine leads a browser to the waiting page, and from there to next.
func (v *visit) sendToLine(issued *optin.Ticket, next string) error {
	sealed, err := v.sealTicket(ticket{Ticket: *issued, Language: v.language(), Next: next})
	if err != nil {
		return err
	}
	return v.redirect(v.origin + linePath + "?" + url.Values{view.TicketField: {sealed}}.Encode())
}

// showLine changes nothing: only a POST takes a turn.
func (v *visit) showLine() error {
	sealed := v.query.Get(view.TicketField)
	_, err := v.openTicket(sealed)
	if err != nil {
		return v.show(http.StatusGone, view.Line{})
	}
	return v.show(http.StatusOK, view.Line{Ticket: sealed, Asked: v.query.Has("asked")})
}

// askForTurn is sent by the waiting page's button, or by a script after each round of work.
func (v *visit) askForTurn() error {
	if err := v.read(); err != nil {
		return err
	}
	t, ended := v.openTicket(v.body.Ticket)
	if err := v.countRequest(v.turnLimiter); err != nil {
		return err
	}
	switch {
	case ended != nil && v.wantsPage():
		return v.redirect(v.origin + linePath + "?" + url.Values{"locale": {v.language()}}.Encode())
	case ended != nil:
		return ended
	case v.wantsPage():
		return v.askByButton(t)
	default:
		return v.askByScript(t)
	}
}

func (v *visit) askByButton(t ticket) error {
	granted, err := v.Allowance.TakeTurn(v.r.Context(), t.Ticket)
	switch {
	case err != nil:
		return err
	case !granted:
		return v.redirect(v.origin + linePath + "?" + url.Values{view.TicketField: {v.body.Ticket}, "asked": {"1"}}.Encode())
	case t.Next == "": // The ticket was issued to a script, which has a page of its own.
		return v.show(http.StatusOK, view.CheckInbox{})
	default:
		return v.redirect(t.Next)
	}
}

// turnCame is the answer to a script whose wait is over.
type turnCame struct {
	Message  string `json:"message"`
	Location string `json:"location,omitempty"`
}

// stillInLine is the answer to a script that must ask again. It has no challenge if challenges are turned off.
type stillInLine struct {
	Ticket    string               `json:"ticket"`
	Challenge *challenge.Challenge `json:"challenge,omitempty"`
}

func (v *visit) askByScript(t ticket) (err error) {
	if t.Challenge != "" && v.challenges.Solved(v.body.Solution, v.Commits.Now()) == t.Challenge {
		t.Work += surge.NextWork(t.Work)
	}
	// The few turns that need no work are kept for readers without JavaScript.
	if t.Work > 0 || !v.Allowance.AsksForWork() {
		granted, err := v.Allowance.TakeTurn(v.r.Context(), t.Ticket)
		if err != nil {
			return err
		}
		if granted {
			return v.writeJSON(http.StatusOK, jsonType, turnCame{v.say("page.signup.accepted"), t.Next})
		}
	}
	var answer stillInLine
	if v.Allowance.AsksForWork() {
		issued, err := v.challenges.IssueTimes(surge.NextWork(t.Work), v.Commits.Now())
		if err != nil {
			return err
		}
		t.Challenge, answer.Challenge = issued.Parameters.Nonce, &issued
	}
	if answer.Ticket, err = v.sealTicket(t); err != nil {
		return err
	}
	return v.writeJSON(http.StatusAccepted, jsonType, answer)
}

// acceptedInLine is the JSON answer to a signup whose mail is held. A script that ignores the ticket shows the message.
func (v *visit) acceptedInLine(issued *optin.Ticket) error {
	sealed, err := v.sealTicket(ticket{Ticket: *issued, Language: v.language()})
	if err != nil {
		return err
	}
	return v.writeJSON(http.StatusAccepted, jsonType, signupform.Accepted{
		Message: v.accepted(view.Surge).Message, Ticket: sealed,
	})
}
