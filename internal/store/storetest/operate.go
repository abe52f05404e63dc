package storetest

import (
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/store"
)

func statsAddUpAcrossReplicas(t *testing.T, d Database) {
	replicas, yesterday := []store.Store{d.Store(t), d.Store(t)}, noon.AddDate(0, 0, -1)
	together(t, 8, func(i int) error {
		rows := []any{newStat(noon, "form", 2), newStat(yesterday, "form", 1), newStat(store.Always, store.Any, 3)}
		if i%2 == 0 { // rows in any order must not deadlock
			slices.Reverse(rows)
		}
		return transact(t, replicas[i%2], store.Scope{}, adding(rows...))
	})
	stats, err := replicas[0].Stats(t.Context(), noon)
	check(t, err)
	slices.SortFunc(stats, func(a, b *store.Stat) int { return a.Day.Compare(b.Day) })
	wantEqual(t, "the totals and today's", stats, []*store.Stat{newStat(store.Always, store.Any, 24), newStat(noon, "form", 16)})

	stats, err = replicas[0].Stats(t.Context(), time.Time{})
	check(t, err)
	wantEqual(t, "rows of all time", len(stats), 3)
}

func actionsComeNewestFirst(t *testing.T, d Database) {
	db, ana := d.Store(t), newID()
	first, second, third := newAction(ana), newAction(ana), newAction(uuid.Nil)
	insert(t, db, first, second, third)
	for of, want := range map[uuid.UUID][]*audit.Line{uuid.Nil: {third, second}, ana: {second, first}, newID(): nil} {
		got, err := db.AuditLines(t.Context(), audit.Filter{SubscriberID: of, NewestFirst: true}, store.Page{Limit: 2})
		check(t, err)
		wantEqual(t, "actions", got, want)
	}
}

func jobsAreListedAndCountedByStateAndKind(t *testing.T, d Database) {
	db := d.Store(t)
	job := func(kind store.JobKind, state store.JobState, age time.Duration) *store.Job {
		made := with(newJob(noon), func(j *store.Job) { j.Kind, j.State, j.CreatedAt = kind, state, noon.Add(-age) })
		insert(t, db, made)
		return made
	}
	a, b, c := job(mailJob, store.Held, time.Hour), job(mailJob, store.Held, 0), job(mailJob, store.Held, 0)
	ready := job(mailJob, store.Ready, 0)
	optIn, optOut, hook := job("sync", store.Dead, 0), job("sync-opt-out", store.Dead, 0), job("webhook-1a", store.Dead, 0)

	for what, listing := range map[string]struct {
		filter store.JobFilter
		after  uuid.UUID
		want   []*store.Job
	}{
		"oldest first":          {store.JobFilter{State: store.Held}, uuid.Nil, []*store.Job{a, b}},
		"the next page":         {store.JobFilter{State: store.Held}, b.ID, []*store.Job{c}},
		"newest first":          {store.JobFilter{State: store.Held, NewestFirst: true}, uuid.Nil, []*store.Job{c, b}},
		"the next older page":   {store.JobFilter{State: store.Held, NewestFirst: true}, b.ID, []*store.Job{a}},
		"ready":                 {store.JobFilter{State: store.Ready}, uuid.Nil, []*store.Job{ready}},
		"a state without jobs":  {store.JobFilter{State: store.Batched}, uuid.Nil, nil},
		"the same from the end": {store.JobFilter{State: store.Unsolved, NewestFirst: true}, uuid.Nil, nil},
		"every kind":            {store.JobFilter{State: store.Dead}, uuid.Nil, []*store.Job{optIn, optOut}},
		"one kind":              {store.JobFilter{State: store.Dead, Kind: "sync"}, uuid.Nil, []*store.Job{optIn}},
		"the start of kinds":    {store.JobFilter{State: store.Dead, Kind: "webhook-"}, uuid.Nil, []*store.Job{hook}},
		"a pattern":             {store.JobFilter{State: store.Dead, Kind: "%-"}, uuid.Nil, nil},
	} {
		got, err := db.Jobs(t.Context(), listing.filter, store.Page{After: listing.after, Limit: 2})
		check(t, err)
		wantEqual(t, what, idsOf(got...), idsOf(listing.want...))
	}

	counts, err := db.JobCounts(t.Context())
	check(t, err)
	wantEqual(t, "the counts", counts, []store.JobCount{
		{Kind: mailJob, State: store.Held, Count: 3, Oldest: a.CreatedAt}, {Kind: mailJob, State: store.Ready, Count: 1, Oldest: noon},
		{Kind: optIn.Kind, State: store.Dead, Count: 1, Oldest: noon}, {Kind: optOut.Kind, State: store.Dead, Count: 1, Oldest: noon},
		{Kind: hook.Kind, State: store.Dead, Count: 1, Oldest: noon},
	})
}

func aKeysNameIsFreeOnlyOnceItIsRevoked(t *testing.T, d Database) {
	db, first, second := d.Store(t), newKey("shop"), newKey("shop")
	add := func(key *access.Key) bool {
		added, err := db.AddKey(t.Context(), key)
		check(t, err)
		return added
	}
	live := func() []*access.Key {
		keys, err := db.LiveKeys(t.Context(), [][]byte{first.Digest, second.Digest})
		check(t, err)
		return keys
	}
	wantEqual(t, "added under one name", []bool{add(first), add(second)}, []bool{true, false})
	wantEqual(t, "live", live(), []*access.Key{first})

	check(t, db.RevokeKey(t.Context(), first.ID, noon))
	check(t, db.RevokeKey(t.Context(), first.ID, noon.Add(time.Hour)))
	wantEqual(t, "added after the revocation", add(second), true)
	wantEqual(t, "live after it", live(), []*access.Key{second})

	all, err := db.AllKeys(t.Context())
	check(t, err)
	first.RevokedAt = noon
	wantEqual(t, "all", all, []*access.Key{first, second})
}
