// Package funnel names what is counted on the way from a request to a reader.
// The metrics and the console's statistics count the same steps.
package funnel

import (
	"time"

	"github.com/assent-mail/assent/internal/attempt"
)

// Step is something that happened.
type Step string

// The steps, with what each has as its Detail.
const (
	// Requested is a well-formed signup, resend or renewal, or a new verification.
	Requested Step = "requested"
	// Throttled is a request that a limit stopped, and Skipped one that needed no mail: the reason.
	Throttled Step = "throttled"
	Skipped   Step = "skipped"
	// Challenged is a request that was sent back for a proof of work.
	Challenged Step = "challenged"
	// Held mail is later Released or Dropped.
	Held     Step = "held"
	Released Step = "released"
	Dropped  Step = "dropped"

	// Mailed is taken by the provider, and Delivered is what it reports afterwards.
	Mailed    Step = "mailed"
	Delivered Step = "delivered"
	// Undelivered: failed, bounced or unknown.
	Undelivered Step = "undelivered"
	PageShown   Step = "page_shown"
	// Confirmed: link or code.
	Confirmed Step = "confirmed"
	// Expired: the attempt's reason.
	Expired Step = "expired"
	// Replaced is a link that a newer request ended. The metrics count it as Expired.
	Replaced Step = "replaced"

	// Reminded is a reminder that the provider took, and WonByReminder a confirmation by its link or code.
	Reminded      Step = "reminded"
	WonByReminder Step = "won_by_reminder"

	Imported Step = "imported"
	// OptedOut is a line of the ledger. It has no list if it is global.
	OptedOut Step = "opted_out"
	// Joined and Left are a list gaining and losing a reader, for whatever cause.
	Joined Step = "joined"
	Left   Step = "left"
	// Stopped is the change in a list's readers who are suppressed. Only the statistics count it.
	Stopped Step = "stopped"
	// Suppressed: bounce or complaint.
	Suppressed Step = "suppressed"
	SyncFailed Step = "sync_failed"
)

// Count is one step of one request or reader.
type Count struct {
	Step Step
	// Flow is empty where there is no attempt.
	Flow   attempt.Flow
	Lists  []string
	Source string
	Detail string
	// Took is the time from the request to its confirmation.
	Took time.Duration
}

// Of is a step of an attempt.
func Of(a *attempt.Attempt, step Step, detail string) Count {
	return Count{Step: step, Flow: a.Flow, Lists: a.ListKeys(), Source: a.Source, Detail: detail}
}

// Speeds are the bounds by which the statistics sort confirmations.
var Speeds = []time.Duration{time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour}

// ConfirmedWithin is the step under which the statistics count a confirmation that took so long.
func ConfirmedWithin(took time.Duration) Step {
	for _, bound := range Speeds {
		if took <= bound {
			return Step("confirmed within " + bound.String())
		}
	}
	return "confirmed later"
}

// These reasons come from the public pages. The others are a consent.Skip.
const (
	IPLimit  = "ip_limit"
	Honeypot = "honeypot"
)
