package privacy_test

import (
	"cmp"
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/e2e/harness"
)

// table is one of the database's own, as its catalog describes it.
type table struct {
	t       *testing.T
	d       *harness.Deployment
	db      *sql.DB
	name    string
	columns []column
}

type column struct {
	name string
	kind columnKind
}

type columnKind int

const (
	text columnKind = iota
	number
	flag
	moment
	identifier
	binary
)

var columnKinds = map[string]columnKind{
	"INTEGER": number, "BLOB": identifier,
	"integer": number, "bigint": number, "smallint": number, "boolean": flag, "uuid": identifier, "bytea": binary,
	"timestamp with time zone": moment,
}

func tablesOf(t *testing.T, d *harness.Deployment) (tables []*table) {
	db := d.SQL(t)
	t.Cleanup(func() { _ = db.Close() })
	for _, row := range harness.Rows(t, db, d.Dialect(
		`SELECT s.name, c.name, c.type FROM sqlite_schema s, pragma_table_info(s.name) c
			WHERE s.type = 'table' AND s.name NOT LIKE 'sqlite%' ORDER BY 1`,
		`SELECT table_name::text, column_name::text, data_type::text FROM information_schema.columns
			JOIN pg_tables ON schemaname = table_schema AND tablename = table_name WHERE schemaname = current_schema() ORDER BY 1`,
	)) {
		if len(tables) == 0 || tables[len(tables)-1].name != row[0] {
			tables = append(tables, &table{t: t, d: d, db: db, name: row[0].(string)})
		}
		c := column{row[1].(string), columnKinds[row[2].(string)]}
		if c.kind == number && strings.HasSuffix(c.name, "_at") { // SQLite has no type for times.
			c.kind = moment
		}
		last := tables[len(tables)-1]
		last.columns = append(last.columns, c)
	}
	return tables
}

func (tb *table) where() string { return ` WHERE ` + cmp.Or(ownRows[tb.name], "true") }

func (tb *table) rows() string { return tb.name + tb.where() }

// valuesOf leaves out what is null, zero or false.
func (tb *table) valuesOf(c column) (values []any) {
	for _, row := range harness.Rows(tb.t, tb.db, `SELECT DISTINCT `+c.name+` FROM `+tb.rows()) {
		if row[0] != nil && row[0] != int64(0) && row[0] != false {
			values = append(values, row[0])
		}
	}
	return values
}

// fill gives the person a row in the table, and each of its columns a value, so that no check passes for lack of data.
// The links are the person's values for the columns that say whose a row is.
func (tb *table) fill(links map[string]any) {
	const advice = "Give it a value in samples, or have liveThroughBothFlows store one. " +
		"If the table holds nothing about a person, add it to impersonal."
	if harness.CountRows(tb.t, tb.db, tb.rows()) == 0 {
		var names, marks []string
		var values []any
		for i, c := range tb.columns {
			names, marks = append(names, c.name), append(marks, fmt.Sprint("$", i+1))
			values = append(values, tb.sample(c, links))
		}
		insert := `INSERT INTO ` + tb.name + ` (` + strings.Join(names, ", ") + `) VALUES (` + strings.Join(marks, ", ") + `)`
		if _, err := tb.db.Exec(insert, values...); err != nil {
			tb.t.Fatalf("%s takes no sample row: %v. %s", tb.name, err, advice)
		}
	}
	for _, c := range tb.columns {
		// A text or a time is overwritten where the schema allows it, or it could be found in the report as another column's.
		isEmpty := len(tb.valuesOf(c)) == 0
		if !isEmpty && (c.kind != text && c.kind != moment || !tb.isReported(c)) {
			continue
		}
		_, err := tb.db.Exec(`UPDATE `+tb.name+` SET `+c.name+` = $1`+tb.where(), tb.sample(c, links))
		if err != nil && isEmpty {
			tb.t.Fatalf("%s.%s takes no sample: %v. %s", tb.name, c.name, err, advice)
		}
	}
}

func (tb *table) sample(c column, links map[string]any) any {
	for _, given := range []any{samples[tb.name+"."+c.name], links[c.name]} {
		if given != nil {
			return given
		}
	}
	id := uuid.New()
	switch isSQLite := tb.d.Database == harness.SQLite; c.kind {
	case number:
		return 1
	case flag:
		return true
	case moment:
		at := time.Now().Add(-time.Duration(id.ID()) * time.Microsecond).Truncate(time.Microsecond)
		if isSQLite {
			return at.UnixMicro()
		}
		return at
	case identifier, binary:
		if isSQLite || c.kind == binary {
			return id[:]
		}
		return id.String()
	}
	return "sample of " + tb.name + "." + c.name
}

// idText spells an ID as the API does. Other bytes come out as nothing that a report holds.
func idText(value any) string {
	raw, isBytes := value.([]byte)
	if !isBytes {
		return fmt.Sprint(value)
	}
	if id, err := uuid.FromBytes(raw); err == nil {
		return id.String()
	}
	return fmt.Sprintf("%x", raw)
}
