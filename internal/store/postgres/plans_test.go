package postgres

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/store/postgres/pgtest"
	"github.com/assent-mail/assent/internal/store/sqlstore"
	"github.com/assent-mail/assent/internal/store/storetest"
)

// A connection keeps its plans until a table is analysed again, which a launch does not wait for.
func TestPlansMadeForSmallTablesDoNotScanGrownOnes(t *testing.T) {
	t.Parallel()
	const grown = 600
	for name, analysedAt := range map[string]int{"empty": 0, "one row": 1, "a few rows": 20} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			url := pgtest.NewDatabase(t)
			d := database(t, withParameter(url, "pool_max_conns=1"), url)
			db, err := d.Open()
			check(t, err)
			t.Cleanup(func() { _ = db.Close() })
			for table := range tuplesRead(t, d) {
				execute(t, d, `ALTER TABLE `+table+` SET (autovacuum_enabled = false)`)
			}
			storetest.Grow(t, db, analysedAt)
			execute(t, d, `ANALYZE`)

			storetest.Exercise(t, db)
			storetest.Grow(t, db, grown)
			storetest.Exercise(t, db)

			// A connection reports what it has read when it ends.
			check(t, db.Close())
			eventually(t, "both rounds have been counted", func() bool {
				return d.Count(t, storeConnections) == 0 && d.Count(t, `pg_stat_user_tables WHERE relname = 'jobs' AND n_tup_del = 2`) == 1
			})
			for table, read := range tuplesRead(t, d) {
				if read >= grown/2 {
					t.Errorf("%d tuples were read from %s, which has the rows of %d people", read, table, grown)
				}
			}
		})
	}
}

// The chores ask for each state twice a second, also when a bombing has filled the outbox with one of them.
func TestAPlanMadeForAnOutboxOfHeldMailDoesNotScanIt(t *testing.T) {
	t.Parallel()
	url := pgtest.NewDatabase(t)
	d := database(t, withParameter(url, "pool_max_conns=1"), url)
	db, err := d.Open()
	check(t, err)
	t.Cleanup(func() { _ = db.Close() })
	execute(t, d, `INSERT INTO jobs (id, created_at, run_at, tries, outcome_unknown, kind, state)
		SELECT lpad(to_hex(n), 32, '0')::uuid, now(), now(), 0, false, 'mail', 'held' FROM generate_series(1, 5000) AS n`)
	execute(t, d, `ANALYZE jobs`)

	for _, filter := range []store.JobFilter{{State: store.Dead}, {State: store.Unsolved, NewestFirst: true}, {State: store.Held, NewestFirst: true}} {
		_, err := db.Jobs(t.Context(), filter, store.Page{Limit: 5})
		check(t, err)
	}
	if agenda := db.Agenda(t.Context(), db.Now()); agenda.MayHaveJobsIn(store.Dead) {
		t.Errorf("the agenda is %+v", agenda)
	}
	check(t, db.Close())
	eventually(t, "the reads have been counted", func() bool {
		return d.Count(t, storeConnections) == 0 && d.Count(t, `pg_stat_user_tables WHERE relname = 'jobs' AND idx_scan >= 3`) == 1
	})
	if read := tuplesRead(t, d)["jobs"]; read > 50 {
		t.Errorf("%d tuples were read for five jobs", read)
	}
}

func tuplesRead(t *testing.T, d storetest.Database) map[string]int {
	t.Helper()
	rows, err := d.SQL.Query(`SELECT relname, seq_tup_read + (SELECT coalesce(sum(idx_tup_read), 0)::bigint FROM pg_stat_user_indexes WHERE relid = tables.relid)
		FROM pg_stat_user_tables AS tables`)
	check(t, err)
	defer rows.Close()
	read := map[string]int{}
	for rows.Next() {
		var table string
		var tuples int
		check(t, rows.Scan(&table, &tuples))
		read[table] = tuples
	}
	check(t, rows.Err())
	return read
}

// Starting a worker takes longer than any of these statements, and the planner wants some once a table is large.
func TestNoStatementStartsParallelWorkers(t *testing.T) {
	t.Parallel()
	config, err := Database{URL: pgtest.NewDatabase(t)}.config()
	check(t, err)
	for _, cost := range []string{"parallel_setup_cost", "parallel_tuple_cost", "min_parallel_table_scan_size", "min_parallel_index_scan_size"} {
		config.ConnConfig.RuntimeParams[cost] = "0"
	}
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	check(t, err)
	defer pool.Close()

	d := &driver{pool: pool, schema: &schema{name: testSchema}}
	check(t, d.Read(t.Context(), sqlstore.Query{
		SQL: `EXPLAIN SELECT relname FROM pg_class WHERE oid > 0 UNION ALL SELECT proname FROM pg_proc WHERE oid > 0`,
		Row: func(scan sqlstore.Scan) error {
			var step string
			err := scan(&step)
			if strings.Contains(step, "Gather") {
				t.Errorf("the plan has the step %s", step)
			}
			return err
		},
	}))
}
