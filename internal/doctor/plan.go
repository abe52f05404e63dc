package doctor

import (
	"context"
	"fmt"

	"github.com/assent-mail/assent/internal/resend"
)

const (
	nearlySpent = 0.9
	planFix     = "Move to a larger plan at Resend."
)

func (d Doctor) plan(ctx context.Context) (report Report) {
	usage, failure := Ask(ctx, d, (*resend.Turn).Usage)
	if failure != nil {
		return Report{CheckPlan.Skip("Resend did not give the plan's limits: %v", failure)}
	}
	if d.resendCarriesMail() {
		if daily := usage.Emails.Daily; daily.Limit != nil {
			finding := mailQuota("daily", daily)
			if finding.Status == OK && d.isPublic() {
				finding = CheckPlan.Warn("The plan allows %d mails a day, and later signups wait for the next.", *daily.Limit).
					WithFix("Before a launch, move to a plan with no daily quota.")
			}
			report = append(report, finding)
		}
		report = append(report, mailQuota("monthly", usage.Emails.Monthly))
	}
	if d.syncs() {
		report = append(report, contactQuota(usage.Contacts))
	}
	return report
}

func mailQuota(period string, quota resend.Allowance) Finding {
	switch {
	case reaches(quota, 1):
		return CheckPlan.Fail("The %s mail quota is used up (%s), so mail waits.", period, usageOf(quota)).
			WithFix("Wait for it to reset, or move to a larger plan at Resend.")
	case reaches(quota, nearlySpent):
		return CheckPlan.Warn("The %s mail quota is nearly used up (%s).", period, usageOf(quota)).WithFix(planFix)
	}
	return CheckPlan.Pass("The %s mail quota has room (%s).", period, usageOf(quota))
}

// contactQuota never fails: past the limit, Resend still takes contacts and opt-outs.
func contactQuota(quota resend.Allowance) Finding {
	if reaches(quota, nearlySpent) {
		return CheckPlan.Warn("The contacts are near or past the plan's limit (%s). Past it, Resend refuses broadcasts.",
			usageOf(quota)).WithFix(planFix)
	}
	return CheckPlan.Pass("There is room for contacts (%s).", usageOf(quota))
}

func reaches(quota resend.Allowance, share float64) bool {
	return quota.Limit != nil && float64(quota.Used) >= share*float64(*quota.Limit)
}

func usageOf(quota resend.Allowance) string {
	if quota.Limit == nil {
		return fmt.Sprintf("%d used, no limit", quota.Used)
	}
	return fmt.Sprintf("%d of %d used", quota.Used, *quota.Limit)
}
