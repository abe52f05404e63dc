package admin

import (
	"context"
	"log/slog"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/delivery"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/store"
)

// Outbox lists the jobs that wait, and retries, releases or discards them.
type Outbox struct {
	Store     Store
	Attempts  *optin.Attempts
	Allowance *optin.Allowance
	Delivery  *delivery.Jobs
	Log       *slog.Logger

	depth depth
}

// Jobs lists a page of the outbox.
func (s *Outbox) Jobs(ctx context.Context, filter store.JobFilter, page store.Page) ([]*store.Job, error) {
	if filter.Kind == store.WebhookJob {
		filter.Kind += "-"
	}
	return s.Store.Jobs(ctx, filter, page)
}

// JobsByID fails if any is not in the outbox.
func (s *Outbox) JobsByID(ctx context.Context, ids []uuid.UUID) (jobs []*store.Job, err error) {
	jobs = make([]*store.Job, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		jobs[i], err = s.Store.Job(ctx, ids[i])
	}
	return jobs, err
}

// AddressesOfJobs says whom jobs are about, by their SubjectIDs, which AddressByID takes.
func (s *Outbox) AddressesOfJobs(ctx context.Context, jobs []*store.Job) (map[uuid.UUID]address.Address, error) {
	if len(jobs) == 0 {
		return nil, nil
	}
	attempts, err := s.Attempts.OfJobs(ctx, jobs)
	if err != nil {
		return nil, err
	}
	addresses, subjects := map[uuid.UUID]address.Address{}, make([]uuid.UUID, len(jobs))
	for i, job := range jobs {
		subjects[i] = job.SubjectID
		if attempts[job.SubjectID] != nil {
			addresses[job.SubjectID] = attempts[job.SubjectID].Address
		}
	}
	subscribers, err := s.Store.SubscribersByID(ctx, subjects)
	for _, subscriber := range subscribers {
		addresses[subscriber.ID] = subscriber.Address
	}
	return addresses, err
}
