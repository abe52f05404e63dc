package store

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
)

// Invitations reads what invitations and reminders need. Their changes are part of a transaction's State.
type Invitations interface {
	// InvitationsOf are those of the addresses with these fingerprints, in any order.
	InvitationsOf(ctx context.Context, fingerprints []string) ([]*consent.Invitation, error)
	// Invitees are the subscribers whose subscription puts them in an audience. The rules narrow them further.
	Invitees(
		ctx context.Context, list, policyVersion string, audience consent.Audience, page Page,
	) ([]*consent.Subscriber, error)
	// WaitingInvitations are those of a run whose mail has yet to go.
	WaitingInvitations(ctx context.Context, runID uuid.UUID, now time.Time) ([]*consent.Invitation, error)
	// InvitationProblems counts a run's problems. Those past a position are also counted as recent.
	InvitationProblems(ctx context.Context, runID uuid.UUID, recentAfter int) (Problems, error)
	// InvitationBacklog counts the invitations' jobs that are due by a time, are in a batch, or wait for their sender.
	InvitationBacklog(ctx context.Context, dueBy time.Time) (int, error)
	// InvitationCounts reads all invitations.
	InvitationCounts(ctx context.Context, list, policyVersion string, now time.Time) ([]InvitationCount, error)
	// VersionCounts counts all of a list's subscriptions. It leaves out test runs and suppressed addresses.
	VersionCounts(ctx context.Context, list string) ([]VersionCount, error)
	// SubscribersToRemind have a subscription whose RemindAt has come.
	SubscribersToRemind(ctx context.Context, now time.Time, limit int) ([]*consent.Subscriber, error)
	// ResetAfterRestore drops every planned reminder, and makes the delivery
	// of the invitations unknown whose links still worked when the backup was taken.
	ResetAfterRestore(ctx context.Context, backupAt time.Time) error
}

// InvitationChanges are written without the invitations having been loaded.
type InvitationChanges struct {
	// Added ones replace an earlier one with the same key.
	Added []consent.Invitation
	// Updated ones have only their key and what is copied from the attempt. No key may come twice.
	Updated []consent.Invitation
	// Problems are by fingerprint. Each is stored with the address's invitations that have not expired or failed.
	Problems map[string]consent.Suppression
}

// Problems are the bounces and complaints of a run of invitations.
type Problems struct{ Bounces, RecentBounces, Complaints int }

// InvitationCount counts the invitations that are alike.
type InvitationCount struct {
	Audience consent.Audience
	Delivery attempt.Delivery
	Problem  consent.Suppression
	Expired  bool
	// Status is the subscription's, and is empty once retention has deleted it.
	Status consent.Status
	// Agreed says that the latest confirmation is under the invitation's policy version.
	Agreed bool
	Count  int
}

// VersionCount counts the confirmed readers under one policy version, which is
// empty for the imported. With the status Pending, it counts those imported as unconfirmed.
type VersionCount struct {
	Status        consent.Status
	PolicyVersion string
	Count         int
}
