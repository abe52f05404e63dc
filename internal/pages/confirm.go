package pages

import (
	"errors"
	"net/http"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/httpreq"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/store"
)

// showConfirm asks for the code where the cookie is blocked, in another browser or too old.
func (v *visit) showConfirm() error {
	id := httpreq.ParseID(v.query.Get("id"))
	if !v.holds(sessionPass(id)) {
		return showing((*visit).codePage)(v)
	}
	link, err := v.Links.ByID(v.r.Context(), v.flow.of, id)
	if err != nil || link.Status != consent.LinkLive {
		return v.redirectByStatus(link, err)
	}
	failed := v.query.Get("problem") == wrongCode
	if v.r.Method == http.MethodGet && !failed {
		v.Links.CountShown(link)
	}
	return v.show(http.StatusOK, v.confirmPage(link, failed))
}

// confirmPage is the page with the button. failed says that a code was refused.
func (v *visit) confirmPage(link *optin.Link, failed bool) view.Page {
	a := &link.Attempt
	v.useLanguage(a.Locale)
	if a.NeedsCode() && a.CodeTries >= attempt.MaxCodeTries {
		return view.Invalid{Flow: v.flow.name, Why: view.Spent, ReturnURL: a.ReturnURL}
	}
	page := view.Confirm{
		Flow: v.flow.name, AttemptID: a.ID.String(), Email: a.Address.Typed, NeedsCode: a.NeedsCode(), Failed: failed,
		Moves: a.IsMove() && len(link.Covered) > 0, Again: a.Reconfirms,
		ChangesEmail: a.Purpose == attempt.ForChangeEmail,
	}
	for _, wording := range link.Covered {
		page.Lists = append(page.Lists, v.showList(wording, v.language()))
	}
	return page
}

func (v *visit) confirm() error {
	if err := v.read(); err != nil {
		return err
	}
	id := httpreq.ParseID(v.body.Attempt)
	session := optin.Session{AttemptID: id, Deadline: v.deadline(sessionPass(id))}
	link, err := v.Links.Confirm(v.r.Context(), v.flow.of, session, v.body.Code, v.ip())
	switch {
	case isCodeRefusal(err) && v.isNavigation():
		v.useLanguage(link.Attempt.Locale)
		return v.redirect(v.pageURL("confirm?id=" + id.String() + "&problem=" + wrongCode))
	case isCodeRefusal(err) && v.wantsPage():
		return v.show(httperror.Of(v.r.Context(), v.Log, err).Status, v.confirmPage(link, true))
	default:
		return v.redirectByStatus(link, err)
	}
}

func isCodeRefusal(err error) bool {
	return errors.Is(err, attempt.ErrCodeRequired) || errors.Is(err, attempt.ErrWrongCode) ||
		errors.Is(err, attempt.ErrTooManyTries)
}

// showConfirmed looks the attempt up, so that the page stays true on a reload after an opt-out. The ID is no
// credential: it shows the names of lists and any download, and leads to no page that can act.
func (v *visit) showConfirmed() error {
	link, err := v.Links.ByID(v.r.Context(), v.flow.of, httpreq.ParseID(v.query.Get("id")))
	switch {
	case err != nil:
		return v.redirectByStatus(nil, err)
	case link.Attempt.Status != attempt.Consumed:
		return v.redirectByStatus(nil, store.ErrNotFound)
	case link.Status != consent.LinkConfirmed:
		return v.redirect(v.pageURL("invalid?why=" + string(view.Left)))
	}
	v.useLanguage(link.Attempt.Locale)
	return v.show(http.StatusOK, view.Confirmed{
		Flow: v.flow.name, Lists: v.offeredOf(attempt.KeysOf(link.Covered)), Waiting: v.offeredOf(link.Waiting),
		Downloads: v.downloadsOf(&link.Attempt),
	})
}
