package resendtest

import (
	"cmp"
	"net/http"
	"time"
)

// ample stands in where the fake has no limit and Resend always gives a number.
const ample = 10_000_000

// getUsage follows the types of Resend's Node SDK, as its spec lacks the route.
// It leaves out the products that the fake does not have.
func (f *Fake) getUsage(*call) reply {
	used := f.currentUsage()
	year, month, day := f.now().UTC().Date()
	mails := func(used int, limit any, reset time.Time) object {
		return object{"used": used, "limit": limit, "sent": used, "received": 0, "resets_at": eventTime(reset)}
	}
	var daily any
	if f.options.DailyQuota > 0 {
		daily = f.options.DailyQuota
	}
	return jsonReply(http.StatusOK, object{
		"object": "usage",
		"emails": object{
			"daily": mails(used.today, daily, time.Date(year, month, day+1, 0, 0, 0, 0, time.UTC)),
			"monthly": mails(used.thisMonth, cmp.Or(f.options.MonthlyQuota, ample),
				time.Date(year, month+1, 1, 0, 0, 0, 0, time.UTC)),
		},
		"contacts":   object{"used": len(f.byAddress), "limit": cmp.Or(f.options.ContactLimit, ample)},
		"segments":   object{"used": len(f.segments), "limit": nil},
		"domains":    object{"used": len(f.domains()), "limit": nil},
		"rate_limit": object{"limit": f.options.RateLimit, "duration": "1000ms"},
	})
}

// UseQuota counts mails as sent today, as by another application of the team.
func (f *Fake) UseQuota(mails int) {
	f.locked(func() {
		used := f.currentUsage()
		used.today += mails
		used.thisMonth += mails
	})
}
