package pages

import (
	"errors"
	"net/http"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/service"
	"github.com/assent-mail/assent/internal/web"
)

// showConfirm asks for the code where the cookie is blocked, in another browser or too old.
func (f flow) showConfirm(v *visit) error {
	id := web.ParseID(v.query.Get("id"))
	if !v.holds(sessionPass(id)) {
		return f.showCode(v)
	}
	link, err := v.Service.LinkByID(v.r.Context(), f.of, id)
	if err != nil || link.Standing != consent.Confirmable {
		return f.leadOn(v, link, err)
	}
	if v.r.Method == http.MethodGet && link.Attempt.Address.TestRun() == "" {
		v.Service.Observe(funnel.Of(&link.Attempt, funnel.PageShown, ""))
	}
	return f.askToConfirm(v, &link.Attempt, http.StatusOK)
}

// askToConfirm takes another status than 200 to say that a code was refused.
func (f flow) askToConfirm(v *visit, a *attempt.Attempt, status int) error {
	if a.NeedsCode() && a.CodeTries >= attempt.MaxCodeTries {
		return v.show(status, view.Invalid{Flow: f.name, Why: view.Spent, ReturnURL: a.ReturnURL})
	}
	page := view.Confirm{Flow: f.name, AttemptID: a.ID.String(), Email: a.Address.Typed, NeedsCode: a.NeedsCode(), Failed: status != http.StatusOK}
	asked := a.Lists
	if f == verification && len(asked) > 0 { // it outlives an opt-out, but no longer subscribes
		subscriber, err := v.subscriberOf(a)
		if asked = nil; err != nil {
			return err
		} else if subscriber != nil {
			asked = subscriber.Unanswered(a)
		}
	}
	for _, wording := range asked {
		page.Lists = append(page.Lists, v.showList(wording, v.language()))
	}
	return v.show(status, page)
}

func (f flow) confirm(v *visit) error {
	if err := v.read(); err != nil {
		return err
	}
	id := web.ParseID(v.body.Attempt)
	session := service.Session{AttemptID: id, Deadline: v.deadline(sessionPass(id))}
	link, err := v.Service.Confirm(v.r.Context(), f.of, session, v.body.Code, v.ip())
	if isCodeRefusal(err) && v.wantsPage() {
		return f.askToConfirm(v, &link.Attempt, web.ProblemOf(v.r.Context(), v.Log, err).Status)
	}
	return f.leadOn(v, link, err)
}

func isCodeRefusal(err error) bool {
	return errors.Is(err, attempt.ErrCodeRequired) || errors.Is(err, attempt.ErrWrongCode) || errors.Is(err, attempt.ErrTooManyTries)
}

func (f flow) showCode(v *visit) error { return v.show(http.StatusOK, view.Code{Flow: f.name}) }

// confirmByCode has one and the same answer for every failure.
func (f flow) confirmByCode(v *visit) error {
	link, err := v.Service.ConfirmByCode(v.r.Context(), f.of, v.body.Email, v.body.Code, v.ip())
	switch {
	case errors.Is(err, attempt.ErrWrongCode) && v.wantsPage():
		return v.show(http.StatusUnprocessableEntity, view.Code{Flow: f.name, Failed: true})
	case err == nil && !v.wantsPage() && v.allowOrigin():
		// Another site's script may not follow the redirect, and would take the success for a failure.
		confirmed, err := f.confirmedURL(v, &link.Attempt)
		if err != nil {
			return err
		}
		return v.writeJSON(http.StatusOK, jsonType, map[string]string{"location": confirmed})
	default:
		return f.leadOn(v, link, err)
	}
}

func (f flow) showConfirmed(v *visit) error {
	return v.show(http.StatusOK, view.Confirmed{Flow: f.name, Lists: v.offeredOf(v.body.Lists)})
}
