package admin

import (
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// Answered picks, by job ID, the confirmation mails that nobody waits for: their readers have confirmed or left since.
func (s *Outbox) Answered(ctx context.Context, jobs []*store.Job) (map[uuid.UUID]bool, error) {
	attempts, err := s.Attempts.OfJobs(ctx, jobs)
	if err != nil || len(attempts) == 0 {
		return nil, err
	}
	var keys []string
	for _, a := range attempts {
		keys = append(keys, a.Address.Key)
	}
	subscribers, err := s.Store.SubscribersByKey(ctx, keys)
	if err != nil {
		return nil, err
	}
	verified, err := s.Store.UsersOfAddresses(ctx, keys)
	if err != nil {
		return nil, err
	}
	answered := map[uuid.UUID]bool{}
	for _, job := range jobs {
		if a := attempts[job.SubjectID]; a != nil && store.IsMail(job) && IsAnswered(a, subscribers[a.Address.Key], verified) {
			answered[job.ID] = true
		}
	}
	return answered, nil
}

// IsAnswered reports whether all that an attempt asks has been settled, by it or in another way. The subscriber may be nil.
func IsAnswered(a *attempt.Attempt, subscriber *consent.Subscriber, verified []*store.UserAddress) bool {
	switch {
	case a.Status == attempt.Consumed:
		return true
	case a.Flow == attempt.Verification:
		return slices.ContainsFunc(verified, func(each *store.UserAddress) bool {
			return each.UserID == a.UserID && each.Address.Key == a.Address.Key && !each.VerifiedAt.Before(a.RequestedAt)
		})
	}
	return subscriber != nil && len(subscriber.Unanswered(a)) == 0
}
