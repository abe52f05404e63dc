package privacy

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/maintenance"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// Receipt says what an erasure did. It names the person only by fingerprints,
// so it is safe to keep, and to apply again to a database that was restored.
type Receipt struct {
	ID        uuid.UUID  `json:"id"`
	ErasedAt  time.Time  `json:"erased_at"`
	Keep      store.Keep `json:"keep"`
	Addresses []string   `json:"address_fingerprints" nullable:"false"`
	User      string     `json:"user_fingerprint,omitempty"`

	Found       bool `json:"found" required:"false" doc:"False if nothing was on record, so that nobody was erased. Check the spelling or the ID."`
	Subscribers int  `json:"subscribers_erased" required:"false"`
	Attempts    int  `json:"attempts_erased" required:"false"`
	Verified    int  `json:"verified_addresses_erased" required:"false" doc:"The links between a user and an address that they verified."`
}

func (r *Receipt) add(e *erasure) {
	r.Addresses, r.Attempts = append(r.Addresses, e.fingerprint), r.Attempts+len(e.attempts)
	if e.subscriber != nil {
		r.Subscribers++
	}
	r.Verified += len(e.users)
	dropsProof := e.keep != store.KeepProof && slices.ContainsFunc(e.earlier, hasProof)
	r.Found = r.Found || r.Subscribers+r.Attempts+r.Verified > 0 || dropsProof || e.dropsFingerprint || e.wasInvited
}

// Reapply erases again whatever a restore has brought back of the receipts'
// people, and returns the receipts with what that was. Somebody whose records
// all date from after their erasure has come back by themselves, and stays.
func (s *Eraser) Reapply(ctx context.Context, receipts []Receipt) ([]Receipt, error) {
	if err := s.CheckReceipts(receipts); err != nil {
		return nil, err
	}
	oldest, err := s.OldestRecords(ctx, receipts)
	if err != nil {
		return nil, err
	}
	for i, receipt := range receipts {
		again := &Receipt{ID: receipt.ID, ErasedAt: receipt.ErasedAt, Keep: receipt.Keep}
		for some := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(receipt.Addresses))), maintenance.BatchSize) {
			if err := s.reapplyToAddresses(ctx, some, oldest, again); err != nil {
				return nil, err
			}
		}
		if found := oldest[receipt.User]; found.UserID != "" && found.CreatedAt.Before(receipt.ErasedAt) {
			if err := s.eraseUser(ctx, found.UserID, again); err != nil {
				return nil, err
			}
		}
		again.Addresses, again.User = receipt.Addresses, receipt.User
		receipts[i] = *again
	}
	return receipts, nil
}

// CheckReceipts refuses them all if one is damaged, and says which.
func (s *Eraser) CheckReceipts(receipts []Receipt) error {
	for i, receipt := range receipts {
		if !s.isWellFormed(&receipt) {
			return input.Invalid("receipt",
				fmt.Sprintf("Receipt %d is damaged, or is not that of an erasure. Nothing was erased.", i+1))
		}
	}
	return nil
}

// isWellFormed looks at the fingerprints too: they get stored, and a damaged one would silently match nobody.
func (s *Eraser) isWellFormed(receipt *Receipt) bool {
	fingerprints, length := slices.Clone(receipt.Addresses), len(s.Keys.Fingerprint(""))
	if receipt.User != "" {
		fingerprints = append(fingerprints, receipt.User)
	}
	isDamaged := func(text string) bool { return len(text) != length || strings.Trim(text, "0123456789abcdef") != "" }
	return !receipt.ErasedAt.IsZero() && checkKeep(receipt.Keep) == nil && len(fingerprints) > 0 &&
		!slices.ContainsFunc(fingerprints, isDamaged)
}

