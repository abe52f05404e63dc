package pages

import (
	"errors"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/store"
)

// pageURL takes one of the flow's pages, with its query.
func (v *visit) pageURL(page string) string {
	return v.keepLanguage(v.origin + "/" + string(v.flow.name) + "/" + page)
}

// The secret of a mailed link is base64url or base32, and ends in a letter or a digit.
var linkSecret = regexp.MustCompile(`^[\w-]*[A-Za-z0-9]`)

// secretIn drops what trackers and mail clients append to a link, such as "?utm_medium=email", ">" or a full stop.
func secretIn(text string) string { return linkSecret.FindString(text) }

// openLink is the mailed link. It changes nothing, and leaves at once for a URL without the token.
func (v *visit) openLink() error {
	link, err := v.Links.ByToken(v.r.Context(), v.flow.of, secretIn(v.query.Get("token")))
	if err == nil && link.Status == consent.LinkLive {
		v.grant(sessionPass(link.Attempt.ID))
	}
	return v.redirectByStatus(link, err)
}

// redirectByStatus redirects the holder of a link to the page for that link's status.
func (v *visit) redirectByStatus(link *optin.Link, err error) error {
	switch {
	case errors.Is(err, store.ErrNotFound):
		return v.redirect(v.pageURL("invalid"))
	case errors.Is(err, optin.ErrSessionEnded):
		return v.redirect(v.pageURL("confirm?problem=" + timedOut))
	case err != nil:
		return err
	}
	v.useLanguage(link.Attempt.Locale)
	switch link.Status {
	case consent.LinkLive:
		return v.redirect(v.pageURL("confirm?id=" + link.Attempt.ID.String()))
	case consent.LinkConfirmed:
		return v.redirect(v.confirmedURL(link))
	default:
		return v.leadToInvalid(link)
	}
}

func (v *visit) confirmedURL(link *optin.Link) string {
	a := &link.Attempt
	if back, err := url.Parse(a.ReturnURL); a.ReturnURL != "" && err == nil {
		// The rest of the query stays as the application wrote it, which may have signed it.
		kept := slices.DeleteFunc(strings.Split(back.RawQuery, "&"), func(pair string) bool {
			return pair == "" || strings.HasPrefix(pair, "verification_id=")
		})
		back.RawQuery = strings.Join(append(kept, "verification_id="+a.ID.String()), "&")
		return back.String()
	}
	lists := attempt.KeysOf(link.Covered)
	// The site's own page would not lead to the download that the signup was promised.
	if own := v.ownPage(lists, confirmedURL); own != "" && v.flow == newsletter && len(v.downloadsOf(a)) == 0 {
		return own
	}
	return v.pageURL("confirmed?id=" + a.ID.String())
}
