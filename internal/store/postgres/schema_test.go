package postgres

import (
	"testing"

	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/store/postgres/pgtest"
)

func TestNoOtherRoleIsGrantedAnythingButWhatTheOperatorGrants(t *testing.T) {
	t.Parallel()
	url := pgtest.NewDatabase(t)
	d := database(t, url, url)
	other, _ := pgtest.NewUser(t, url)
	for _, kind := range []string{"SCHEMAS", "TABLES", "SEQUENCES", "FUNCTIONS"} {
		execute(t, d, `ALTER DEFAULT PRIVILEGES GRANT ALL ON `+kind+` TO PUBLIC, `+other)
	}
	allowed := func() int {
		role, ours := `'`+other+`'`, `'"`+testSchema+`"'::regnamespace`
		return d.Count(t, `pg_namespace WHERE oid = `+ours+` AND has_schema_privilege(`+role+`, oid, 'USAGE, CREATE')`) +
			d.Count(t, `pg_proc WHERE pronamespace = `+ours+` AND has_function_privilege(`+role+`, oid, 'EXECUTE')`) +
			d.Count(t, `pg_class WHERE relnamespace = `+ours+` AND has_table_privilege(`+role+`, oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE')`)
	}

	d.Store(t)
	if n := allowed(); n != 0 {
		t.Errorf("the other role may use %d objects", n)
	}
	execute(t, d, `GRANT SELECT ON stats TO `+other)
	d.Store(t)
	if n := allowed(); n != 1 {
		t.Errorf("after a grant and a restart the other role may use %d objects, want 1", n)
	}
}

// The first transaction would have been ended as frozen, had the second waited for it.
func TestTwoSchemasShareNoLock(t *testing.T) {
	t.Parallel()
	url := pgtest.NewDatabase(t)
	open := func(schema string) store.Store {
		db, err := Database{URL: url, Schema: schema}.Open(t.Context())
		check(t, err)
		t.Cleanup(func() { _ = db.Close() })
		return db
	}
	first, second := open("first"), open("second")
	check(t, note(t, first, "ana", "first", func() { check(t, note(t, second, "ana", "second", nothing)) }))
}
