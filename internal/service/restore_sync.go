package service

import (
	"context"
	"reflect"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
)

// DoubtSyncs applies contact.Targets.Restored to every subscriber. progress hears of each page.
func (s *Service) DoubtSyncs(ctx context.Context, progress func(subscribers int)) error {
	targets := s.settings.Targets
	for page := (Page{Limit: choreSize}); len(targets) > 0; {
		listed, err := s.store.Subscribers(ctx, store.SubscriberFilter{}, page)
		if err != nil || len(listed) == 0 {
			return err
		}
		var scope store.Scope
		for _, subscriber := range listed {
			was, trial := subscriber.Clone(), subscriber.Clone()
			if targets.Restored(trial, s.Now()); !reflect.DeepEqual(was, trial) {
				scope.Add(new(s.consentScope(subscriber.Address)))
			}
		}
		if len(scope.Subscribers) > 0 {
			if err := s.commits.runAlone(scope, func(st *state) {
				for _, subscriber := range st.Subscribers {
					targets.Restored(subscriber, st.Now)
					s.queueSync(st, subscriber)
				}
			}); err != nil {
				return err
			}
		}
		progress(len(listed))
		page.After = listed[len(listed)-1].ID
	}
	return nil
}

// SyncJobs are the IDs of all jobs in a state that write to contacts at Resend, but for imported opt-ins, which can take days.
func (s *Service) SyncJobs(ctx context.Context, state store.JobState) (ids []uuid.UUID, err error) {
	for _, kind := range []store.JobKind{EraseContactJob, OptOutJob, OptInJob, ImportedOptOutJob} {
		for page := (Page{Limit: auditPage}); ; {
			jobs, err := s.store.Jobs(ctx, JobFilter{State: state, Kind: kind}, page)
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
