package postgres

import (
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/assent-mail/assent/internal/store/sqlstore"
)

// queueRows writes any number of rows with one statement, which takes an array for each column.
func (d *driver) queueRows(batch *pgx.Batch, rows sqlstore.Rows) {
	arrays, types := make([]any, len(rows.Shape.Columns)), make([]string, len(rows.Shape.Columns))
	for i := range arrays {
		arrays[i], types[i] = array(rows.Fields, i)
	}
	sql, known := d.statements.Load(rows.Shape)
	if !known {
		sql = d.schema.qualify(statement(rows.Shape, types))
		d.statements.Store(rows.Shape, sql)
	}
	batch.Queue(sql.(string), arrays...)
}

func statement(shape *sqlstore.Shape, types []string) string {
	var unnested, keys, assignments []string
	for i, column := range shape.Columns {
		unnested = append(unnested, fmt.Sprintf("unnest($%d::%s[]) AS %s", i+1, types[i], column))
		if i < shape.Keys {
			keys = append(keys, fmt.Sprintf("%s.%s = given.%[2]s", shape.Table, column))
		} else {
			assignments = append(assignments, fmt.Sprintf("%s = given.%[1]s", column))
		}
	}
	given := "SELECT " + strings.Join(unnested, ", ")
	if shape.Keys == 0 {
		return fmt.Sprintf("INSERT INTO %s (%s) %s %s", shape.Table, strings.Join(shape.Columns, ", "), given, shape.OnConflict)
	}
	// This says nothing new, but bounds a plan that starts from the table.
	keys = append(keys, fmt.Sprintf("%s.%s = ANY($1::%s[])", shape.Table, shape.Columns[0], types[0]))
	return fmt.Sprintf("UPDATE %s SET %s FROM (%s) AS given WHERE %s", shape.Table,
		strings.Join(assignments, ", "), given, strings.Join(keys, " AND "))
}

// array returns one column of all rows, and the type of its elements.
func array(rows [][]any, column int) (values any, sqlType string) {
	switch field := rows[0][column].(type) {
	case *string:
		return gather(rows, column, text), "text"
	case *sqlstore.Wordings:
		return gather(rows, column, func(w sqlstore.Wordings) pgtype.Text { return text(w.Text()) }), "text"
	case *int:
		return gather(rows, column, func(n int) int64 { return int64(n) }), "bigint"
	case *bool:
		return gather(rows, column, func(b bool) bool { return b }), "boolean"
	case *[]byte:
		return gather(rows, column, func(b []byte) []byte { return b }), "bytea"
	case *time.Time:
		return gather(rows, column, func(t time.Time) pgtype.Timestamptz {
			return pgtype.Timestamptz{Time: t, Valid: !t.IsZero()}
		}), "timestamptz"
	case *uuid.UUID:
		return gather(rows, column, func(id uuid.UUID) pgtype.UUID {
			return pgtype.UUID{Bytes: id, Valid: id != uuid.Nil}
		}), "uuid"
	default:
		panic(fmt.Sprintf("no column type for a %T field", field))
	}
}

func gather[Field, Value any](rows [][]any, column int, convert func(Field) Value) pgtype.FlatArray[Value] {
	values := make([]Value, len(rows))
	for i, row := range rows {
		values[i] = convert(*row[column].(*Field))
	}
	return values
}

func text(s string) pgtype.Text { return pgtype.Text{String: s, Valid: s != ""} }

// arguments hands IDs over as bytes; pgx would print and parse them.
func arguments(args []any) []any {
	converted := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case uuid.UUID:
			converted[i] = pgtype.UUID{Bytes: arg, Valid: true}
		case []uuid.UUID:
			ids := make(pgtype.FlatArray[pgtype.UUID], len(arg))
			for j, id := range arg {
				ids[j] = pgtype.UUID{Bytes: id, Valid: true}
			}
			converted[i] = ids
		default:
			converted[i] = arg
		}
	}
	return converted
}
