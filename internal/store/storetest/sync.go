package storetest

import (
	"testing"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
)

// An opt-out can share a transaction with the end of the sync before it.
func aFinishedJobCanBeQueuedAgainInTheSameTransaction(t *testing.T, d Database) {
	db, s := d.Store(t), newSubscriber("ana@example.org")
	first := with(newJob(noon), func(job *store.Job) { job.ID = s.ID })
	again := with(newJob(noon.Add(tick)), func(job *store.Job) { job.ID = s.ID })
	insert(t, db, s, first)
	commit(t, db, store.Scope{SyncJobsOf: []string{s.Address.Key}}, func(state *store.State) {
		wantEqual(t, "the loaded job", state.Jobs[s.ID], first)
		state.Finished, state.Jobs[s.ID] = idsOf(first), again
	})
	wantEqual(t, "the job", readJob(t, db, again), again)
}

func eachProviderHasItsOwnSyncStateUntilTheErasure(t *testing.T, d Database) {
	db, ana, ben := d.Store(t), newSubscriber("ana@example.org"), newSubscriber("ben@example.org")
	insert(t, db, ana, ben)
	changed := store.SyncKey{SubscriberID: ana.ID, Provider: "one"}
	commit(t, db, store.Scope{}, func(state *store.State) {
		for _, key := range []store.SyncKey{changed, {SubscriberID: ana.ID, Provider: "two"}, {SubscriberID: ben.ID, Provider: "one"}} {
			state.SyncStates[key] = &store.SyncState{SyncKey: key, Value: "first"}
		}
	})
	commit(t, db, store.Scope{SyncJobsOf: []string{ana.Address.Key}}, func(state *store.State) {
		wantEqual(t, "the loaded states", len(state.SyncStates), 2)
		state.SyncStates[changed].Value = "second"
	})
	wantStates := func(provider string, want map[uuid.UUID]string) {
		got, err := db.SyncStates(t.Context(), provider, []uuid.UUID{ana.ID, ben.ID})
		check(t, err)
		wantEqual(t, "the states at "+provider, got, want)
	}
	wantStates("one", map[uuid.UUID]string{ana.ID: "second", ben.ID: "first"})
	wantStates("two", map[uuid.UUID]string{ana.ID: "first"})

	commit(t, db, store.Scope{}, func(state *store.State) { state.Erase.Subscribers = []uuid.UUID{ana.ID} })
	wantStates("one", map[uuid.UUID]string{ben.ID: "first"})
	wantStates("two", map[uuid.UUID]string{})
}

func aWebhookIsSeenOnce(t *testing.T, d Database) {
	db, seen := d.Store(t), &store.Seen{ID: "msg_1", KeptUntil: noon}
	add := func(state *store.State) { state.Seen[seen.ID] = seen }
	commit(t, db, store.Scope{}, add)
	wantEqual(t, "what was seen", load(t, db, store.Scope{Seen: []string{"msg_1", "msg_2"}}).Seen, map[string]*store.Seen{"msg_1": seen})
	wantRefusal(t, "the same webhook again", transact(t, db, store.Scope{}, add))
}

func aMarkKeepsItsLatestValue(t *testing.T, d Database) {
	db := d.Store(t)
	for _, value := range []string{"", "first", "second"} {
		if value != "" {
			check(t, db.SetEntry(t.Context(), "place", value))
		}
		got, err := db.Entry(t.Context(), "place")
		check(t, err)
		wantEqual(t, "the mark", got, value)
	}
}
