package storetest

import (
	"testing"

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
