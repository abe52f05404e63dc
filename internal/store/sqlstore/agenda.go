package sqlstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/assent-mail/assent/internal/store"
)

// agendaTimeout is short, because all workers wait for this one read and can do without it.
const agendaTimeout = 2 * time.Second

// agendaCache holds the latest agenda.
type agendaCache struct {
	// turn guards the other fields. Unlike a mutex, it can be given up on.
	turn   chan struct{}
	latest *store.Agenda
	// writes is the driver's count from before latest was read.
	writes uint64
	// entries are all names that have been asked for. They are few, and each is asked for again and again.
	entries []string
}

// Agenda implements store.AgendaReader.
func (s *Store) Agenda(ctx context.Context, now time.Time, entries ...string) *store.Agenda {
	ctx, cancel := context.WithTimeout(ctx, agendaTimeout)
	defer cancel()
	cache := &s.agenda
	select {
	case cache.turn <- struct{}{}:
		defer func() { <-cache.turn }()
	case <-ctx.Done():
		return nil
	}
	for _, name := range entries {
		if !slices.Contains(cache.entries, name) {
			cache.entries, cache.latest = append(cache.entries, name), nil
		}
	}
	writes := s.driver.writes.Load()
	if cache.latest == nil || cache.writes != writes || now.Sub(cache.latest.At).Abs() >= store.AgendaLife {
		cache.latest, cache.writes = s.readAgenda(ctx, now, cache.entries), writes
	}
	return cache.latest
}

func (s *Store) readAgenda(ctx context.Context, now time.Time, entries []string) *store.Agenda {
	agenda := &store.Agenda{At: now, Entries: map[string]*store.Entry{}}
	err := s.driver.Read(ctx, Query{
		SQL:  selectAgenda(s.driver.Dialect()),
		Args: []any{now.Add(store.AgendaJobsAhead), now.Add(store.AgendaLife), now.Add(-store.AgendaLookBack), entries},
		Row:  func(scan Scan) error { return scanAgenda(scan, agenda) },
	})
	if err != nil {
		return nil
	}
	return agenda
}

// selectAgenda reads only the first entry of each range of an index, however many jobs there are.
func selectAgenda(d Dialect) string {
	return `WITH RECURSIVE ` +
		distinctOfJobs("kinds", "kind", `state = 'ready'`) + `, ` + distinctOfJobs("states", "state", `state <> 'ready'`) + `
		SELECT 'due', name, '' FROM kinds
			WHERE (SELECT run_at FROM jobs WHERE state = 'ready' AND kind = kinds.name ORDER BY run_at LIMIT 1) <= $1
		UNION ALL SELECT 'state', name, '' FROM states WHERE name IS NOT NULL
		UNION ALL SELECT 'paused', '', ''
			WHERE (SELECT paused_sender FROM jobs WHERE paused_sender IS NOT NULL ORDER BY paused_sender LIMIT 1) IS NOT NULL
		UNION ALL SELECT 'reminder', '', ''
			WHERE (SELECT remind_at FROM subscriptions WHERE remind_at IS NOT NULL ORDER BY remind_at LIMIT 1) <= $2
		UNION ALL SELECT 'deadline', '', ''
			WHERE (SELECT expires_at FROM attempts WHERE expires_at >= $3 ORDER BY expires_at LIMIT 1) <= $2
		UNION ALL SELECT 'feed', '', CAST((SELECT seq FROM feed ORDER BY seq DESC LIMIT 1) AS text)
		UNION ALL SELECT 'requests', '', '' WHERE ` + cmp.Or(d.RequestsInUse, `false`) + `
		UNION ALL SELECT 'entry', name, value FROM marks WHERE name ` + fmt.Sprintf(d.InTexts, "$4")
}

// distinctOfJobs defines a table of a column's values, and a last row with NULL.
// It steps from one value to the next in the index, where DISTINCT would read every job.
func distinctOfJobs(table, column, where string) string {
	return fmt.Sprintf(`%[1]s (name) AS (
		SELECT (SELECT %[2]s FROM jobs WHERE %[3]s ORDER BY %[2]s LIMIT 1)
		UNION ALL SELECT (SELECT %[2]s FROM jobs WHERE %[3]s AND %[2]s > %[1]s.name ORDER BY %[2]s LIMIT 1)
		FROM %[1]s WHERE name IS NOT NULL)`, table, column, where)
}

func scanAgenda(scan Scan, agenda *store.Agenda) error {
	var item, name, value string
	err := scan(&item, &name, &value)
	switch item {
	case "due":
		agenda.DueKinds = append(agenda.DueKinds, store.JobKind(name))
	case "state":
		agenda.States = append(agenda.States, store.JobState(name))
	case "paused":
		agenda.HasPausedMail = true
	case "reminder":
		agenda.HasReminders = true
	case "deadline":
		agenda.HasDeadlines = true
	case "requests":
		agenda.RequestsInUse = true
	case "feed":
		agenda.FeedEnd, err = strconv.Atoi(value)
	case "entry":
		agenda.Entries[name] = &store.Entry{Name: name, Value: value}
	}
	return err
}
