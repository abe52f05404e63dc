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

// delayOf goes by the request alone, so it tells nothing of the address.
func (p *Pages) delayOf(visitor service.Visitor) view.Delay {
	switch {
	case visitor.Solution == "" && visitor.Waits:
		return view.Unsolved
	case visitor.Solution != "" && service.ChallengePolicy(p.Config.Limits.Challenge) == service.ChallengeInASurge:
		return view.Surge
	default:
		return ""
	}
}
