package restore

import (
	"context"

	"github.com/assent-mail/assent/internal/maintenance"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// ResetSyncs lets the providers know that every subscriber is from a backup. It calls progress after each page.
func (s *Restorer) ResetSyncs(ctx context.Context, progress func(subscribers int)) error {
	for page := (store.Page{Limit: maintenance.BatchSize}); len(s.Lists.Current().Synced) > 0; {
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
				s.Providers.Restored(tx, subscriber)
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
