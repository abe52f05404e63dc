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
	attempts, err := s.attemptsOfJobs(ctx, jobs)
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
