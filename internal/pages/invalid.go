package pages

import (
	"net/http"
	"slices"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/service"
	"github.com/assent-mail/assent/internal/web"
)

// leadToInvalid sets a cookie only where the page has more to offer than its reason.
func (f flow) leadToInvalid(w http.ResponseWriter, link *service.Link) {
	page := "invalid?why=" + string(why(link))
	if link.Standing == consent.Renewable || link.Attempt.ReturnURL != "" {
		f.grant(w, endedPass(link.Attempt.ID))
		page += "&id=" + link.Attempt.ID.String()
	}
	redirect(w, f.url(page))
}

func why(link *service.Link) view.Why {
	switch {
	case link.Standing == consent.Withdrawn:
		return view.Left
	case link.Standing == consent.Needless:
		return view.Needless
	case link.Attempt.Reason == attempt.Replaced:
		return view.Replaced
	default:
		return view.Expired
	}
}

func (f flow) showInvalid(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	page := view.Invalid{Flow: f.name, Why: view.Damaged}
	if said := view.Why(query.Get("why")); slices.Contains([]view.Why{view.Expired, view.Replaced, view.Left, view.Needless}, said) {
		page.Why = said
	}
	if id := web.ParseID(query.Get("id")); f.holds(r, endedPass(id)) {
		link, err := f.Service.LinkByID(r.Context(), f.of, id)
		if err != nil {
			f.leadOn(w, r, nil, err)
			return
		}
		page.Why, page.ReturnURL = why(link), link.Attempt.ReturnURL
		if page.Why == view.Replaced {
			page.ReplacedAt = link.Attempt.EndedAt
		}
		if link.Standing == consent.Renewable {
			page.AttemptID, page.Email = id.String(), link.Attempt.Address.Typed
		}
	}
	f.show(w, r, http.StatusOK, page)
}

func (f flow) renew(w http.ResponseWriter, r *http.Request) {
	b, err := readBody(w, r)
	if err != nil {
		f.Fail(w, r, err)
		return
	}
	id := web.ParseID(b.Attempt)
	if !f.holds(r, endedPass(id)) {
		redirect(w, f.url("invalid?why="+string(view.Expired)))
		return
	}
	link, err := f.Service.Renew(r.Context(), id, f.Proxies.ClientIP(r).String())
	if err != nil || link.Standing != consent.Renewable {
		f.leadOn(w, r, link, err)
		return
	}
	f.checkInbox(w, r, link.Attempt.ListKeys())
}
