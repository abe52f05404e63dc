package service

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/contact"
	"github.com/assent-mail/assent/internal/store"
)

// onlyLeft is the time of a fingerprint that keeps somebody out of imports
// without having been erased. No contact at Resend is older, so none is deleted for it.
var onlyLeft = time.Unix(0, 0).UTC()

// Withdrawn is what a backup lacked.
type Withdrawn struct {
	OptOuts      int `json:"opt_outs"`
	Suppressions int `json:"suppressions"`
	Subscribers  int `json:"subscribers_erased"`
	Attempts     int `json:"attempts_erased"`
	Keys         int `json:"keys_revoked"`
	// KeptOut have left, and came only after the backup.
	KeptOut int `json:"kept_out_of_imports"`
}

// WithdrawAgain applies what the traces and receipts tell of, where the database lacks it.
func (s *Service) WithdrawAgain(ctx context.Context, traces *Traces, receipts []Receipt) (done Withdrawn, err error) {
	if err := s.checkReceipts(receipts); err != nil { // while they have their numbers
		return done, err
	}
	leavers := map[string][]trace{}
	for what, at := range traces.latest {
		switch what.kind {
		case traceErasure:
			receipts = append(receipts, Receipt{ErasedAt: at, Keep: Keep(what.detail), Addresses: []string{what.subject}})
		case traceUserErasure:
			receipts = append(receipts, Receipt{ErasedAt: at, Keep: Keep(what.detail), User: what.subject})
		case traceOptOut, traceSuppression:
			leavers[what.subject] = append(leavers[what.subject], trace{what, at})
		}
	}
	if done.Keys, err = s.revokeAgain(ctx, traces); err != nil {
		return done, err
	}
	if len(receipts) > 0 {
		slices.SortStableFunc(receipts, func(a, b Receipt) int { return a.ErasedAt.Compare(b.ErasedAt) })
		if receipts, err = s.Reapply(ctx, receipts); err != nil {
			return done, err
		}
	}
	for _, receipt := range receipts {
		done.Subscribers, done.Attempts = done.Subscribers+receipt.Subscribers, done.Attempts+receipt.Attempts
		// An erasure ended the opt-outs before it. It kept a suppression, unless it was asked to leave nothing.
		wasErased := func(t trace) bool {
			return t.at.Before(receipt.ErasedAt) && (t.kind == traceOptOut || receipt.Keep == KeepNothing)
		}
		for _, fingerprint := range receipt.Addresses {
			leavers[fingerprint] = slices.DeleteFunc(leavers[fingerprint], wasErased)
			if len(leavers[fingerprint]) == 0 {
				delete(leavers, fingerprint)
			}
		}
	}
	err = s.leaveAgain(ctx, leavers, &done)
	return done, err
}

func (s *Service) revokeAgain(ctx context.Context, traces *Traces) (revoked int, err error) {
	keys, err := s.Keys(ctx)
	for _, key := range keys {
		if at, found := traces.latest[traced{kind: traceRevocation, subject: key.ID.String()}]; found && key.RevokedAt.IsZero() && err == nil {
			revoked, err = revoked+1, s.store.RevokeKey(ctx, key.ID, at)
		}
	}
	return revoked, err
}

func (s *Service) leaveAgain(ctx context.Context, leavers map[string][]trace, done *Withdrawn) error {
	if len(leavers) == 0 {
		return nil
	}
	fingerprints := slices.Collect(maps.Keys(leavers))
	records, err := s.oldestRecords(ctx, []Receipt{{Addresses: fingerprints}})
	if err != nil {
		return err
	}
	var keys, strangers []string
	for _, fingerprint := range fingerprints {
		if key := records[fingerprint].AddressKey; key != "" {
			keys = append(keys, key)
		} else {
			strangers = append(strangers, fingerprint)
		}
	}
	for some := range slices.Chunk(keys, choreSize) {
		if err := s.applyTraces(ctx, some, leavers, done); err != nil {
			return err
		}
	}
	for some := range slices.Chunk(strangers, choreSize) {
		if err := s.keepOut(ctx, some, leavers, done); err != nil {
			return err
		}
	}
	return nil
}

func (s *Service) applyTraces(ctx context.Context, keys []string, leavers map[string][]trace, done *Withdrawn) error {
	known, err := s.store.SubscribersByKey(ctx, keys)
	if err != nil {
		return err
	}
	ledgers, err := s.ledgersOf(ctx, slices.Collect(maps.Values(known))...)
	if err != nil {
		return err
	}
	addresses := make([]address.Address, len(keys))
	for i, key := range keys {
		addresses[i] = address.FromKey(key)
	}
	scope, err := s.suppressionScope(ctx, addresses...)
	if err != nil {
		return err
	}
	return s.commits.runAlone(scope, func(st *state) {
		st.origin = fromLog
		for _, key := range keys {
			subscriber := s.subscriberWithKept(st, address.FromKey(key))
			for _, t := range slices.SortedFunc(slices.Values(leavers[s.keys.Fingerprint(key)]), func(a, b trace) int { return a.at.Compare(b.at) }) {
				if t.kind == traceOptOut {
					contact.WithdrawAgain(subscriber, ledgers[subscriber.ID], t.detail, contact.SourceRestore, t.at, st.optOut(subscriber))
				} else {
					s.suppress(st, subscriber, &MailReport{To: subscriber.Address, At: t.at, Suppress: consent.Suppression(t.detail)})
				}
			}
			s.queueSync(st, subscriber)
		}
		done.OptOuts, done.Suppressions = done.OptOuts+len(st.Ledger), done.Suppressions+len(st.Events)
	})
}

// keepOut stores the fingerprints of people whose addresses the backup does not have, and their
// suppressions. Imports look for those.
func (s *Service) keepOut(ctx context.Context, fingerprints []string, leavers map[string][]trace, done *Withdrawn) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return s.commits.runAlone(store.Scope{Fingerprints: fingerprints}, func(st *state) {
		for _, fingerprint := range fingerprints {
			if !st.Erased[fingerprint] {
				st.Erasures = append(st.Erasures, store.Erasure{ID: newID(), Fingerprint: fingerprint, ErasedAt: onlyLeft})
			}
			standIn := &consent.Subscriber{}
			st.Suppressions[fingerprint].CopyTo(standIn)
			for _, t := range leavers[fingerprint] {
				isNews := t.kind == traceSuppression && standIn.Suppress(consent.Suppression(t.detail), t.at)
				if isNews {
					st.keepSuppression(fingerprint, standIn).SuppressedAt = t.at
					done.Suppressions++
				}
			}
		}
		done.KeptOut += len(st.Erasures)
	})
}
