package pages

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/httpreq"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/pages/view"
)

// leadToInvalid sets a cookie only where the page has more to offer than its reason.
func (v *visit) leadToInvalid(link *optin.Link) error {
	if link.Status != consent.LinkRenewable && link.Attempt.ReturnURL == "" {
		return v.redirect(v.pageURL("invalid?why=" + string(why(link))))
	}
	v.grant(endedPass(link.Attempt.ID))
	return v.redirect(v.pageURL(endedPage(link)))
}

// endedPage is the page for the holder of an endedPass.
func endedPage(link *optin.Link) string {
	return "invalid?why=" + string(why(link)) + "&id=" + link.Attempt.ID.String()
}

func why(link *optin.Link) view.Why {
	switch {
	case link.Status == consent.LinkWithdrawn:
		return view.Left
	case link.Status == consent.LinkSuperseded:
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
	said := oneOf(v.query.Get("why"), view.Expired, view.Replaced, view.Left, view.Cancelled, view.Needless)
	page := view.Invalid{Flow: v.flow.name, Why: cmp.Or(said, view.Damaged)}
	if id := httpreq.ParseID(v.query.Get("id")); v.holds(endedPass(id)) {
		link, err := v.Links.ByID(v.r.Context(), v.flow.of, id)
		if err != nil {
			return v.redirectByStatus(nil, err)
		}
		v.useLanguage(link.Attempt.Locale)
		if notSent := v.notSentAfterRenewal(v.query, link); notSent != nil {
			return v.show(http.StatusOK, notSent)
		}
		page.Why, page.ReturnURL = why(link), link.Attempt.ReturnURL
		if page.Why == view.Replaced {
			page.ReplacedAt = link.Attempt.EndedAt
		}
		if link.Status == consent.LinkRenewable {
			page.AttemptID, page.Email = id.String(), link.Attempt.Address.Typed
		}
	}
	return v.show(http.StatusOK, page)
}

func (v *visit) renew() error {
	id := httpreq.ParseID(v.body.Attempt)
	if !v.holds(endedPass(id)) {
		return v.redirect(v.pageURL("invalid?why=" + string(view.Expired)))
	}
	link, err := v.Signups.Renew(v.r.Context(), id, v.ip())
	notSent, isNotSent := errors.AsType[*optin.NotSentError](err)
	if err != nil && !isNotSent || link.Status != consent.LinkRenewable {
		return v.redirectByStatus(link, err)
	}
	v.useLanguage(link.Attempt.Locale)
	switch {
	case !isNotSent:
		return v.checkInbox(link.Attempt.ListKeys(), nil, entry{Email: link.Attempt.Address.Typed})
	case !v.wantsPage():
		return v.checkInbox(link.Attempt.ListKeys(), nil, entry{})
	}
	query := v.notSentQuery(notSent)
	if page := v.notSentAfterRenewal(query, link); page != nil && !v.isNavigation() {
		return v.show(http.StatusAccepted, page)
	}
	return v.redirect(v.pageURL(endedPage(link) + "&" + query.Encode()))
}

// notSentAfterRenewal returns nil unless the query reports a renewal that led to no mail.
func (v *visit) notSentAfterRenewal(query url.Values, link *optin.Link) view.Page {
	if link.Status != consent.LinkRenewable {
		return nil
	}
	return v.notSentPage(query, link.Attempt.Address.Typed, "/newsletter/"+endedPage(link))
}
