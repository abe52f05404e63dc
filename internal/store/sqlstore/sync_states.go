package sqlstore

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
)

var syncStates = newTable("sync_states", "", []column[store.SyncState]{
	{"subscriber_id", key, func(s *store.SyncState) any { return &s.SubscriberID }},
	{"provider", key, func(s *store.SyncState) any { return &s.Provider }},
	{"state", mutable, func(s *store.SyncState) any { return &s.Value }},
})

var selectSyncStates = `SELECT ` + syncStates.selected + ` FROM sync_states `

// SyncStates implements store.Reader.
func (s *Store) SyncStates(ctx context.Context, provider string, ids []uuid.UUID) (map[uuid.UUID]string, error) {
	found := make(map[uuid.UUID]string, len(ids))
	add := func(state *store.SyncState) { found[state.SubscriberID] = state.Value }
	where := `WHERE subscriber_id ` + fmt.Sprintf(s.driver.Dialect().InBytes, "$1") + ` AND provider = $2`
	return found, s.driver.Read(ctx, syncStates.each(add, selectSyncStates+where, ids, provider))
}
