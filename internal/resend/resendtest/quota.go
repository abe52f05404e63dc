package resendtest

import (
	"net/http"
	"strconv"
	"time"
)

// usage counts recipients in the current UTC day and month.
type usage struct {
	day, month       string
	today, thisMonth int
}

// SetQuotas changes Options.DailyQuota and Options.MonthlyQuota, as a change of plan does.
func (f *Fake) SetQuotas(daily, monthly int) {
	f.locked(func() { f.options.DailyQuota, f.options.MonthlyQuota = daily, monthly })
}

func (f *Fake) currentUsage() *usage {
	now := f.now().UTC()
	if day := now.Format(time.DateOnly); day != f.usage.day {
		f.usage.day, f.usage.today = day, 0
	}
	if month := now.Format("2006-01"); month != f.usage.month {
		f.usage.month, f.usage.thisMonth = month, 0
	}
	return &f.usage
}

// reportUsage gives what was used before this request, not what is left.
func (f *Fake) reportUsage(header http.Header) {
	used := f.currentUsage()
	header.Set("X-Resend-Monthly-Quota", strconv.Itoa(used.thisMonth))
	if f.options.DailyQuota > 0 {
		header.Set("X-Resend-Daily-Quota", strconv.Itoa(used.today))
	}
}

// spendQuota refuses the whole of a batch that would cross a quota. Resend does
// not say whether it does that, or accepts the batch and fails the excess later.
func (f *Fake) spendQuota(recipients int) *reply {
	used := f.currentUsage()
	if quota := f.options.MonthlyQuota; quota > 0 && used.thisMonth+recipients > quota {
		return new(refusal(http.StatusTooManyRequests, "monthly_quota_exceeded",
			"You have reached your monthly email sending quota."))
	}
	if quota := f.options.DailyQuota; quota > 0 && used.today+recipients > quota {
		return new(refusal(http.StatusTooManyRequests, "daily_quota_exceeded",
			"You have reached your daily email sending quota."))
	}
	used.today += recipients
	used.thisMonth += recipients
	return nil
}
