package invite

import (
	"maps"
	"slices"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// Follow is a hook that stores with each invitation what became of its mail. As it reads the
// transaction's suppressions, it sees a bounce or a complaint whichever provider has reported it.
func (s *Invitations) Follow(changes *txn.Changes) {
	var updated map[consent.InvitationKey]consent.Invitation
	for _, change := range changes.Attempts {
		if change.Origin != attempt.FromInvitation || !isNews(changes, change) {
			continue
		}
		if updated == nil {
			updated = map[consent.InvitationKey]consent.Invitation{}
		}
		invitation := s.invitationOf(change.Attempt)
		updated[invitation.InvitationKey] = invitation // The attempts are oldest first, so a reissued one wins.
		if change.Mail.Delivery == attempt.Bounced || wasRefused(changes.Tx, change) {
			s.addProblem(changes.Tx, change.Address, consent.Bounce)
		}
	}
	if updated != nil {
		changes.Tx.Invitations().Updated = slices.Collect(maps.Values(updated))
	}

	for _, event := range changes.Events {
		if event.Type == store.SuppressionAdded && changes.Tx.Cause() != txn.Import {
			i := slices.IndexFunc(changes.Subscribers, func(c txn.SubscriberChange) bool { return c.ID == event.SubscriberID })
			s.addProblem(changes.Tx, changes.Subscribers[i].Address, consent.Suppression(event.Detail))
		}
	}
}

// isNews is true of a new attempt only if it is the operator's retry of an invitation, which has its record already.
func isNews(changes *txn.Changes, change txn.AttemptChange) bool {
	if change.IsNew {
		return len(changes.Tx.Invitations().Added) == 0
	}
	return change.Mail.Delivery != change.Before.Delivery
}

// wasRefused tells a recipient whom the provider refused, whose job is kept, from a mail that was discarded here.
func wasRefused(tx *txn.Tx, change txn.AttemptChange) bool {
	hasJustEnded := change.Before.Status == attempt.Pending && change.Reason == attempt.Undeliverable
	if !hasJustEnded || change.Mail.Delivery != attempt.Failed || change.Mail.Reported {
		return false
	}
	return tx.Job(change.Mail.EventID) != nil
}

func (s *Invitations) addProblem(tx *txn.Tx, to address.Address, problem consent.Suppression) {
	changed := tx.Invitations()
	if changed.Problems == nil {
		changed.Problems = map[string]consent.Suppression{}
	}
	changed.Problems[s.Keys.Fingerprint(to.Key)] = problem
}

// invitationOf fills in the key, and what is copied from the attempt.
func (s *Invitations) invitationOf(a *attempt.Attempt) consent.Invitation {
	return consent.Invitation{
		InvitationKey: consent.InvitationKey{
			Fingerprint: s.Keys.Fingerprint(a.Address.Key), List: a.Lists[0].List, PolicyVersion: a.Lists[0].PolicyVersion,
		},
		AttemptID: a.ID, ExpiresAt: a.ExpiresAt, Delivery: a.Mail.Delivery,
	}
}
