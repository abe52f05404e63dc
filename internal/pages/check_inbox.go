package pages

import (
	"cmp"
	"net/http"
	"net/url"

	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/signupform"
)

const checkInboxPath = "/newsletter/check-inbox"

// checkInbox is the one answer for every address. It shows only what the reader entered.
// The hold is nil unless the mail is held.
func (v *visit) checkInbox(lists []string, hold *optin.Hold, entered entry) error {
	delay := delayOf(hold)
	inLine := delay == view.Surge && v.wantsPage() && v.isNavigation()
	own := v.ownPage(lists, pendingURL)
	query := url.Values{"list": lists}
	if entered.Offer != "" {
		query.Set("offer", entered.Offer)
	}
	// A reader who waits in line sees this page only once the delay is over.
	if delay == "" || inLine {
		entered.ResendAt = v.Commits.Now().Add(v.Config.Limits.Cooldown)
	} else {
		query.Set("delay", string(delay))
	}
	if v.r.URL.Path == resendPath {
		query.Set("resend", string(view.ResendAsked))
		// Our code page may name every list, so the pending_url could be that of one which the reader never chose.
		if v.body.form.Has(entryField) {
			own = ""
		}
	}
	switch {
	case inLine && own != "":
		return v.sendToLine(hold.Ticket, own)
	case inLine:
		return v.sendToLine(hold.Ticket, v.entryURL(checkInboxPath, query, entered))
	case !v.wantsPage() && delay == view.Surge:
		return v.acceptedInLine(hold.Ticket)
	case !v.wantsPage():
		return v.writeJSON(http.StatusAccepted, jsonType, v.accepted(delay))
	// The site's own page would not say that the mail waits.
	case own != "" && delay != view.Unsolved:
		return v.redirect(own)
	case v.isNavigation():
		return v.redirectWith(checkInboxPath, query, entered)
	default:
		query.Del("resend")
		return v.show(http.StatusAccepted, v.checkInboxPage(query, entry{}))
	}
}

func (v *visit) checkInboxPage(query url.Values, entered entry) view.Page {
	page := view.CheckInbox{
		Lists: v.knownLists(signupform.ListsIn(query)), Delay: oneOf(query.Get("delay"), view.Surge, view.Unsolved),
		Email: entered.Email, Entry: entered.ID, Webmail: webmailOf(entered.Email), PerDay: v.Config.Limits.MailboxPerDay,
		Resend: oneOf(query.Get("resend"), view.ResendAsked, view.ResendTooSoon), Offer: cmp.Or(entered.Offer, query.Get("offer")),
	}
	if wait := entered.ResendAt.Sub(v.Commits.Now()); wait > 0 {
		page.Wait = v.showWait(wait)
	} else if page.Resend == view.ResendTooSoon {
		page.Resend = ""
	}
	return page
}
