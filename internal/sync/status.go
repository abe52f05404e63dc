package sync

import (
	"context"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// Status is how far a subscriber's consent has reached one provider.
type Status struct {
	// Provider is its name, as people know it.
	Provider string
	// Job is nil unless a change has yet to reach the provider.
	Job *store.Job
	// WrittenLists are those on which the provider has the present status.
	WrittenLists []string
}

// Statuses returns one for each provider.
func (all Providers) Statuses(ctx context.Context, subscriber *consent.Subscriber) ([]Status, error) {
	statuses := make([]Status, len(all))
	for i, provider := range all {
		var err error
		if statuses[i], err = provider.Status(ctx, subscriber); err != nil {
			return nil, err
		}
	}
	return statuses, nil
}

// Syncer makes a provider's requests.
type Syncer interface {
	// Sync runs the subscribers' jobs until ctx ends.
	Sync(ctx context.Context)
	// ReadyJobs returns the jobs that Sync will run soon, which leaves out imported opt-ins.
	ReadyJobs(ctx context.Context) ([]uuid.UUID, error)
}

// JobLister is the part of the database that ReadyJobs uses.
type JobLister interface {
	Jobs(ctx context.Context, filter store.JobFilter, page store.Page) ([]*store.Job, error)
}

// ReadyJobs returns the IDs of a provider's prompt jobs that are not dead.
func ReadyJobs(ctx context.Context, db JobLister, kinds store.SyncKinds) (ids []uuid.UUID, err error) {
	for _, kind := range kinds.Prompt() {
		for page := (store.Page{Limit: txn.BulkSize}); ; {
			jobs, err := db.Jobs(ctx, store.JobFilter{State: store.Ready, Kind: kind}, page)
			if err != nil {
				return nil, err
			}
			if len(jobs) == 0 {
				break
			}
			for _, job := range jobs {
				ids, page.After = append(ids, job.ID), job.ID
			}
		}
	}
	return ids, nil
}
