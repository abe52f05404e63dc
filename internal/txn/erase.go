package txn

import (
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// Erase returns the list of what the transaction deletes, for the command to add to.
// Other commands would still see the deleted records, so this one must run alone.
func (tx *Tx) Erase() *store.Erase {
	require(tx.scope.alone, "Scope.Alone")
	return &tx.set.Erase
}

// SetKept tells the hooks what the erasure was asked to leave.
func (tx *Tx) SetKept(keep store.Keep) {
	require(tx.scope.alone, "Scope.Alone")
	tx.set.kept = keep
}

// DeleteAttempts deletes attempts with their jobs. The command must run alone.
func (tx *Tx) DeleteAttempts(ids ...uuid.UUID) {
	erase := tx.Erase()
	erase.Attempts = append(erase.Attempts, ids...)
	for _, id := range ids {
		delete(tx.set.Attempts, id)
	}
}

// DeleteCapturedMail deletes a mail from the local inbox, if it is there.
func (tx *Tx) DeleteCapturedMail(messageID uuid.UUID) {
	tx.set.Erase.Mails = append(tx.set.Erase.Mails, messageID)
}

// AddErasure stores what stays of an erased address.
func (tx *Tx) AddErasure(erasure store.Erasure) { tx.set.Erasures = append(tx.set.Erasures, erasure) }

// WasErased reports whether an erasure has left this fingerprint.
func (tx *Tx) WasErased(fingerprint string) bool {
	require(tx.fingerprints.has(fingerprint), "Erasures")
	return tx.set.Erased[fingerprint]
}

// KeptSuppression returns the suppression that stayed with an erased address's fingerprint, or nil.
func (tx *Tx) KeptSuppression(fingerprint string) *consent.KeptSuppression {
	require(tx.suppressions.has(fingerprint) || tx.fingerprints.has(fingerprint), "Suppressions")
	return tx.set.Suppressions[fingerprint]
}

// KeptSuppressions are all that the transaction has loaded. Nearly always there are none.
func (tx *Tx) KeptSuppressions() []*consent.KeptSuppression {
	return slices.Collect(maps.Values(tx.set.Suppressions))
}

// HasKeptSuppressions reports whether there are any, without the cost of listing them.
func (tx *Tx) HasKeptSuppressions() bool { return len(tx.set.Suppressions) > 0 }

// KeepSuppression stores a subscriber's suppression under a fingerprint, and returns nil if there is nothing to keep.
// The time of a lifting is kept too, so that a late report of an older bounce does not undo it.
func (tx *Tx) KeepSuppression(fingerprint string, subscriber *consent.Subscriber) *consent.KeptSuppression {
	if subscriber.Suppressed == "" && subscriber.SuppressionLiftedAt.IsZero() {
		return nil
	}
	kept := tx.KeptSuppression(fingerprint)
	if kept == nil {
		kept = &consent.KeptSuppression{Fingerprint: fingerprint}
		tx.set.Suppressions[fingerprint] = kept
	}
	merged := *subscriber
	kept.CopyTo(&merged)
	kept.CopyFrom(&merged, tx.Now)
	return kept
}

// AnnounceKeptSuppression tells the hooks of a bounce or complaint for an erased address, which has no events.
func (tx *Tx) AnnounceKeptSuppression(kept *consent.KeptSuppression) {
	tx.set.newlyKept = append(tx.set.newlyKept, *kept)
}

// AnnounceKeptOptOut tells the hooks of an opt-out by an address that is not stored, and so has no ledger.
func (tx *Tx) AnnounceKeptOptOut(fingerprint string) {
	tx.set.keptOptOuts = append(tx.set.keptOptOuts, fingerprint)
}

// DropKeptSuppression deletes the suppression under a fingerprint, if there is one.
func (tx *Tx) DropKeptSuppression(fingerprint string) {
	if tx.KeptSuppression(fingerprint) != nil {
		delete(tx.set.Suppressions, fingerprint)
		tx.set.Erase.Suppressions = append(tx.set.Erase.Suppressions, fingerprint)
	}
}
