package pages

import (
	"encoding/json"
	"maps"
	"net/http"
	"time"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/challenge"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/signupform"
	"github.com/assent-mail/assent/internal/surge"
)

// challengeProblem is the 428 response, which asks for a proof of work.
type challengeProblem struct {
	*httperror.Problem
	Challenge scriptChallenge `json:"challenge"`
}

// scriptChallenge is all that a page's script hands to the solver, so the early ticket has to be inside it.
type scriptChallenge struct {
	challenge.Challenge
	Ticket string `json:"ticket,omitempty"`
}

// sendChallenge answers a request that must come again to the path, with a solution.
func (v *visit) sendChallenge(path string) error {
	v.limiter.Refund(v.Proxies.ClientIP(v.r), time.Now())
	issued, err := v.challenges.Issue(v.Commits.Now())
	if err != nil {
		return err
	}
	if !v.wantsPage() {
		early, err := v.earlyTicket(issued)
		if err != nil {
			return err
		}
		problem := httperror.Of(v.r.Context(), v.Log, optin.ErrChallengeDue)
		return v.writeJSON(problem.Status, problem.ContentType(""), challengeProblem{problem, scriptChallenge{issued, early}})
	}
	text, err := json.Marshal(issued)
	if err != nil {
		return err
	}
	fields := maps.Clone(v.body.form)
	fields.Del("solution")
	return v.show(http.StatusPreconditionRequired, view.Challenge{Path: path, Fields: fields, Challenge: string(text)})
}

// earlyTicket is empty unless the request's mail would be held even with a solution.
func (v *visit) earlyTicket(issued challenge.Challenge) (string, error) {
	to, err := address.Parse(v.body.Email)
	if err != nil {
		return "", err
	}
	early, err := v.Allowance.EarlyTicket(v.r.Context(), v.network(), to, issued.Parameters.Nonce)
	if early == nil || err != nil {
		return "", err
	}
	return v.sealTicket(ticket{Ticket: *early, Language: v.language()})
}

// offerChallenge lets a form solve one while it is being filled in. It has no content while none is due.
func (v *visit) offerChallenge() error {
	v.limiter.Refund(v.Proxies.ClientIP(v.r), time.Now())
	due, err := v.Allowance.IsChallengeDue(v.r.Context(), v.network())
	if err != nil {
		return err
	}
	if !due {
		v.w.WriteHeader(http.StatusNoContent)
		return nil
	}
	issued, err := v.challenges.Issue(v.Commits.Now())
	if err != nil {
		return err
	}
	return v.writeJSON(http.StatusOK, jsonType, issued)
}

// network is empty if the operator has turned the IP limit off, which is needed when all visitors share an address.
func (v *visit) network() string {
	if v.Config.Limits.IPPerMinute == 0 {
		return ""
	}
	return surge.NetworkOf(v.ip())
}

// delayOf is given nil if the mail is not held.
func delayOf(hold *optin.Hold) view.Delay {
	switch {
	case hold == nil:
		return ""
	case hold.Ticket == nil:
		return view.Unsolved
	default:
		return view.Surge
	}
}

// accepted says in JSON what the "Check your inbox" page says of a delay.
func (v *visit) accepted(delay view.Delay) signupform.Accepted {
	if delay == "" {
		return signupform.Accepted{Message: v.say("page.signup.accepted")}
	}
	why := v.say("page.check_inbox.unsolved")
	if delay == view.Surge {
		why = v.say("page.check_inbox.surge") + " " + v.say("page.line.keep_open")
	}
	return signupform.Accepted{Message: v.say("page.check_inbox.lead_delayed") + " " +
		v.say("page.check_inbox.delayed") + " " + why}
}
