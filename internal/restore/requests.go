package restore

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/maintenance"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// refuseRestoredRequests refuses the SQL requests for a verification that were waiting in the backup: their mail
// may have gone since, or their user may have been erased. Requests for an erasure are safe to repeat, and stay.
func (s *Restorer) refuseRestoredRequests(ctx context.Context, r *Progress) error {
	waiting, err := s.Store.WaitingRequests(ctx, nil, math.MaxInt32)
	if err != nil {
		return err
	}
	home, err := s.Store.Entry(ctx, store.HomeEntry)
	if err != nil {
		return err
	}
	// An application can make requests from "assent restore begin" on, long before any server has started.
	began := cmp.Or(store.RestoredHomeTime(home), r.BeganAt)
	waiting = slices.DeleteFunc(waiting, func(request *store.Request) bool {
		return request.Kind == store.ErasureRequest || consent.IsKnownAfter(request.RequestedAt, began, s.Commits.Now())
	})
	for some := range slices.Chunk(waiting, maintenance.BatchSize) {
		err := s.Commits.Do(ctx, txn.Requests(some...), func(tx *txn.Tx) {
			for _, request := range some {
				refusal := store.Refusal{
					Reason: "restore_pending", Detail: "It was waiting in a backup that has been restored, and may have been mailed since.",
				}
				if to, err := address.Parse(request.Email); err == nil {
					refusal.Fingerprint = s.Keys.Fingerprint(to.Key)
				}
				tx.RefuseRequest(request, refusal)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
