package pages

import (
	"errors"
	"net/http"
	"slices"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/service"
	"github.com/assent-mail/assent/internal/web"
)

const resendPath = "/api/newsletter/resend"

var errNoSuchList = refuse(http.StatusNotFound, "not_found", "error.no_newsletter")

func (p *Pages) isNoList(key string) bool { return p.Config.List(key) == nil }

// listsToShow are those that the query names, or else all, so that an old link still leads to a form.
func (v *visit) listsToShow() []view.List {
	if named := v.offeredOf(v.body.Lists); len(named) > 0 {
		return named
	}
	return v.offered()
}

func (v *visit) showSignup() error {
	if len(v.Config.Lists) == 0 {
		return errNoSuchList
	}
	return v.show(http.StatusOK, view.Signup{Lists: v.listsToShow()})
}

func (v *visit) subscribe() error {
	return v.requestMail(view.SubscribePath, func(visitor service.Visitor) error {
		return v.Service.Subscribe(v.r.Context(), v.body.Signup(web.SourceForm, v.r.Header.Get("Accept-Language"), visitor))
	})
}

func (v *visit) resend() error {
	return v.requestMail(resendPath, func(visitor service.Visitor) error {
		return v.Service.Resend(v.r.Context(), v.body.Email, v.body.ListKeys(), visitor)
	})
}

// requestMail is the one way in for a stranger's request, whatever its content type.
func (v *visit) requestMail(path string, request func(service.Visitor) error) (err error) {
	var delay view.Delay
	visitor := service.Visitor{IP: v.ip(), Waits: v.body.form.Get(view.WaitsField) != "", OnHold: func(unsolved bool) { delay = delayOf(unsolved) }}
	if v.body.Solution != "" {
		visitor.Solution = v.challenges.Solved(v.body.Solution, v.Service.Now())
	}
	if v.body.Website == "" {
		err = request(visitor)
	} else if to, malformed := address.Parse(v.body.Email); malformed != nil || to.TestRun() == "" {
		v.Service.Observe(funnel.Count{Step: funnel.Skipped, Flow: attempt.Newsletter, Detail: funnel.Honeypot})
		err = v.pretend(visitor)
	}

	lists := slices.DeleteFunc(slices.Clone(v.body.ListKeys()), v.isNoList)
	if len(lists) == 0 && len(v.Config.Lists) == 1 {
		lists = []string{v.Config.Lists[0].Key}
	}
	mistake, isMistake := errors.AsType[*service.FieldError](err)
	switch {
	case err == nil:
		return v.checkInbox(lists, delay)
	case errors.Is(err, service.ErrChallengeDue):
		return v.sendChallenge(path)
	case isMistake && v.wantsPage() && len(v.Config.Lists) > 0:
		return v.showMistake(mistake, lists)
	default:
		return err
	}
}

// showMistake brings the form back as it was filled in.
func (v *visit) showMistake(mistake *service.FieldError, asked []string) error {
	page := view.Signup{
		Lists: v.offered(), Email: v.body.Email, FirstName: v.body.FirstName,
		Problem: &view.FieldProblem{Field: mistake.Field, Message: v.explain(mistake)},
	}
	if len(asked) == 1 && v.body.form.Has("list") {
		page.Lists = v.offeredOf(asked)
	}
	if mistake.Field != "source" { // the reader could not mend it
		page.Source = v.body.Source
	}
	// A tick was given to the words beside it, so it is kept only beside the same words.
	for i, list := range page.Lists {
		page.Lists[i].Ticked = v.body.Consent && slices.Contains(asked, list.Key) && slices.Contains(v.body.Wordings, list.Wording)
	}
	return v.show(http.StatusUnprocessableEntity, page)
}

// checkInbox is the one answer for every address.
func (v *visit) checkInbox(lists []string, delay view.Delay) error {
	own := v.ownPage(lists, func(list config.List) string { return list.PendingURL })
	switch {
	case !v.wantsPage():
		return v.writeJSON(http.StatusAccepted, jsonType, v.accepted(delay))
	// The site's own page would not say that the mail waits.
	case own != "" && delay != view.Unsolved:
		return v.redirect(own)
	default:
		return v.show(http.StatusAccepted, view.CheckInbox{Lists: lists, Delay: delay})
	}
}
