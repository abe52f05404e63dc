package service

import (
	"context"
	"strings"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
)

// JobFilter picks the jobs in a state, and of a kind if one is given.
type JobFilter = store.JobFilter

// JobKinds are what a filter may name.
var JobKinds = []store.JobKind{
	MailJob, BatchJob, WelcomeJob, TestMailJob, WebhookJob,
	OptInJob, OptOutJob, ImportedJob, ImportedOptOutJob, UnclearJob, BulkJob, EraseContactJob, ReconcileJob,
}

// FamilyOf is the one of JobKinds that a kind comes under. Only webhooks have more: one for each endpoint.
func FamilyOf(kind store.JobKind) store.JobKind {
	if strings.HasPrefix(string(kind), string(WebhookJob)+"-") {
		return WebhookJob
	}
	return kind
}

// Jobs lists a page of the outbox.
func (s *Service) Jobs(ctx context.Context, filter JobFilter, page Page) ([]*store.Job, error) {
	if filter.Kind == WebhookJob {
		filter.Kind += "-"
	}
	return s.store.Jobs(ctx, filter, page)
}

// JobsByID fails if any is not in the outbox.
func (s *Service) JobsByID(ctx context.Context, ids []uuid.UUID) (jobs []*store.Job, err error) {
	jobs = make([]*store.Job, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		jobs[i], err = s.store.Job(ctx, ids[i])
	}
	return jobs, err
}

// attemptsOfJobs are those that mail jobs are for, by their own IDs, which are the jobs' SubjectIDs.
func (s *Service) attemptsOfJobs(ctx context.Context, jobs []*store.Job) (map[uuid.UUID]*attempt.Attempt, error) {
	var ids []uuid.UUID
	for _, job := range jobs {
		if isMail(job) {
			ids = append(ids, job.SubjectID)
		}
	}
	if len(ids) == 0 {
		return nil, nil
	}
	return s.attemptsByID(ctx, ids)
}

func isMail(job *store.Job) bool { return job.Kind == MailJob || job.Kind == TestMailJob }

// isMessage tells a mail or a webhook from what is owed to Resend.
func isMessage(job *store.Job) bool {
	return isMail(job) || job.Kind == BatchJob || job.Kind == WelcomeJob || FamilyOf(job.Kind) == WebhookJob
}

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
