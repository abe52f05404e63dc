package privacy

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/report"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/txn"
)

// Reports assembles access reports. Each holds what Eraser.Erase would remove, given the same address and user.
type Reports struct {
	Store        Store
	Keys         *secret.Keys
	Commits      *txn.Runner
	Attempts     *optin.Attempts
	RestoreGuard *store.RestoreGuard
	Providers    sync.Providers
}

// Both are store.ErrNotFound too.
var (
	ErrNothingStored   error = notFoundError("Nothing is stored about that person. Check the address or the user ID.")
	ErrOnlyFingerprint error = notFoundError(
		"That address was erased. Only a fingerprint of it is kept, so that no import brings it back.")
)

type notFoundError string

func (e notFoundError) Error() string { return string(e) }
func (e notFoundError) Unwrap() error { return store.ErrNotFound }

// Of returns everything that is stored about an address, a user, or both.
func (s *Reports) Of(ctx context.Context, email, userID string) (*report.AccessReport, error) {
	addresses, err := parsePerson(email, userID)
	if err != nil {
		return nil, err
	}
	// A database that has just been restored may hold people who were erased since.
	if err := s.RestoreGuard.Check(ctx); err != nil {
		return nil, err
	}
	var verified, claimed []address.Address
	if userID != "" {
		if verified, claimed, err = addressesOfUser(ctx, s.Store, userID); err != nil {
			return nil, err
		}
	}
	isAskedFor := func(a address.Address) bool { return email != "" && a.Key == addresses[0].Key }
	claimed = slices.DeleteFunc(claimed, isAskedFor)
	addresses = append(addresses, slices.DeleteFunc(verified, isAskedFor)...)

	whole, nothing := &report.AccessReport{GeneratedAt: s.Commits.Now(), UserID: userID}, ErrNothingStored
	for i, of := range slices.Concat(addresses, claimed) {
		part := report.ReportAddress{Email: of.Typed, OnlyClaimed: i >= len(addresses)}
		if part.OnlyClaimed {
			err = s.addClaims(ctx, &part, of, userID)
		} else {
			err = s.addAddress(ctx, &part, of)
		}
		switch {
		case err != nil:
			return nil, err
		case hasRecords(&part):
			whole.Addresses = append(whole.Addresses, part)
		case len(part.Erasures) > 0:
			nothing = ErrOnlyFingerprint
		}
	}
	if err := s.addRequests(ctx, whole, addresses); err != nil {
		return nil, err
	}
	if len(whole.Addresses) == 0 {
		return nil, nothing
	}
	if first := whole.Addresses[0].Subscriber; first != nil {
		audit.About(ctx, first.ID)
	}
	return whole, nil
}

// hasRecords does not count a bare fingerprint, which says nothing about anybody who does not know the address.
func hasRecords(r *report.ReportAddress) bool {
	return r.Subscriber != nil || r.KeptSuppression != nil ||
		len(r.Signups)+len(r.Verifications)+len(r.VerifiedUsers)+len(r.Invitations)+len(r.CapturedMail) > 0 ||
		slices.ContainsFunc(r.Erasures, func(e report.ReportErasure) bool { return e.Proof != nil })
}

func (s *Reports) addAddress(ctx context.Context, r *report.ReportAddress, of address.Address) error {
	attempts, err := s.Store.AttemptsOfAddress(ctx, of)
	if err != nil {
		return err
	}
	for _, a := range attempts {
		r.AddAttempt(s.Attempts.Refresh(a))
	}
	users, err := s.Store.UsersOfAddresses(ctx, []string{of.Key})
	if err != nil {
		return err
	}
	for _, user := range users {
		r.VerifiedUsers = append(r.VerifiedUsers, report.ReportUser{
			UserID: user.UserID, Email: user.Address.Typed, CreatedAt: user.CreatedAt,
			VerifiedAt: user.VerifiedAt, VerifiedBy: string(user.Method),
		})
	}
	if err := s.addByFingerprint(ctx, r, s.Keys.Fingerprint(of.Key)); err != nil {
		return err
	}
	subscriber, err := s.Store.SubscriberByAddress(ctx, of)
	if err != nil {
		return store.UnlessNotFound(err)
	}
	return s.addSubscriber(ctx, r, subscriber)
}

