package pages

import (
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/service"
	"github.com/assent-mail/assent/internal/web"
)

func (f flow) url(page string) string { return f.origin + "/" + string(f.name) + "/" + page }

// openLink is the mailed link. It changes nothing, and leaves at once for a URL without the token.
func (f flow) openLink(w http.ResponseWriter, r *http.Request) {
	link, err := f.Service.LinkByToken(r.Context(), f.of, r.URL.Query().Get("token"))
	if err == nil && link.Standing == consent.Confirmable {
		f.grant(w, sessionPass(link.Attempt.ID))
	}
	f.leadOn(w, r, link, err)
}

// leadOn redirects one who has shown a link to the page for its standing.
func (f flow) leadOn(w http.ResponseWriter, r *http.Request, link *service.Link, err error) {
	switch {
	case errors.Is(err, service.ErrNotFound):
		redirect(w, f.url("invalid"))
	case errors.Is(err, service.ErrSessionEnded):
		redirect(w, f.url("confirm"))
	case err != nil:
		f.Fail(w, r, err)
	case link.Standing == consent.Confirmable:
		redirect(w, f.url("confirm?id="+link.Attempt.ID.String()))
	case link.Standing == consent.InForce:
		redirect(w, f.confirmedURL(&link.Attempt))
	default:
		f.leadToInvalid(w, link)
	}
}

func (f flow) confirmedURL(a *attempt.Attempt) string {
	if back, err := url.Parse(a.ReturnURL); a.ReturnURL != "" && err == nil {
		// The rest of the query stays as the application wrote it, which may have signed it.
		kept := slices.DeleteFunc(strings.Split(back.RawQuery, "&"), func(pair string) bool { return pair == "" || strings.HasPrefix(pair, "verification_id=") })
		back.RawQuery = strings.Join(append(kept, "verification_id="+a.ID.String()), "&")
		return back.String()
	}
	lists := a.ListKeys()
	if own := f.ownPage(lists, func(list config.List) string { return list.ConfirmedURL }); own != "" {
		return own
	}
	return strings.TrimSuffix(f.url("confirmed?"+url.Values{"list": lists}.Encode()), "?")
}

// showConfirm asks for the code where the cookie is blocked, in another browser or too old.
func (f flow) showConfirm(w http.ResponseWriter, r *http.Request) {
	id := web.ParseID(r.URL.Query().Get("id"))
	if !f.holds(r, sessionPass(id)) {
		f.showCode(w, r)
		return
	}
	link, err := f.Service.LinkByID(r.Context(), f.of, id)
	if err != nil || link.Standing != consent.Confirmable {
		f.leadOn(w, r, link, err)
		return
	}
	page := view.Confirm{Flow: f.name, AttemptID: id.String(), Email: link.Attempt.Address.Typed}
	for _, wording := range link.Attempt.Lists {
		page.Lists = append(page.Lists, view.List{Key: wording.List, Name: wording.Name, ConsentText: wording.ConsentText, PolicyURL: f.list(wording.List).PolicyURL})
	}
	f.show(w, r, http.StatusOK, page)
}

func (f flow) confirm(w http.ResponseWriter, r *http.Request) {
	b, err := readBody(w, r)
	if err != nil {
		f.Fail(w, r, err)
		return
	}
	id := web.ParseID(b.Attempt)
	session := service.Session{AttemptID: id, Deadline: f.deadline(r, sessionPass(id))}
	link, err := f.Service.Confirm(r.Context(), f.of, session, b.Code, f.Proxies.ClientIP(r).String())
	f.leadOn(w, r, link, err)
}

func (f flow) showCode(w http.ResponseWriter, r *http.Request) {
	f.show(w, r, http.StatusOK, view.Code{Flow: f.name})
}

// confirmByCode has one and the same answer for every failure.
func (f flow) confirmByCode(w http.ResponseWriter, r *http.Request) {
	b, err := readBody(w, r)
	var link *service.Link
	if err == nil {
		link, err = f.Service.ConfirmByCode(r.Context(), f.of, b.Email, b.Code, f.Proxies.ClientIP(r).String())
	}
	switch {
	case errors.Is(err, attempt.ErrWrongCode) && wantsPage(r):
		f.show(w, r, http.StatusUnprocessableEntity, view.Code{Flow: f.name, Failed: true})
	case err == nil && !wantsPage(r) && f.allowOrigin(w, r):
		// Another site's script may not follow the redirect, and would take the success for a failure.
		writeJSON(w, http.StatusOK, map[string]string{"location": f.confirmedURL(&link.Attempt)})
	default:
		f.leadOn(w, r, link, err)
	}
}

func (f flow) showConfirmed(w http.ResponseWriter, r *http.Request) {
	page, named := view.Confirmed{Flow: f.name}, r.URL.Query()["list"]
	for _, list := range f.offeredLists(named) {
		if list.Ticked {
			page.Lists = append(page.Lists, list)
		}
	}
	f.show(w, r, http.StatusOK, page)
}
