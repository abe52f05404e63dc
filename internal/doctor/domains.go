package doctor

import (
	"context"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/resend"
)

func (d Doctor) domains(ctx context.Context) (report Report) {
	domains, failure := Ask(ctx, d, (*resend.Turn).Domains)
	if failure != nil {
		return Report{unread(CheckDomain, failure), CheckClickTracking.Skip("The domains could not be read.")}
	}
	var tracking Report
	seen := map[string]bool{}
	for _, f := range d.froms() {
		if seen[f.domain()] {
			continue
		}
		seen[f.domain()] = true
		i := slices.IndexFunc(domains, func(domain resend.Domain) bool { return strings.EqualFold(domain.Name, f.domain()) })
		switch {
		case f.domain() == resend.TestDomain:
			report = append(report, CheckDomain.Fail("From %s, Resend sends only to the account's owner.", resend.TestDomain).
				WithFix("Add and verify a domain of your own at Resend, and use it in %s.", f.setting))
		case i < 0:
			report = append(report, CheckDomain.Fail("Resend does not have %s, the domain in %s.", f.domain(), f.setting).
				WithFix("Add and verify exactly this domain at Resend, or use one that is there."))
		default:
			report = append(report, verification(domains[i]))
			tracking = append(tracking, clickTracking(domains[i]))
		}
	}
	return append(report, tracking...)
}

func verification(domain resend.Domain) Finding {
	const fix = "The domain's page at Resend lists DNS records. Add them at your DNS provider, then have Resend verify them."
	switch {
	case domain.Capabilities.Sending == "disabled":
		return CheckDomain.Fail("Sending is turned off for %s.", domain.Name).
			WithFix("Turn it on, on the domain's page at Resend.")
	case domain.Status == "verified":
		return CheckDomain.Pass("%s is verified.", domain.Name)
	case slices.Contains([]string{"not_started", "pending", "failed"}, domain.Status):
		return CheckDomain.Fail("%s is not verified: its status is %s.", domain.Name, domain.Status).WithFix(fix)
	}
	// The records that are missing may be those for receiving.
	return CheckDomain.Warn("%s has the status %q, so it may not be able to send.", domain.Name, domain.Status).
		WithFix("%s `assent doctor --send-to` shows whether mail goes.", fix)
}

func clickTracking(domain resend.Domain) Finding {
	switch {
	case domain.ClickTracking == nil:
		return CheckClickTracking.Skip("Resend did not say whether it is on for %s.", domain.Name)
	case *domain.ClickTracking:
		return CheckClickTracking.Warn("It is on for %s, so confirmation links are rewritten, and their tokens pass through a tracker.", domain.Name).
			WithFix("Turn it off on the domain's page at Resend, or send Assent's mail from a subdomain without it.")
	}
	return CheckClickTracking.Pass("It is off for %s.", domain.Name)
}
