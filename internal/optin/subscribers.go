package optin

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/store"
)

// Subscribers reads subscribers, and records their opt-outs, bounces and complaints.
type Subscribers struct{ *shared }

// ByEmail finds the subscriber for any spelling of an address.
func (s *Subscribers) ByEmail(ctx context.Context, email string) (*consent.Subscriber, error) {
	a, err := parseReachable(ctx, email)
	if err != nil {
		return nil, err
	}
	return s.Store.SubscriberByAddress(ctx, a)
}

// ByID reads one subscriber.
func (s *Subscribers) ByID(ctx context.Context, id uuid.UUID) (*consent.Subscriber, error) {
	if !mayReachSubscriber(ctx, id) {
		return nil, store.ErrNotFound
	}
	return s.Store.SubscriberByID(ctx, id)
}

// Recipients lists subscribers for somebody who may mail them.
// A page of large subscribers ends early, so only more says whether others follow.
func (s *Subscribers) Recipients(
	ctx context.Context, filter store.SubscriberFilter, page store.Page,
) (_ []*consent.Subscriber, more bool, _ error) {
	if err := s.RestoreGuard.Check(ctx); err != nil {
		return nil, false, err
	}
	entries := func(subscriber *consent.Subscriber) int { return len(subscriber.Subscriptions) }
	return lists.FillPage(page.Limit, s.Lists.RecordsPerRead(), entries, func(n int) ([]*consent.Subscriber, error) {
		found, err := s.Store.Subscribers(ctx, filter, store.Page{After: page.After, Limit: n})
		if len(found) > 0 {
			page.After = found[len(found)-1].ID
		}
		return found, err
	})
}

// Eligibility says, for each address in turn, whether the list's newsletter may go to it.
func (s *Subscribers) Eligibility(ctx context.Context, list string, emails []string) ([]consent.Eligibility, error) {
	if err := cmp.Or(s.Lists.Check(list), s.RestoreGuard.Check(ctx)); err != nil {
		return nil, err
	}
	keys := make([]string, len(emails))
	for i, email := range emails {
		a, _ := address.Parse(email) // A malformed address has no key.
		keys[i] = a.Key
	}
	verdicts := make([]consent.Eligibility, 0, len(emails))
	for group := range slices.Chunk(keys, s.Lists.RecordsPerRead()) {
		ofGroup, err := s.eligibilityOfKeys(ctx, list, group)
		if err != nil {
			return nil, err
		}
		verdicts = append(verdicts, ofGroup...)
	}
	return verdicts, nil
}

func (s *Subscribers) eligibilityOfKeys(ctx context.Context, list string, keys []string) ([]consent.Eligibility, error) {
	known, err := s.Store.SubscribersByKey(ctx, keys)
	if err != nil {
		return nil, err
	}
	suppressed, err := s.suppressedAmongUnknown(ctx, keys, known)
	verdicts := make([]consent.Eligibility, len(keys))
	for i, key := range keys {
		switch {
		case key == "":
			verdicts[i] = consent.NotAnAddress
		case known[key] != nil && !mayGetNewsletters(known[key].ID):
			verdicts[i] = consent.NotSubscribed
		case suppressed[key]:
			verdicts[i] = consent.AddressSuppressed
		default:
			verdicts[i] = known[key].EligibilityFor(list)
		}
	}
	return verdicts, err
}

// Ledger reads a subscriber's consent events.
func (s *Subscribers) Ledger(ctx context.Context, id uuid.UUID, afterPosition, limit int) ([]*consent.Event, error) {
	if _, err := s.ByID(ctx, id); err != nil {
		return nil, err
	}
	return s.Store.Ledger(ctx, id, afterPosition, limit)
}

// SignupRecord is one signup, resend or renewal, and what came of it.
type SignupRecord struct {
	ID uuid.UUID
	At time.Time
	// Either Attempt or Skip is set.
	Attempt *attempt.Attempt
	Skip    consent.Skip
}

// SignupHistory tells the operator what the public answers do not: which requests for
// a subscriber's address were mailed, and why the others were not.
func (s *Subscribers) SignupHistory(ctx context.Context, id uuid.UUID, page store.Page) ([]SignupRecord, error) {
	subscriber, err := s.ByID(ctx, id)
	if err != nil {
		return nil, err
	}
	mailed, err := s.Store.SignupsOfAddress(ctx, subscriber.Address, page)
	if err != nil {
		return nil, err
	}
	skipped, err := s.Store.Events(ctx, id, store.SignupSkipped, page)
	if err != nil {
		return nil, err
	}
	var records []SignupRecord
	for _, a := range mailed {
		records = append(records, SignupRecord{ID: a.ID, At: a.CreatedAt, Attempt: s.attempts.Refresh(a)})
	}
	for _, event := range skipped {
		records = append(records, SignupRecord{ID: event.ID, At: event.OccurredAt, Skip: consent.Skip(event.Detail)})
	}
	slices.SortFunc(records, func(a, b SignupRecord) int { return bytes.Compare(a.ID[:], b.ID[:]) })
	return records[:min(len(records), page.Limit)], nil
}
