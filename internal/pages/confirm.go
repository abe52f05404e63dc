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
func (v *visit) showConfirm() error {
	id := web.ParseID(v.query.Get("id"))
	if !v.holds(sessionPass(id)) {
		return v.showCode()
	}
	link, err := v.Service.LinkByID(v.r.Context(), v.flow.of, id)
	if err != nil || link.Standing != consent.Confirmable {
		return v.leadOn(link, err)
	}
	if v.r.Method == http.MethodGet && link.Attempt.Address.TestRun() == "" {
		v.Service.Observe(funnel.Of(&link.Attempt, funnel.PageShown, ""))
	}
	return v.askToConfirm(link, http.StatusOK)
}

// askToConfirm takes another status than 200 to say that a code was refused.
func (v *visit) askToConfirm(link *service.Link, status int) error {
	a := &link.Attempt
	v.speak(a.Locale)
	if a.NeedsCode() && a.CodeTries >= attempt.MaxCodeTries {
		return v.show(status, view.Invalid{Flow: v.flow.name, Why: view.Spent, ReturnURL: a.ReturnURL})
	}
	page := view.Confirm{Flow: v.flow.name, AttemptID: a.ID.String(), Email: a.Address.Typed, NeedsCode: a.NeedsCode(), Failed: status != http.StatusOK}
	for _, wording := range link.Covered {
		page.Lists = append(page.Lists, v.showList(wording, v.language()))
	}
	return v.show(status, page)
}

func (v *visit) confirm() error {
	if err := v.read(); err != nil {
		return err
	}
	id := web.ParseID(v.body.Attempt)
	session := service.Session{AttemptID: id, Deadline: v.deadline(sessionPass(id))}
	link, err := v.Service.Confirm(v.r.Context(), v.flow.of, session, v.body.Code, v.ip())
	if isCodeRefusal(err) && v.wantsPage() {
		return v.askToConfirm(link, web.ProblemOf(v.r.Context(), v.Log, err).Status)
	}
	return v.leadOn(link, err)
}

func isCodeRefusal(err error) bool {
	return errors.Is(err, attempt.ErrCodeRequired) || errors.Is(err, attempt.ErrWrongCode) || errors.Is(err, attempt.ErrTooManyTries)
}

func (v *visit) showCode() error { return v.show(http.StatusOK, view.Code{Flow: v.flow.name}) }

// confirmByCode has one and the same answer for every failure.
func (v *visit) confirmByCode() error {
	link, err := v.Service.ConfirmByCode(v.r.Context(), v.flow.of, v.body.Email, v.body.Code, v.ip())
	switch {
	case errors.Is(err, attempt.ErrWrongCode) && v.wantsPage():
		return v.show(http.StatusUnprocessableEntity, view.Code{Flow: v.flow.name, Failed: true})
	case err == nil && !v.wantsPage() && v.allowOrigin():
		// Another site's script may not follow the redirect, and would take the success for a failure.
		v.speak(link.Attempt.Locale)
		return v.writeJSON(http.StatusOK, jsonType, map[string]string{"location": v.confirmedURL(link)})
	default:
		return v.leadOn(link, err)
	}
}

func (v *visit) showConfirmed() error {
	return v.show(http.StatusOK, view.Confirmed{Flow: v.flow.name, Lists: v.offeredOf(v.body.Lists)})
}
