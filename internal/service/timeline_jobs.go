package service

import (
	"context"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/store"
)

// AddressesOfJobs says whom jobs are about, by their SubjectIDs, which AddressByID takes.
func (s *Service) AddressesOfJobs(ctx context.Context, jobs []*store.Job) (map[uuid.UUID]address.Address, error) {
	if len(jobs) == 0 {
		return nil, nil
	}
	attempts, err := s.AttemptsOfJobs(ctx, jobs)
	if err != nil {
		return nil, err
	}
	addresses, subjects := map[uuid.UUID]address.Address{}, make([]uuid.UUID, len(jobs))
	for i, job := range jobs {
		if subjects[i] = job.SubjectID; attempts[job.SubjectID] != nil {
			addresses[job.SubjectID] = attempts[job.SubjectID].Address
		}
	}
	subscribers, err := s.store.SubscribersByID(ctx, subjects)
	for _, subscriber := range subscribers {
		addresses[subscriber.ID] = subscriber.Address
	}
	return addresses, err
}

// CountJobs is JobCounts for a caller that can wait: it never lags, and reads the whole outbox.
func (s *Service) CountJobs(ctx context.Context) ([]store.JobCount, error) { return s.countJobs(ctx) }

// MayDiscard reports whether Discard applies to the job on its own.
func MayDiscard(job *store.Job) bool { return (&state{State: &store.State{}}).mayDiscard(job) }
