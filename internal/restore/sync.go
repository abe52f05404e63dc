package restore

import (
	"context"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/maintenance"
	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// ResetSyncs applies contact.Targets.Restored to every subscriber. progress hears of each page.
func (s *Restorer) ResetSyncs(ctx context.Context, progress func(subscribers int)) error {
	targets := s.Contacts.Targets
	for page := (store.Page{Limit: maintenance.BatchSize}); len(targets) > 0; {
		listed, err := s.Store.Subscribers(ctx, store.SubscriberFilter{}, page)
		if err != nil || len(listed) == 0 {
			return err
		}
		var scope txn.Scope
		for _, subscriber := range listed {
			scope.Add(txn.Consent(subscriber.Address))
		}
		err = s.Commits.Do(ctx, scope.Alone(), func(tx *txn.Tx) {
			for _, subscriber := range tx.Subscribers() {
				s.Contacts.Restored(tx, subscriber)
			}
		})
		if err != nil {
			return err
		}
		progress(len(listed))
		page.After = listed[len(listed)-1].ID
	}
	return nil
}

// SyncJobs are the IDs of all jobs in a state that write to contacts at Resend, but for imported opt-ins, which can take days.
func (s *Restorer) SyncJobs(ctx context.Context, state store.JobState) (ids []uuid.UUID, err error) {
	for _, kind := range []store.JobKind{store.EraseContactJob, store.OptOutJob, store.OptInJob, store.ImportedOptOutJob} {
		for page := (store.Page{Limit: privacy.AuditPage}); ; {
			jobs, err := s.Store.Jobs(ctx, store.JobFilter{State: state, Kind: kind}, page)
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
