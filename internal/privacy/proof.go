package privacy

import (
	"context"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/proof"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// Proofs assembles the evidence of a person's consent.
type Proofs struct {
	Store    Store
	Keys     *secret.Keys
	Commits  *txn.Runner
	Lists    *lists.Catalog
	Attempts *optin.Attempts
}

const (
	keptProofPurpose = "kept proof"
	// mostSuppressions is far more than an operator will ever lift for one address.
	mostSuppressions = 1000
)

// ByEmail returns the evidence for an address, from both flows, and what its erasures kept.
func (s *Proofs) ByEmail(ctx context.Context, email string) (*proof.Proof, error) {
	of, err := input.ParseEmail(email)
	if err != nil {
		return nil, err
	}
	subscriber, err := s.Store.SubscriberByAddress(ctx, of)
	if err := store.UnlessNotFound(err); err != nil {
		return nil, err
	}
	return s.proofOfAddress(ctx, of, subscriber)
}

func hasProof(e *store.Erasure) bool { return e.Proof != nil }

// ByID is ProofByEmail for a subscriber's ID.
func (s *Proofs) ByID(ctx context.Context, id uuid.UUID) (*proof.Proof, error) {
	subscriber, err := s.Store.SubscriberByID(ctx, id)
	if err := store.UnlessNotFound(err); err != nil {
		return nil, err
	}
	if subscriber == nil {
		return s.withKeptProofs(ctx, nil, "", id)
	}
	return s.proofOfAddress(ctx, subscriber.Address, subscriber)
}

func (s *Proofs) proofOfAddress(ctx context.Context, of address.Address, subscriber *consent.Subscriber) (*proof.Proof, error) {
	attempts, err := s.Store.AttemptsOfAddress(ctx, of)
	if err != nil {
		return nil, err
	}
	for _, a := range attempts {
		s.Attempts.Refresh(a)
	}
	users, err := s.Store.UsersOfAddresses(ctx, []string{of.Key})
	if err != nil {
		return nil, err
	}
	current, err := s.currentProof(ctx, subscriber, verificationsOf(attempts, users))
	if err != nil {
		return nil, err
	}
	found, err := s.withKeptProofs(ctx, current, s.Keys.Fingerprint(of.Key), uuid.Nil)
	if err == nil && found.Email == "" {
		found.Email = of.Typed
	}
	return found, err
}

// withKeptProofs returns the latest proof, with the earlier ones inside it. The current one may be nil.
func (s *Proofs) withKeptProofs(
	ctx context.Context, current *proof.Proof, fingerprint string, id uuid.UUID,
) (*proof.Proof, error) {
	erasures, err := s.Store.Erasures(ctx, fingerprint, id)
	if err != nil {
		return nil, err
	}
	var proofs []proof.Proof
	for _, erasure := range erasures {
		if erasure.Proof == nil {
			continue
		}
		kept := proof.Proof{}
		if err := s.Keys.OpenJSON(keptProofPurpose, erasure.Proof, &kept); err != nil {
			return nil, fmt.Errorf("the proof that erasure %s kept cannot be opened: %w", erasure.ID, err)
		}
		kept.ErasedAt = erasure.ErasedAt
		proofs = append(proofs, kept)
	}
	if current != nil {
		proofs = append(proofs, *current)
	}
	if len(proofs) == 0 {
		return nil, store.ErrNotFound
	}
	latest := proofs[len(proofs)-1]
	latest.GeneratedAt, latest.Earlier = s.Commits.Now(), proofs[:len(proofs)-1]
	return &latest, nil
}

// proofToKeep is sealed, and has neither the address nor a user's ID. It is nil if none is to be kept, or there is none.
func (s *Proofs) proofToKeep(ctx context.Context, e *erasure) ([]byte, error) {
	if e.keep != store.KeepProof {
		return nil, nil
	}
	verified := slices.DeleteFunc(verificationsOf(e.attempts, e.users), func(v proof.AddressVerification) bool {
		return v.VerifiedAt.IsZero()
	})
	for i := range verified {
		verified[i].UserID = ""
	}
	kept, err := s.currentProof(ctx, e.subscriber, verified)
	if err != nil || kept == nil {
		return nil, err
	}
	kept.Email = ""
	return s.Keys.SealJSON(keptProofPurpose, kept)
}

// currentProof is nil if there is neither a subscriber nor a verification.
func (s *Proofs) currentProof(
	ctx context.Context, subscriber *consent.Subscriber, verifications []proof.AddressVerification,
) (*proof.Proof, error) {
	p := &proof.Proof{
		GeneratedAt: s.Commits.Now(), Verifications: verifications,
		Subscriptions: []proof.SubscriptionState{}, Events: []proof.Event{}, Suppressions: []proof.Suppression{},
	}
	switch {
	case subscriber != nil:
		return p, s.addConsent(ctx, p, subscriber)
	case len(verifications) > 0:
		return p, nil
	}
	return nil, nil
}

func (s *Proofs) addConsent(ctx context.Context, p *proof.Proof, subscriber *consent.Subscriber) error {
	p.SubscriberID, p.Email = subscriber.ID.String(), subscriber.Address.Typed
	p.Unsubscribed, p.Suppressed = subscriber.Unsubscribed, string(subscriber.Suppressed)
	for _, held := range subscriber.Subscriptions {
		state := proof.SubscriptionState{List: held.List, Status: string(held.Status), Basis: held.Basis}
		if list := s.Lists.Get(held.List); list != nil {
			state.ListName = list.Wording.Name
		}
		p.Subscriptions = append(p.Subscriptions, state)
	}
	ledger, err := s.Store.Ledger(ctx, subscriber.ID, 0, subscriber.LedgerLength)
	if err != nil {
		return err
	}
	ids := make([]uuid.UUID, len(ledger))
	for i, event := range ledger {
		ids[i] = event.AttemptID
	}
	signups, err := s.Attempts.ByIDs(ctx, ids)
	if err != nil {
		return err
	}
	for _, event := range ledger {
		proven := provenEvent(event, signups[event.AttemptID])
		if held := subscriber.Subscription(event.List); event.Action == consent.Imported && held != nil {
			proven.Evidence = held.Evidence // a list is imported once at most
		}
		if list := s.Lists.Get(event.List); list != nil && signups[event.AttemptID] == nil &&
			!slices.ContainsFunc(p.Events, func(e proof.Event) bool { return e.List == event.List }) {
			proven.ListName = list.Wording.Name // the reader has been shown no name here
		}
		p.Events = append(p.Events, proven)
	}
	p.Suppressions, err = s.suppressions(ctx, subscriber.ID)
	return err
}

func provenEvent(event *consent.Event, signup *attempt.Attempt) proof.Event {
	proven := proof.Event{
		ID: event.ID.String(), Action: string(event.Action), List: event.List, Source: event.Source,
		OccurredAt:  event.OccurredAt,
		ConsentText: event.ConsentText, FormVersion: event.FormVersion, PolicyVersion: event.PolicyVersion,
		ClaimedAt: event.ClaimedAt,
	}
	if signup == nil {
		return proven
	}
	for _, wording := range signup.Lists {
		if wording.List == event.List {
			proven.ListName = wording.Name
		}
	}
	proven.RequestedAt, proven.RequestIP = signup.RequestedAt, signup.RequestIP
	proven.SentByPublisher = signup.Origin == attempt.FromOperator
	proven.MailedAt, proven.MessageID = signup.Mail.HandedOverAt, signup.Mail.MessageID.String()
	proven.ConfirmedAt, proven.ConfirmIP, proven.ConfirmedBy = signup.EndedAt, signup.Answer.IP, string(signup.Answer.Method)
	return proven
}

func (s *Proofs) suppressions(ctx context.Context, subscriberID uuid.UUID) ([]proof.Suppression, error) {
	found := []proof.Suppression{}
	for _, kind := range []store.EventType{store.SuppressionAdded, store.SuppressionLifted} {
		events, err := s.Store.Events(ctx, subscriberID, kind, store.Page{Limit: mostSuppressions})
		if err != nil {
			return nil, err
		}
		for _, event := range events {
			found = append(found, proof.Suppression{
				Lifted: kind == store.SuppressionLifted, Reason: event.Detail, OccurredAt: event.OccurredAt,
			})
		}
	}
	slices.SortStableFunc(found, func(a, b proof.Suppression) int { return a.OccurredAt.Compare(b.OccurredAt) })
	return found, nil
}
