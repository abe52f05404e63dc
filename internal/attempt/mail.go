package attempt

import (
	"time"

	"github.com/google/uuid"
)

// LongestWait is how long after a signup its mail is still worth sending.
const LongestWait = 24 * time.Hour

// Delivery is what is known of an attempt's mail.
type Delivery string

// The states of delivery.
const (
	Queued Delivery = "queued"
	// Held waits out a surge of signups.
	Held Delivery = "held"
	// Paused waits for the provider's quota or for the operator to fix a setting.
	Paused Delivery = "paused"
	Sent   Delivery = "sent"
	// Delivered and Bounced are what the provider reported afterwards.
	Delivered Delivery = "delivered"
	Bounced   Delivery = "bounced"
	// Failed was certainly not sent, and is not being tried.
	Failed Delivery = "failed"
	// Unknown is no longer being tried, and may or may not have been sent.
	Unknown Delivery = "unknown"
)

// Mail is the one mail of an attempt.
type Mail struct {
	// EventID is its job in the outbox.
	EventID   uuid.UUID
	MessageID uuid.UUID
	Delivery  Delivery
	// Problem is the latest reason why it has not gone.
	Problem    string
	ProviderID string
	// Reported says that Delivery comes from the provider's report on a mail that it took.
	Reported bool
	// HandedOverAt is when the provider first took it, or may have.
	HandedOverAt time.Time
}

// Step is what to do with a mail that is due.
type Step int

// The steps.
const (
	Send Step = iota
	// Drop it: nobody is sent a dead link.
	Drop
	// Reissue the attempt, so that time in the outbox does not eat the link's life.
	Reissue
)

// IsWanted reports whether the attempt is pending, or has only timed out.
func (a *Attempt) IsWanted() bool { return a.Status == Pending || a.Reason == Timeout }

// NextStep decides on a mail that is due. If an earlier try's outcome is unknown, the mail may have
// arrived, so its link is swapped for another only once it has run out.
func (a *Attempt) NextStep(outcomeUnknown bool, now time.Time) Step {
	a.Age(now)
	stale := a.Status != Pending || !outcomeUnknown && now.Sub(a.CreatedAt) > a.Lifetime()/2
	switch {
	case a.Flow == Newsletter && a.IsWanted() && stale && now.Sub(a.RequestedAt) < LongestWait:
		return Reissue
	case a.Status == Pending:
		return Send
	default:
		return Drop
	}
}

// MarkSent records that the provider took the mail.
func (a *Attempt) MarkSent(providerID string, now time.Time) {
	a.Mail.ProviderID = providerID
	a.markDelivery(Sent, "", true, now)
}

// MarkWaiting records a try that failed and will be repeated.
func (a *Attempt) MarkWaiting(problem string, paused, outcomeUnknown bool, now time.Time) {
	delivery := Queued
	if paused {
		delivery = Paused
	}
	a.markDelivery(delivery, problem, outcomeUnknown, now)
}

// MarkRefused records that the provider will never take this recipient.
func (a *Attempt) MarkRefused(problem string, outcomeUnknown bool, now time.Time) {
	if !outcomeUnknown {
		a.End(Undeliverable, now)
	}
	a.MarkGivenUp(problem, outcomeUnknown, now)
}

// MarkGivenUp records that the mail is tried no more.
func (a *Attempt) MarkGivenUp(problem string, outcomeUnknown bool, now time.Time) {
	switch {
	case a.Status == Consumed: // Somebody has read it.
		a.markDelivery(Sent, "", true, now)
	case outcomeUnknown:
		a.markDelivery(Unknown, problem, true, now)
	default:
		a.markDelivery(Failed, problem, false, now)
	}
}

// Report records what the provider reports about the mail. Reports come in any order,
// so a failure outranks Delivered, and both outrank Sent.
func (a *Attempt) Report(delivery Delivery, problem string, at time.Time) {
	if a.Mail.HandedOverAt.IsZero() {
		a.Mail.HandedOverAt = at
	}
	if !a.Mail.Reported || a.Mail.Delivery == Sent || a.Mail.Delivery == Delivered && delivery != Sent {
		a.Mail.Delivery, a.Mail.Problem, a.Mail.Reported = delivery, problem, true
	}
}

func (a *Attempt) markDelivery(delivery Delivery, problem string, handedOver bool, now time.Time) {
	// A report can come before the provider's own answer does.
	if !a.Mail.Reported {
		a.Mail.Delivery, a.Mail.Problem = delivery, problem
	}
	if handedOver && a.Mail.HandedOverAt.IsZero() {
		a.Mail.HandedOverAt = now
	}
}

// IsReportedSent reports whether the provider has said that the mail went, even if its answer to the request was lost.
func (a *Attempt) IsReportedSent() bool { return a.Mail.Reported && a.MayHaveArrived() }

// MayHaveArrived reports whether a reader could hold the mail.
func (a *Attempt) MayHaveArrived() bool {
	return !a.Mail.HandedOverAt.IsZero() && a.Mail.Delivery != Bounced && a.Mail.Delivery != Failed
}

// These tell the operator why a held mail was not sent. They are only shown, never compared.
const (
	HeldAndReleased = "it was held in a surge of signups, and then a mail with a new link took its place"
	HeldAndEnded    = "its link ended while it was held"
	HeldTooLong     = "it was held for a day in a surge of signups, and then dropped, as nobody waited in line for it"
)
