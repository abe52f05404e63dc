package restore

import (
	"context"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/maintenance"
	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

const (
	// invitedPrefix and an audience make the kind of an invitation's record.
	invitedPrefix = "invited-"
	// notInvitedRecord takes back an earlier record, whose mail certainly never went.
	notInvitedRecord recordKind = "not-invited"
)

// invitationRecords are those of the invitations that a transaction has issued or called off.
func invitationRecords(tx *txn.Tx) (records []record) {
	add := func(kind recordKind, of consent.InvitationKey) {
		// A policy version is any text, and a record's detail is not.
		detail := hex.EncodeToString([]byte(of.PolicyVersion)) + "_" + of.List
		records = append(records, record{recordKey{kind, of.Fingerprint, detail}, tx.Now})
	}
	changed := tx.Invitations()
	for _, invitation := range changed.Added {
		add(recordKind(invitedPrefix+invitation.Audience), invitation.InvitationKey)
	}
	for _, invitation := range changed.Updated {
		invitation.Problem = changed.Problems[invitation.Fingerprint]
		if !invitation.IsSpent() {
			add(notInvitedRecord, invitation.InvitationKey)
		}
	}
	return records
}

// invitationsAfter returns the invitations that were issued after a time, and neither called off nor erased since.
func (r *Records) invitationsAfter(since time.Time, erasures []privacy.Receipt) (lost []consent.Invitation) {
	erasedAt := map[string]time.Time{}
	for _, receipt := range erasures { // They are oldest first.
		for _, fingerprint := range receipt.Addresses {
			erasedAt[fingerprint] = receipt.ErasedAt
		}
	}
	for what, at := range r.latest {
		audience, isInvitation := strings.CutPrefix(string(what.kind), invitedPrefix)
		calledOffAt := r.latest[recordKey{notInvitedRecord, what.subject, what.detail}]
		if !isInvitation || !at.After(since) || !at.After(calledOffAt) || !at.After(erasedAt[what.subject]) {
			continue
		}
		encoded, list, _ := strings.Cut(what.detail, "_")
		version, _ := hex.DecodeString(encoded) // The record's seal has been checked.
		// The IDs lead to nothing, since the backup has neither the run nor the attempt, and may lack the subscriber.
		none := store.NewID()
		lost = append(lost, consent.Invitation{
			InvitationKey: consent.InvitationKey{Fingerprint: what.subject, List: list, PolicyVersion: string(version)},
			Audience:      consent.Audience(audience), SubscriberID: none, RunID: none, AttemptID: none,
			InvitedAt: at, ExpiresAt: at.Add(consent.InvitationLifetime), Delivery: attempt.Unknown,
		})
	}
	return lost
}

// keepInvitations stores the invitations since the backup with an unknown outcome, so that nobody gets a second.
func (s *Restorer) keepInvitations(ctx context.Context, records *Records, erasures []privacy.Receipt) (kept int, err error) {
	restore, err := s.Status(ctx)
	if err != nil {
		return 0, err
	}
	lost := records.invitationsAfter(restore.LastChange, erasures)
	if len(lost) == 0 {
		return 0, nil
	}
	oldest, err := s.Eraser.OldestRecords(ctx, []privacy.Receipt{{Addresses: fingerprintsOf(lost)}})
	if err != nil {
		return 0, err
	}
	for some := range slices.Chunk(lost, maintenance.BatchSize) {
		added, err := s.addInvitations(ctx, some, oldest)
		if err != nil {
			return kept, err
		}
		kept += added
	}
	return kept, nil
}

// addInvitations leaves alone those that are stored already, with what is known of their mail.
func (s *Restorer) addInvitations(
	ctx context.Context, lost []consent.Invitation, people map[string]store.Identity,
) (added int, _ error) {
	stored, err := s.Invitations.Store.InvitationsOf(ctx, fingerprintsOf(lost))
	if err != nil {
		return 0, err
	}
	var missing []consent.Invitation
	scope := txn.Erasures(fingerprintsOf(lost)...)
	for _, invitation := range lost {
		isStored := slices.ContainsFunc(stored, func(other *consent.Invitation) bool {
			isUpToDate := other.IsSpent() || !other.InvitedAt.Before(invitation.InvitedAt)
			return other.InvitationKey == invitation.InvitationKey && isUpToDate
		})
		if isStored {
			continue
		}
		// One address can have a record for each audience, and a key may be written only once.
		missing, stored = append(missing, invitation), append(stored, &invitation)
		if key := people[invitation.Fingerprint].AddressKey; key != "" {
			scope.Add(txn.Subscriber(address.FromKey(key)))
		}
	}
	return len(missing), s.Commits.Do(ctx, scope.Alone(), func(tx *txn.Tx) {
		tx.SetCause(txn.Recovery)
		for _, invitation := range missing {
			if key := people[invitation.Fingerprint].AddressKey; key != "" && tx.Subscriber(key) != nil {
				invitation.SubscriberID = tx.Subscriber(key).ID
				tx.Subscriber(key).NoteLostInvitation(invitation.List)
			}
			tx.Invitations().Added = append(tx.Invitations().Added, invitation)
		}
	})
}

func fingerprintsOf(invitations []consent.Invitation) (fingerprints []string) {
	for _, invitation := range invitations {
		fingerprints = append(fingerprints, invitation.Fingerprint)
	}
	return fingerprints
}