// OldestRecords finds each fingerprint's oldest record. A fingerprint cannot be looked up, so it reads them all, once.
func (s *Eraser) OldestRecords(ctx context.Context, receipts []Receipt) (map[string]store.Identity, error) {
	oldest, anyUser := map[string]store.Identity{}, false
	for _, receipt := range receipts {
		for _, fingerprint := range append([]string{receipt.User}, receipt.Addresses...) {
			oldest[fingerprint] = store.Identity{}
		}
		anyUser = anyUser || receipt.User != ""
	}
	consider := func(fingerprint string, record store.Identity) {
		if known, wanted := oldest[fingerprint]; wanted &&
			(known.CreatedAt.IsZero() || record.CreatedAt.Before(known.CreatedAt)) {
			oldest[fingerprint] = record
		}
	}
	now := s.Commits.Now()
	return oldest, s.Store.EachIdentity(ctx, func(record store.Identity) {
		// A record that a fast clock dated may be of any age, so it must not pass for a return after the erasure.
		if consent.IsFuture(record.CreatedAt, now) {
			record.CreatedAt = time.Unix(0, 0)
		}
		consider(s.Keys.Fingerprint(record.AddressKey), record)
		if anyUser && record.UserID != "" {
			consider(s.Keys.UserFingerprint(record.UserID), record)
		}
	})
}

// reapplyToAddresses erases those of the fingerprints' addresses that have a record from before the erasure.
func (s *Eraser) reapplyToAddresses(
	ctx context.Context, fingerprints []string, oldest map[string]store.Identity, again *Receipt,
) error {
	var restored []address.Address
	var absent []string
	for _, fingerprint := range fingerprints {
		found := oldest[fingerprint]
		if found.AddressKey == "" || !found.CreatedAt.Before(again.ErasedAt) {
			absent = append(absent, fingerprint)
			continue
		}
		of := address.FromKey(found.AddressKey)
		if again.Keep == store.KeepNothing { // only that lets an import bring the person back
			if imported, err := s.importedSince(ctx, of, again.ErasedAt); err != nil {
				return err
			} else if imported {
				continue
			}
		}
		restored = append(restored, of)
	}
	if err := s.eraseAddresses(ctx, restored, again); err != nil || len(absent) == 0 {
		return err
	}
	return s.restoreFingerprints(ctx, absent, again)
}

// restoreFingerprints leaves what the erasure left, and no more. The backup may be from before
// the person ever came, and so lack the fingerprint, or it may hold what an earlier erasure kept.
func (s *Eraser) restoreFingerprints(ctx context.Context, fingerprints []string, again *Receipt) error {
	earlier, err := s.Store.ErasuresOf(ctx, fingerprints)
	if err != nil {
		return err
	}
	var superseded []*store.Erasure
	fingerprinted := map[string]bool{}
	for _, erasure := range earlier {
		keepsTooMuch := again.Keep == store.KeepNothing || again.Keep == store.KeepFingerprint && hasProof(erasure)
		if keepsTooMuch && erasure.ErasedAt.Before(again.ErasedAt) {
			superseded = append(superseded, erasure)
		} else if !erasure.ErasedAt.Equal(store.NeverErased) {
			fingerprinted[erasure.Fingerprint] = true
		}
	}
	again.Found = again.Found || slices.ContainsFunc(superseded, hasProof)
	return s.Commits.Do(ctx, txn.Suppressions(fingerprints...).Alone(), func(tx *txn.Tx) {
		for _, erasure := range superseded {
			supersede(tx, erasure, again.Keep)
		}
		for _, fingerprint := range fingerprints {
			switch kept := tx.KeptSuppression(fingerprint); {
			case again.Keep != store.KeepNothing && !fingerprinted[fingerprint]:
				tx.AddErasure(store.Erasure{ID: store.NewID(), Fingerprint: fingerprint, ErasedAt: again.ErasedAt})
			case again.Keep == store.KeepNothing && kept != nil && kept.SuppressedAt.Before(again.ErasedAt):
				tx.DropKeptSuppression(fingerprint)
			}
		}
	})
}

// importedSince finds a subscriber who is younger than they look: an import gives them its file's date.
func (s *Eraser) importedSince(ctx context.Context, of address.Address, since time.Time) (bool, error) {
	subscriber, err := s.Store.SubscriberByAddress(ctx, of)
	if err != nil {
		return false, store.UnlessNotFound(err)
	}
	first, err := s.Store.Ledger(ctx, subscriber.ID, 0, 1)
	if err != nil || len(first) == 0 {
		return false, err
	}
	isImport := first[0].Action == consent.Imported || first[0].Source == consent.SourceImport
	return isImport && consent.IsKnownAfter(first[0].OccurredAt, since, s.Commits.Now()), nil
}
