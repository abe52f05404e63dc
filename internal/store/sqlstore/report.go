package sqlstore

import (
	"context"
	"errors"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
)

// SubscriberRecords implements store.Reporter.
func (s *Store) SubscriberRecords(ctx context.Context, id uuid.UUID) (*store.SubscriberRecords, error) {
	var found store.SubscriberRecords
	var eventsErr, statesErr, jobsErr error
	found.Events, eventsErr = events.all(ctx, s.driver.Read,
		sortedByID(`SELECT `+events.selected+` FROM events WHERE subscriber_id = $1`), id)
	found.SyncStates, statesErr = syncStates.all(ctx, s.driver.Read, selectSyncStates+`WHERE subscriber_id = $1`, id)
	found.Jobs, jobsErr = jobs.all(ctx, s.driver.Read, selectJobs+`WHERE id = $1
		UNION ALL `+selectJobs+`WHERE kind = 'welcome' AND subject_id = $1
		UNION ALL `+selectJobs+`WHERE kind = 'data-link' AND subject_id = $1`, id)
	return &found, errors.Join(eventsErr, statesErr, jobsErr)
}

// CapturedIDs implements store.Reporter.
func (s *Store) CapturedIDs(ctx context.Context, recipient string) (ids []uuid.UUID, err error) {
	err = s.driver.Read(ctx, Query{
		SQL: sortedByID(`SELECT id FROM inbox WHERE recipient = $1`), Args: []any{recipient},
		Row: func(scan Scan) error {
			var id uuid.UUID
			err := scan(&cell{&id})
			ids = append(ids, id)
			return err
		},
	})
	return ids, err
}
