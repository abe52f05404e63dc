package restore

import (
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/maintenance"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// Withdrawn is what a backup lacked.
type Withdrawn struct {
	OptOuts      int `json:"opt_outs"`
	Suppressions int `json:"suppressions"`
	Subscribers  int `json:"subscribers_erased"`
	Attempts     int `json:"attempts_erased"`
	Keys         int `json:"keys_revoked"`
	// KeptOut have left, and came only after the backup.
	KeptOut int `json:"kept_out_of_imports"`
	// Invitations have gone since the backup, and are not sent again.
	Invitations int `json:"invitations"`
	// Moved are the old subscribers of the changes of address since the backup. Their new addresses are not subscribed.
	Moved []uuid.UUID `json:"moved_subscribers,omitempty"`
}

// WithdrawAgain applies the opt-outs, suppressions, erasures and revocations that the restored database lacks.
func (s *Restorer) WithdrawAgain(
	ctx context.Context, records *Records, receipts []privacy.Receipt,
) (done Withdrawn, err error) {
	if err := s.Eraser.CheckReceipts(receipts); err != nil { // while they have their numbers
		return done, err
	}
	leavers := map[string][]record{}
	for what, at := range records.latest {
		switch what.kind {
		case erasureRecord:
			receipts = append(receipts, privacy.Receipt{
				ErasedAt: at, Keep: store.Keep(what.detail), Addresses: []string{what.subject},
			})
		case userErasureRecord:
			receipts = append(receipts, privacy.Receipt{ErasedAt: at, Keep: store.Keep(what.detail), User: what.subject})
		case optOutRecord, moveRecord, suppressionRecord:
			leavers[what.subject] = append(leavers[what.subject], record{what, at})
		}
	}
	if done.Keys, err = s.revokeAgain(ctx, records); err != nil {
		return done, err
	}
	if len(receipts) > 0 {
		slices.SortStableFunc(receipts, func(a, b privacy.Receipt) int { return a.ErasedAt.Compare(b.ErasedAt) })
		if receipts, err = s.Eraser.Reapply(ctx, receipts); err != nil {
			return done, err
		}
	}
	for _, receipt := range receipts {
		done.Subscribers, done.Attempts = done.Subscribers+receipt.Subscribers, done.Attempts+receipt.Attempts
		// An erasure ended the opt-outs before it. It kept a suppression, unless it was asked to leave nothing.
		wasErased := func(t record) bool {
			return t.at.Before(receipt.ErasedAt) && (t.kind != suppressionRecord || receipt.Keep == store.KeepNothing)
		}
		for _, fingerprint := range receipt.Addresses {
			leavers[fingerprint] = slices.DeleteFunc(leavers[fingerprint], wasErased)
			if len(leavers[fingerprint]) == 0 {
				delete(leavers, fingerprint)
			}
		}
	}
	if err := s.leaveAgain(ctx, leavers, &done); err != nil {
		return done, err
	}
	done.Invitations, err = s.keepInvitations(ctx, records, receipts)
	return done, err
}

func (s *Restorer) revokeAgain(ctx context.Context, records *Records) (revoked int, err error) {
	keys, err := s.Store.AllKeys(ctx)
	for _, key := range keys {
		if at, found := records.latest[recordKey{kind: revocationRecord, subject: key.ID.String()}]; found &&
			key.RevokedAt.IsZero() && err == nil {
			revoked, err = revoked+1, s.Store.RevokeKey(ctx, key.ID, at)
			s.RecoveryLog.WriteRevocation(key.ID, at)
		}
	}
	return revoked, err
}

func (s *Restorer) leaveAgain(ctx context.Context, leavers map[string][]record, done *Withdrawn) error {
	if len(leavers) == 0 {
		return nil
	}
	fingerprints := slices.Collect(maps.Keys(leavers))
	oldest, err := s.Eraser.OldestRecords(ctx, []privacy.Receipt{{Addresses: fingerprints}})
	if err != nil {
		return err
	}
	var keys, unknown []string
	for _, fingerprint := range fingerprints {
		if key := oldest[fingerprint].AddressKey; key != "" {
			keys = append(keys, key)
		} else {
			unknown = append(unknown, fingerprint)
		}
	}
	for some := range slices.Chunk(keys, maintenance.BatchSize) {
		if err := s.applyRecords(ctx, some, leavers, done); err != nil {
			return err
		}
	}
	for some := range slices.Chunk(unknown, maintenance.BatchSize) {
		if err := s.keepOut(ctx, some, leavers, done); err != nil {
			return err
		}
	}
	return nil
}

func (s *Restorer) applyRecords(ctx context.Context, keys []string, leavers map[string][]record, done *Withdrawn) error {
	known, err := s.Store.SubscribersByKey(ctx, keys)
	if err != nil {
		return err
	}
	ledgers, err := s.Records.LedgersOf(ctx, slices.Collect(maps.Values(known))...)
	if err != nil {
		return err
	}
	addresses := make([]address.Address, len(keys))
	for i, key := range keys {
		addresses[i] = address.FromKey(key)
	}
	scope, err := s.Subscribers.SuppressionScope(ctx, addresses...)
	if err != nil {
		return err
	}
	added, err := txn.Run(ctx, s.Commits, scope.Alone(), func(tx *txn.Tx) (added Withdrawn, _ error) {
		tx.SetCause(txn.Recovery)
		for _, key := range keys {
			subscriber := s.Subscribers.SubscriberWithKept(tx, address.FromKey(key))
			hasLostMove := s.replay(tx, subscriber, ledgers[subscriber.ID], leavers[s.Keys.Fingerprint(key)])
			if hasLostMove {
				added.Moved = append(added.Moved, subscriber.ID)
			}
		}
		added.OptOuts, added.Suppressions = tx.Appended()
		return added, nil
	})
	done.OptOuts, done.Suppressions = done.OptOuts+added.OptOuts, done.Suppressions+added.Suppressions
	done.Moved = append(done.Moved, added.Moved...)
	return err
}

// replay applies one subscriber's records, oldest first. It reports whether they left by a change of address
// that the backup lacks, also if an earlier run of this restore has applied that.
func (s *Restorer) replay(
	tx *txn.Tx, subscriber *consent.Subscriber, ledger []*consent.Event, records []record,
) (hasLostMove bool) {
	hasLostMove = len(ledger) > 0 && ledger[len(ledger)-1].Source == consent.SourceLostMove
	for _, t := range slices.SortedFunc(slices.Values(records), func(a, b record) int { return a.at.Compare(b.at) }) {
		switch t.kind {
		case suppressionRecord:
			s.Subscribers.Suppress(tx, subscriber, &optin.MailReport{
				To: subscriber.Address, At: t.at, Suppress: consent.Suppression(t.detail),
			})
		case optOutRecord:
			source := consent.SourceRestore
			if slices.Contains(records, record{recordKey{moveRecord, t.subject, t.detail}, t.at}) {
				source = consent.SourceLostMove
			}
			for _, list := range subscriber.ListsToWithdrawAgain(ledger, t.detail, t.at) {
				tx.OptOut(subscriber, list, source)
				hasLostMove = hasLostMove || source == consent.SourceLostMove
			}
		default:
		}
	}
	return hasLostMove
}

// keepOut stores the fingerprints of people whose addresses the backup does not have, and their
// suppressions. Imports look for those.
func (s *Restorer) keepOut(ctx context.Context, fingerprints []string, leavers map[string][]record, done *Withdrawn) error {
	scope := txn.Erasures(fingerprints...).Alone()
	added, err := txn.Run(ctx, s.Commits, scope, func(tx *txn.Tx) (added Withdrawn, _ error) {
		for _, fingerprint := range fingerprints {
			// A bounce keeps an address out by itself, and only until it is lifted.
			hasLeft := slices.ContainsFunc(leavers[fingerprint], func(t record) bool {
				return t.kind == optOutRecord || t.kind == suppressionRecord && t.detail == string(consent.Complaint)
			})
			if hasLeft && !tx.WasErased(fingerprint) {
				tx.AddErasure(store.Erasure{ID: store.NewID(), Fingerprint: fingerprint, ErasedAt: store.NeverErased})
				added.KeptOut++
			}
			standIn := &consent.Subscriber{}
			tx.KeptSuppression(fingerprint).CopyTo(standIn)
			for _, t := range leavers[fingerprint] {
				isNews := t.kind == suppressionRecord && standIn.Suppress(consent.Suppression(t.detail), t.at)
				if isNews {
					tx.KeepSuppression(fingerprint, standIn).SuppressedAt = t.at
					added.Suppressions++
				}
			}
		}
		return added, nil
	})
	done.KeptOut, done.Suppressions = done.KeptOut+added.KeptOut, done.Suppressions+added.Suppressions
	return err
}
