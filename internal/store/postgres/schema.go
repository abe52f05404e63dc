package postgres

import (
	"hash/fnv"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/assent-mail/assent/internal/store/sqlstore"
)

var (
	createdTable = regexp.MustCompile(`(?:CREATE TABLE|RENAME TO) (\w+)`)
	// ownTables are the names of all tables that Assent has or had.
	ownTables = tablesOf(migrations)
	// tableReference finds a table in a statement. Statements therefore join with JOIN, never with a comma.
	tableReference = regexp.MustCompile(`\b(FROM|JOIN|INTO|UPDATE)\s+(` + strings.Join(ownTables, "|") + `)\b`)
)

func tablesOf(migrations sqlstore.Migrations) []string {
	tables := []string{sqlstore.MigrationsTable}
	for _, migration := range migrations {
		for _, match := range createdTable.FindAllStringSubmatch(migration.SQL, -1) {
			tables = append(tables, match[1])
		}
	}
	return tables
}

// createdObject finds what a migration makes under a name that an application may use too.
var createdObject = regexp.MustCompile(`(?:CREATE (?:TABLE|VIEW)|RENAME TO) (\w+)`)

// namesAfter lists the tables and views that a database of this schema version does not have yet.
func namesAfter(version int64) []string {
	madeBy := map[string]int64{}
	for _, migration := range slices.Backward(migrations) {
		for _, match := range createdObject.FindAllStringSubmatch(migration.SQL, -1) {
			madeBy[match[1]] = migration.Version
		}
	}
	maps.DeleteFunc(madeBy, func(_ string, madeAt int64) bool { return madeAt <= version })
	return slices.Collect(maps.Keys(madeBy))
}

// schema keeps one product's statements and locks apart from all else in the database.
type schema struct {
	name      string
	qualified sync.Map // string → string
}

// qualify writes the schema before each table of a statement. A search_path cannot do this job: a pooler
// does not keep the session's, and pgx prepares a batch's statements before the first of them could set one.
func (s *schema) qualify(statement string) string {
	if known, ok := s.qualified.Load(statement); ok {
		return known.(string)
	}
	qualified := tableReference.ReplaceAllString(statement, "$1 "+quote(s.name)+".$2")
	s.qualified.Store(statement, qualified)
	return qualified
}

// lockKeys are sorted, so that no two transactions wait for each other.
func (s *schema) lockKeys(names []string) []int64 {
	keys := make([]int64, len(names))
	for i, name := range names {
		keys[i] = s.lockKey(name)
	}
	slices.Sort(keys)
	return slices.Compact(keys)
}

// lockKey includes the schema, because advisory locks belong to the whole database.
func (s *schema) lockKey(name string) int64 {
	hash := fnv.New64a()
	hash.Write([]byte(s.name + " " + name))
	return int64(hash.Sum64())
}

// home is the SQL for sqlstore.Dialect's Home. A table gets a new number when it is restored
// from a dump, and keeps it through a failover, pg_upgrade or a move to another schema.
func home(schema string) string {
	return `'` + literal(quote(schema, "data_key")) + `'::regclass::oid::text`
}

// useSchema is for the transactions that run scripts or look at the catalog.
func useSchema(schema string) string { return `SET LOCAL search_path = ` + quote(schema) }

func quote(parts ...string) string { return pgx.Identifier(parts).Sanitize() }

func literal(text string) string { return strings.ReplaceAll(text, "'", "''") }
