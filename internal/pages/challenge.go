package pages

import (
	"encoding/json"
	"maps"
	"net/http"
	"time"

	"github.com/assent-mail/assent/internal/challenge"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/service"
	"github.com/assent-mail/assent/internal/web"
)

// challengeProblem is the 428.
type challengeProblem struct {
	*web.Problem
	Challenge challenge.Challenge `json:"challenge"`
}

// sendChallenge answers a request that must come again to the path, with a solution.
func (v *visit) sendChallenge(path string) error {
	v.limiter.Refund(v.Proxies.ClientIP(v.r), time.Now())
	issued, err := v.challenges.Issue(v.Service.Now())
	if err != nil {
		return err
	}
	if !v.wantsPage() {
		problem := web.ProblemOf(v.r.Context(), v.Log, service.ErrChallengeDue)
		return v.writeJSON(problem.Status, problem.ContentType(""), challengeProblem{problem, issued})
	}
	text, err := json.Marshal(issued)
	if err != nil {
		return err
	}
	fields := maps.Clone(v.body.form)
	fields.Del("solution")
	return v.show(http.StatusPreconditionRequired, view.Challenge{Path: path, Fields: fields, Challenge: string(text)})
}

// offerChallenge lets a form solve one while it is being filled in. It has no content while none is due.
func (v *visit) offerChallenge() error {
	v.limiter.Refund(v.Proxies.ClientIP(v.r), time.Now())
	surge, err := v.Service.Surge(v.r.Context())
	if err != nil {
		return err
	}
	if !surge.Challenging {
		v.w.WriteHeader(http.StatusNoContent)
		return nil
	}
	issued, err := v.challenges.Issue(v.Service.Now())
	if err != nil {
		return err
	}
	return v.writeJSON(http.StatusOK, jsonType, issued)
}

func delayOf(unsolved bool) view.Delay {
	if unsolved {
		return view.Unsolved
	}
	return view.Surge
}

// pretend gives a bot that filled the honeypot the answer that a reader would get.
func (v *visit) pretend(visitor service.Visitor) error {
	surge, err := v.Service.Surge(v.r.Context())
	if unsolved := surge.Challenging && visitor.Waits && visitor.Solution == ""; unsolved || surge.Holding {
		visitor.OnHold(unsolved)
	}
	return err
}

// accepted says in JSON what the "Check your inbox" page says of a delay.
func (v *visit) accepted(delay view.Delay) web.Accepted {
	if delay == "" {
		return web.Accepted{Message: v.say("page.signup.accepted")}
	}
	why := v.say("page.check_inbox.surge")
	if delay == view.Unsolved {
		why = v.say("page.check_inbox.unsolved")
	}
	return web.Accepted{Message: v.say("page.check_inbox.lead_delayed") + " " + v.say("page.check_inbox.delayed") + " " + why}
}
