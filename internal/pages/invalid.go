package pages

import (
	"errors"
	"net/http"
	"slices"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/service"
	"github.com/assent-mail/assent/internal/web"
)

// leadToInvalid sets a cookie only where the page has more to offer than its reason.
func (v *visit) leadToInvalid(link *service.Link) error {
	page := "invalid?why=" + string(why(link))
	if link.Standing == consent.Renewable || link.Attempt.ReturnURL != "" {
		v.grant(endedPass(link.Attempt.ID))
		page += "&id=" + link.Attempt.ID.String()
	}
	return v.redirect(v.pageURL(page))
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

func (v *visit) showInvalid() error {
	page := view.Invalid{Flow: v.flow.name, Why: view.Damaged}
	if said := view.Why(v.query.Get("why")); slices.Contains([]view.Why{view.Expired, view.Replaced, view.Left, view.Cancelled, view.Needless}, said) {
		page.Why = said
	}
	if id := web.ParseID(v.query.Get("id")); v.holds(endedPass(id)) {
		link, err := v.Service.LinkByID(v.r.Context(), v.flow.of, id)
		if err != nil {
			return v.leadOn(nil, err)
		}
		v.speak(link.Attempt.Locale)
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

func (v *visit) renew() error {
	id := web.ParseID(v.body.Attempt)
	if !v.holds(endedPass(id)) {
		return v.redirect(v.pageURL("invalid?why=" + string(view.Expired)))
	}
	link, err := v.Service.Renew(v.r.Context(), id, v.ip())
	if _, notSent := errors.AsType[*service.NotSentError](err); notSent {
		err = nil
	}
	if err != nil || link.Standing != consent.Renewable {
		return v.leadOn(link, err)
	}
	v.speak(link.Attempt.Locale)
	return v.checkInbox(link.Attempt.ListKeys(), "")
}
