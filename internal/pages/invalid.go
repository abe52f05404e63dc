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
func (f flow) leadToInvalid(v *visit, link *service.Link) error {
	page := "invalid?why=" + string(why(link))
	if link.Standing == consent.Renewable || link.Attempt.ReturnURL != "" {
		v.grant(endedPass(link.Attempt.ID))
		page += "&id=" + link.Attempt.ID.String()
	}
	return v.redirect(f.url(v, page))
}

func why(link *service.Link) view.Why {
	switch {
	case link.Standing == consent.Withdrawn:
		return view.Left
	case link.Standing == consent.Needless:
		return view.Needless
	case link.Attempt.Reason == attempt.Cancelled:
		return view.Cancelled
	case link.Attempt.Reason == attempt.Replaced:
		return view.Replaced
	default:
		return view.Expired
	}
}

func (f flow) showInvalid(v *visit) error {
	page := view.Invalid{Flow: f.name, Why: view.Damaged}
	if said := view.Why(v.query.Get("why")); slices.Contains([]view.Why{view.Expired, view.Replaced, view.Left, view.Cancelled, view.Needless}, said) {
		page.Why = said
	}
	if id := web.ParseID(v.query.Get("id")); v.holds(endedPass(id)) {
		link, err := v.Service.LinkByID(v.r.Context(), f.of, id)
		if err != nil {
			return f.leadOn(v, nil, err)
		}
		page.Why, page.ReturnURL = why(link), link.Attempt.ReturnURL
		if page.Why == view.Replaced {
			page.ReplacedAt = link.Attempt.EndedAt
		}
		if link.Standing == consent.Renewable {
			page.AttemptID, page.Email = id.String(), link.Attempt.Address.Typed
		}
	}
	return v.show(http.StatusOK, page)
}

func (f flow) renew(v *visit) error {
	id := web.ParseID(v.body.Attempt)
	if !v.holds(endedPass(id)) {
		return v.redirect(f.url(v, "invalid?why="+string(view.Expired)))
	}
	link, err := v.Service.Renew(v.r.Context(), id, v.ip())
	if err != nil || link.Standing != consent.Renewable {
		return f.leadOn(v, link, err)
	}
	return v.checkInbox(link.Attempt.ListKeys(), "")
}
