package pages

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/signupform"
)

// These are the errors that the code page's URL can report.
const wrongCode, timedOut = "code", "timeout"

func (v *visit) codePage(query url.Values, entered entry) view.Page {
	page := view.Code{
		Flow: v.flow.name, Failed: query.Get("problem") == wrongCode, TimedOut: query.Get("problem") == timedOut,
		Email: entered.Email, Entry: entered.ID, Lists: v.knownLists(signupform.ListsIn(query)),
	}
	if _, err := address.Parse(entered.Email); err == nil && v.flow == newsletter {
		// Where the lists are not known, all are named: a resend mails only about those that wait.
		for _, list := range v.listsToShow(page.Lists) {
			page.ResendLists = append(page.ResendLists, list.Key)
		}
	}
	return page
}

// confirmByCode has one and the same answer for every failure.
func (v *visit) confirmByCode() error {
	link, err := v.Links.ConfirmByCode(v.r.Context(), v.flow.of, v.body.Email, v.body.Code, v.ip())
	switch {
	case errors.Is(err, attempt.ErrWrongCode) && v.wantsPage():
		return v.refuseCode()
	case err == nil && !v.wantsPage() && v.allowOrigin():
		// Another site's script may not follow the redirect, and would take the success for a failure.
		v.useLanguage(link.Attempt.Locale)
		return v.writeJSON(http.StatusOK, jsonType, map[string]string{"location": v.confirmedURL(link)})
	default:
		return v.redirectByStatus(link, err)
	}
}

func (v *visit) refuseCode() error {
	query := url.Values{"problem": {wrongCode}, "list": v.knownLists(v.body.ListKeys())}
	if !v.isNavigation() {
		return v.show(http.StatusUnprocessableEntity, v.codePage(query, entry{}))
	}
	return v.redirectToForm("/"+string(v.flow.name)+"/code", query, v.continuedEntry())
}
