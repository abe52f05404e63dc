package consent

import (
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
)

// InvitationLifetime is how long an invitation's link works.
const InvitationLifetime = 7 * 24 * time.Hour

// These are the ledger's sources for the answer to an invitation, and for the operator's opt-out of who gave none.
const (
	SourceInvitation = "invitation"
	SourceUnanswered = "invitation:unanswered"
)

// Audience is a group of a list's readers that the operator can invite to confirm.
type Audience string

// The audiences.
const (
	// AudienceOutdated confirmed under another policy version, or were imported.
	AudienceOutdated Audience = "outdated"
	// AudiencePending were imported as unconfirmed.
	AudiencePending Audience = "pending"
)

// Invitation records that an address was invited to a list under a policy version. It holds a fingerprint
// in place of the address, so that it can outlast retention and still prevent a second invitation.
type Invitation struct {
	InvitationKey
	SubscriberID uuid.UUID
	Audience     Audience
	// RunID is the run that sent it, and Position its number in that run.
	RunID     uuid.UUID
	Position  int
	InvitedAt time.Time
	// AttemptID, ExpiresAt and Delivery are copied from its attempt, which retention deletes.
	AttemptID uuid.UUID
	ExpiresAt time.Time
	Delivery  attempt.Delivery
	// Problem is set if the mail was refused, or if the address was suppressed before ExpiresAt.
	Problem Suppression
}

// InvitationKey is what there is only one invitation for.
type InvitationKey struct{ Fingerprint, List, PolicyVersion string }

// IsSpent reports whether the invitation rules out another. One that was certainly never sent does not. It may be nil.
func (i *Invitation) IsSpent() bool {
	return i != nil && (i.Delivery != attempt.Failed || i.Problem != "")
}

// HasArrived reports whether the mail went, and nothing is known against its arrival. It may be nil.
func (i *Invitation) HasArrived() bool {
	return i != nil && i.Problem == "" && (i.Delivery == attempt.Sent || i.Delivery == attempt.Delivered)
}

// Invitee is a subscriber as the rules of invitations see them, for one list and its present policy version.
type Invitee struct {
	*Subscriber
	List, PolicyVersion string
	// Earlier is their invitation for this list and version, or nil.
	Earlier *Invitation
	// WasForgotten says that retention deleted them after an invitation to this list, under any version.
	// They have let one pass, and a new import is no reason to ask again.
	WasForgotten bool
	// AttemptByID finds their open signups.
	AttemptByID func(uuid.UUID) *attempt.Attempt
}

// Recall sets Earlier and WasForgotten from all of the address's invitations to the list.
func (i *Invitee) Recall(invitations []*Invitation) {
	for _, invitation := range invitations {
		if invitation.PolicyVersion == i.PolicyVersion {
			i.Earlier = invitation
		}
		i.WasForgotten = i.WasForgotten || invitation.IsSpent() && invitation.SubscriberID != i.ID
	}
}

// audience is empty for a subscriber who is in none. An opt-out or a suppression takes them out of both.
func (i Invitee) audience() Audience {
	sub := i.Subscription(i.List)
	switch {
	case sub == nil || i.Unsubscribed || i.Suppressed != "":
		return ""
	case sub.IsImported() || sub.Status == Confirmed && sub.PolicyVersion != i.PolicyVersion:
		return AudienceOutdated
	case sub.Status == Pending && !sub.ImportedAt.IsZero():
		return AudiencePending
	default:
		return ""
	}
}

// MayInvite reports whether an invitation is due. A reader whose own signup is under way gets none for
// now, as it would end that link. An invitation to an earlier version is replaced.
func (i Invitee) MayInvite(audience Audience, now time.Time) bool {
	if i.audience() != audience || i.Earlier.IsSpent() || audience == AudiencePending && i.WasForgotten {
		return false
	}
	live := i.liveSignup(i.List, i.AttemptByID, now)
	return live == nil || live.Origin == attempt.FromInvitation && live.Lists[0].PolicyVersion != i.PolicyVersion
}

// HasNotAnswered reports whether an outdated reader has had the invitation and its whole week, and has let it pass.
func (i Invitee) HasNotAnswered(now time.Time) bool {
	if i.audience() != AudienceOutdated || !i.Subscription(i.List).Invited {
		return false
	}
	hadTheirWeek := i.Earlier.HasArrived() && !now.Before(i.Earlier.ExpiresAt)
	return hadTheirWeek && i.liveSignup(i.List, i.AttemptByID, now) == nil
}

// NoteLostInvitation lets an imported reader agree by the form, when a restore has lost their invitation's link.
func (s *Subscriber) NoteLostInvitation(list string) {
	if sub := s.Subscription(list); sub != nil && sub.IsImported() {
		sub.Invited = true
	}
}
