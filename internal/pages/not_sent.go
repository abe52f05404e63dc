package pages

import (
	"net/url"
	"strconv"
	"time"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/pages/view"
)

// notSentQuery puts into a URL why the holder of a link got no mail, and when they may ask again.
func (v *visit) notSentQuery(notSent *optin.NotSentError) url.Values {
	why := view.Unreachable
	switch {
	case notSent.RetryAfter > v.Config.Limits.Cooldown || notSent.Reason == consent.SkipMailboxLimit:
		why = view.DailyCap
	case notSent.Reason == consent.SkipCooldown:
		why = view.Cooldown
	}
	until := v.Commits.Now().Add(notSent.RetryAfter).UnixMilli()
	return url.Values{"not_sent": {string(why)}, "until": {strconv.FormatInt(until, 10)}}
}

// notSentPage reads a notSentQuery. It returns nil if there is none or its wait is over,
// so that a reload then brings back the page with the button.
func (v *visit) notSentPage(query url.Values, email, backPath string) view.Page {
	page := view.NotSent{
		Why: oneOf(query.Get("not_sent"), view.Cooldown, view.DailyCap, view.Unreachable), Email: email, BackPath: backPath,
	}
	until, _ := strconv.ParseInt(query.Get("until"), 10, 64) // zero is long past
	switch wait := time.UnixMilli(until).Sub(v.Commits.Now()); {
	case page.Why == view.Unreachable:
		return page
	case page.Why == "" || wait <= 0:
		return nil
	default:
		page.Wait = v.showWait(wait)
		return page
	}
}

func (v *visit) showWait(wait time.Duration) view.Countdown {
	return view.Countdown{Seconds: int((wait-1)/time.Second) + 1, Words: v.Languages.Language(v.language()).Wait(wait)}
}