// addClaims adds what eraseClaims would delete. Anybody can claim an address, so its owner's records stay out.
func (s *Reports) addClaims(ctx context.Context, r *report.ReportAddress, of address.Address, userID string) error {
	attempts, err := s.Store.AttemptsOfAddress(ctx, of)
	if err != nil {
		return err
	}
	for _, a := range attempts {
		if a.UserID == userID {
			r.AddAttempt(s.Attempts.Refresh(a))
		}
	}
	if slices.ContainsFunc(attempts, func(a *attempt.Attempt) bool { return a.UserID != userID }) {
		return nil
	}
	subscriber, err := s.Store.SubscriberByAddress(ctx, of)
	if err != nil || subscriber.LedgerLength > 0 {
		return store.UnlessNotFound(err)
	}
	return s.addSubscriber(ctx, r, subscriber)
}

func (s *Reports) addSubscriber(ctx context.Context, r *report.ReportAddress, subscriber *consent.Subscriber) error {
	r.AddSubscriber(subscriber)
	ledger, ledgerErr := s.Store.Ledger(ctx, subscriber.ID, 0, subscriber.LedgerLength)
	records, recordsErr := s.Store.SubscriberRecords(ctx, subscriber.ID)
	lines, linesErr := s.Store.AuditLines(ctx, audit.Filter{SubscriberID: subscriber.ID}, store.Page{Limit: math.MaxInt32})
	syncs, syncsErr := s.Providers.Statuses(ctx, subscriber)
	if err := errors.Join(ledgerErr, recordsErr, linesErr, syncsErr); err != nil {
		return err
	}
	for _, status := range syncs {
		if status.Job != nil && status.Job.ID != subscriber.ID { // The records have the job with the subscriber's ID.
			records.Jobs = append(records.Jobs, status.Job)
		}
	}
	for _, event := range ledger {
		r.ConsentEvents = append(r.ConsentEvents, provenEvent(event, nil))
	}
	for _, event := range records.Events {
		r.Events = append(r.Events, report.ReportEvent{
			Type: string(event.Type), Reason: event.Detail, OccurredAt: event.OccurredAt,
		})
	}
	for _, state := range records.SyncStates {
		r.Providers = append(r.Providers, report.ReportProvider{Provider: state.Provider, Record: state.Value})
	}
	for _, job := range records.Jobs {
		r.Jobs = append(r.Jobs, report.ReportJob{
			Kind: string(job.Kind), CreatedAt: job.CreatedAt, Status: string(job.State), Problem: job.Problem,
		})
	}
	for _, line := range lines {
		r.OperatorActions = append(r.OperatorActions, report.ReportAction{
			Detail: line.Detail, OccurredAt: line.OccurredAt, KeyName: line.KeyName,
		})
	}
	return nil
}

// addByFingerprint adds the records that do not hold the address itself.
func (s *Reports) addByFingerprint(ctx context.Context, r *report.ReportAddress, fingerprint string) error {
	captured, capturedErr := s.Store.CapturedIDs(ctx, fingerprint)
	erasures, erasuresErr := s.Store.ErasuresOf(ctx, []string{fingerprint})
	suppressions, suppressionsErr := s.Store.KeptSuppressions(ctx, []string{fingerprint})
	invitations, invitationsErr := s.Store.InvitationsOf(ctx, []string{fingerprint})
	if err := errors.Join(capturedErr, erasuresErr, suppressionsErr, invitationsErr); err != nil {
		return err
	}
	slices.SortFunc(invitations, func(a, b *consent.Invitation) int { return a.InvitedAt.Compare(b.InvitedAt) })
	for _, each := range invitations {
		r.Invitations = append(r.Invitations, report.ReportInvitation{
			List: each.List, PolicyVersion: each.PolicyVersion, Audience: string(each.Audience), CreatedAt: each.InvitedAt,
			ExpiresAt: each.ExpiresAt, Delivery: string(each.Delivery), Suppressed: string(each.Problem),
		})
	}
	for _, id := range captured {
		r.CapturedMail = append(r.CapturedMail, report.ReportMail{MessageID: id})
	}
	for _, erasure := range erasures {
		if erasure.ErasedAt.Equal(store.NeverErased) {
			r.KeptOut = true
			continue
		}
		shown := report.ReportErasure{ErasedAt: erasure.ErasedAt}
		if hasProof(erasure) {
			if err := s.Keys.OpenJSON(keptProofPurpose, erasure.Proof, &shown.Proof); err != nil {
				return fmt.Errorf("the proof that erasure %s kept cannot be opened: %w", erasure.ID, err)
			}
		}
		r.Erasures = append(r.Erasures, shown)
	}
	if kept := suppressions[fingerprint]; kept != nil {
		r.KeptSuppression = &report.ReportSuppression{
			Suppressed: string(kept.Cause), OccurredAt: kept.SuppressedAt, SuppressionLiftedAt: kept.LiftedAt,
		}
	}
	return nil
}
