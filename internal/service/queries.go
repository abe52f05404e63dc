package service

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
	"github.com/assent-mail/assent/internal/store"
)

// Page is a part of a list, oldest first.
type Page = store.Page

// Verification reads one attempt of that flow.
func (s *Service) Verification(ctx context.Context, id uuid.UUID) (*attempt.Attempt, error) {
	a, err := s.attemptByID(ctx, attempt.Verification, id)
	if err != nil {
		return nil, err
	}
	return s.present(a), nil
}

// VerificationsOfUser reads a user's attempts.
func (s *Service) VerificationsOfUser(ctx context.Context, userID string, page Page) ([]*attempt.Attempt, error) {
	if err := checkUserID(userID); err != nil {
		return nil, err
	}
	if isConfined(ctx) && !isTestUser(userID) {
		return nil, ErrOutsideTestRun
	}
	found, err := s.store.AttemptsOfUser(ctx, userID, page)
	for _, a := range found {
		s.present(a)
	}
	return found, err
}

// present adds to an attempt what is true but not stored: that its time has run
// out, or that its mail waits behind a paused provider.
func (s *Service) present(a *attempt.Attempt) *attempt.Attempt {
	a.Age(s.store.Now())
	if pause := s.MailerStatus().Pause; pause != "" && a.Mail.Delivery == attempt.Queued && a.Address.TestRun() == "" {
		a.Mail.Delivery, a.Mail.Problem = attempt.Paused, pause
	}
	return a
}

// SubscriberByEmail finds the subscriber for any spelling of an address.
func (s *Service) SubscriberByEmail(ctx context.Context, email string) (*consent.Subscriber, error) {
	a, err := parseReachable(ctx, email)
	if err != nil {
		return nil, err
	}
	return s.store.SubscriberByAddress(ctx, a)
}

// Subscriber reads one subscriber.
func (s *Service) Subscriber(ctx context.Context, id uuid.UUID) (*consent.Subscriber, error) {
	if isConfined(ctx) && !isTestID(id) {
		return nil, ErrNotFound
	}
	return s.store.SubscriberByID(ctx, id)
}

// Subscribers lists everybody, also during a restore.
func (s *Service) Subscribers(ctx context.Context, page Page) ([]*consent.Subscriber, error) {
	return s.store.Subscribers(ctx, store.SubscriberFilter{}, page)
}

// Recipients lists subscribers for somebody who may mail them. An empty list or status is any.
// A page of large subscribers ends early, so only more tells whether others follow.
func (s *Service) Recipients(ctx context.Context, list string, status consent.Status, page Page) (_ []*consent.Subscriber, more bool, _ error) {
	if err := s.Mailable(ctx); err != nil {
		return nil, false, err
	}
	if list != "" {
		if err := s.checkList(list); err != nil {
			return nil, false, err
		}
	}
	entries := func(subscriber *consent.Subscriber) int { return len(subscriber.Subscriptions) }
	return fillPage(page.Limit, s.recordsPerRead(), entries, func(n int) ([]*consent.Subscriber, error) {
		found, err := s.store.Subscribers(ctx, store.SubscriberFilter{List: list, Status: status}, Page{After: page.After, Limit: n})
		if len(found) > 0 {
			page.After = found[len(found)-1].ID
		}
		return found, err
	})
}

// Eligibility says, for each address in turn, whether the list's newsletter may go to it.
func (s *Service) Eligibility(ctx context.Context, list string, emails []string) ([]consent.Eligibility, error) {
	if err := cmp.Or(s.checkList(list), s.Mailable(ctx)); err != nil {
		return nil, err
	}
	keys := make([]string, len(emails))
	for i, email := range emails {
		a, _ := address.Parse(email) // a malformed one has no key
		keys[i] = a.Key
	}
	verdicts := make([]consent.Eligibility, 0, len(emails))
	for group := range slices.Chunk(keys, s.recordsPerRead()) {
		ofGroup, err := s.eligibilityOfKeys(ctx, list, group)
		if err != nil {
			return nil, err
		}
		verdicts = append(verdicts, ofGroup...)
	}
	return verdicts, nil
}

func (s *Service) eligibilityOfKeys(ctx context.Context, list string, keys []string) ([]consent.Eligibility, error) {
	known, err := s.store.SubscribersByKey(ctx, keys)
	if err != nil {
		return nil, err
	}
	suppressed, err := s.suppressedAmongUnknown(ctx, keys, known)
	verdicts := make([]consent.Eligibility, len(keys))
	for i, key := range keys {
		if verdicts[i] = known[key].EligibilityFor(list); key == "" {
			verdicts[i] = consent.NotAnAddress
		} else if known[key] != nil && isTestID(known[key].ID) {
			verdicts[i] = consent.NotSubscribed
		} else if suppressed[key] {
			verdicts[i] = consent.AddressSuppressed
		}
	}
	return verdicts, err
}

// Ledger reads a subscriber's consent events.
func (s *Service) Ledger(ctx context.Context, subscriberID uuid.UUID, afterPosition, limit int) ([]*consent.Event, error) {
	if _, err := s.Subscriber(ctx, subscriberID); err != nil {
		return nil, err
	}
	return s.store.Ledger(ctx, subscriberID, afterPosition, limit)
}

// SignupRecord is one signup, resend or renewal, and what came of it.
type SignupRecord struct {
	ID uuid.UUID
	At time.Time
	// Either Attempt or Skip is set.
	Attempt *attempt.Attempt
	Skip    consent.Skip
}

// Signups tells the operator what the public answers do not: which requests for
// a subscriber's address were mailed, and why the others were not.
func (s *Service) Signups(ctx context.Context, subscriberID uuid.UUID, page Page) (records []SignupRecord, err error) {
	subscriber, err := s.Subscriber(ctx, subscriberID)
	if err != nil {
		return nil, err
	}
	mailed, err := s.store.SignupsOfAddress(ctx, subscriber.Address, page)
	if err != nil {
		return nil, err
	}
	skipped, err := s.store.Events(ctx, subscriberID, store.SignupSkipped, page)
	if err != nil {
		return nil, err
	}
	for _, a := range mailed {
		records = append(records, SignupRecord{ID: a.ID, At: a.CreatedAt, Attempt: s.present(a)})
	}
	for _, event := range skipped {
		records = append(records, SignupRecord{ID: event.ID, At: event.OccurredAt, Skip: consent.Skip(event.Detail)})
	}
	slices.SortFunc(records, func(a, b SignupRecord) int { return bytes.Compare(a.ID[:], b.ID[:]) })
	return records[:min(len(records), page.Limit)], nil
}
