package postgres

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/assent-mail/assent/internal/store/sqlstore"
)

// rowsPerReport keeps the progress bar from costing more than the copy.
const rowsPerReport = 1000

func copyTable(ctx context.Context, tx pgx.Tx, source sqlstore.Source, table sqlstore.TableSize, progress func(int)) error {
	name := pgx.Identifier{table.Name}.Sanitize()
	// The migration has put a first row into some.
	deleted, err := tx.Query(ctx, `DELETE FROM `+name+` RETURNING *`)
	if err != nil {
		return err
	}
	fields := slices.Clone(deleted.FieldDescriptions())
	deleted.Close()
	if deleted.Err() != nil {
		return deleted.Err()
	}
	// The rows are read in PostgreSQL's order of columns.
	columns := make([]string, len(fields))
	for i, field := range fields {
		columns[i] = field.Name
	}
	if !slices.Equal(slices.Sorted(slices.Values(columns)), slices.Sorted(slices.Values(table.Columns))) {
		return errors.New("its columns differ between SQLite and PostgreSQL")
	}
	table.Columns = columns

	sent, stored := contents{progress: progress}, contents{progress: progress}
	next, stop := iter.Pull2(source.Rows(ctx, table))
	defer stop()
	if _, err := tx.CopyFrom(ctx, pgx.Identifier{table.Name}, columns, pgx.CopyFromFunc(func() ([]any, error) {
		row, err, more := next()
		if err != nil || !more {
			return nil, err
		}
		sent.add(row)
		return fromSQLite(row, fields), nil
	})); err != nil {
		return err
	}
	if err := stored.read(ctx, tx, name); err != nil {
		return err
	}
	if sent.rows != table.Rows || stored.rows != table.Rows || sent.sum != stored.sum {
		return fmt.Errorf("the %d rows in PostgreSQL are not the same as the %d in SQLite", stored.rows, table.Rows)
	}
	progress(2 * (table.Rows % rowsPerReport))
	_, err = tx.Exec(ctx, `ANALYZE `+name)
	return err
}

// fromSQLite converts a row in place.
func fromSQLite(row []any, fields []pgconn.FieldDescription) []any {
	for i, field := range fields {
		switch value := row[i].(type) {
		case int64:
			switch field.DataTypeOID {
			case pgtype.TimestamptzOID:
				row[i] = time.UnixMicro(value)
			case pgtype.BoolOID:
				row[i] = value != 0
			}
		case []byte:
			if field.DataTypeOID == pgtype.UUIDOID && len(value) == 16 {
				row[i] = pgtype.UUID{Bytes: [16]byte(value), Valid: true}
			}
		}
	}
	return row
}

// contents sums the digests of a table's rows, so their order does not count.
type contents struct {
	rows     int
	sum      [2]uint64
	buffer   []byte
	progress func(int)
}

func (c *contents) read(ctx context.Context, tx pgx.Tx, table string) error {
	rows, _ := tx.Query(ctx, `SELECT * FROM `+table) // the error comes with the rows
	defer rows.Close()
	for rows.Next() {
		row, err := rows.Values()
		if err != nil {
			return err
		}
		c.add(row)
	}
	return rows.Err()
}

// add takes a row of either database.
func (c *contents) add(row []any) {
	b := c.buffer[:0]
	for _, value := range row {
		switch value := value.(type) {
		case nil:
			b = append(b, 'n')
		case int64:
			b = appendNumber(b, 'i', value)
		case int32:
			b = appendNumber(b, 'i', int64(value))
		case time.Time:
			b = appendNumber(b, 'i', value.UnixMicro())
		case bool:
			b = appendNumber(b, 'i', 0)
			if value {
				b[len(b)-1] = 1
			}
		case string:
			b = append(appendNumber(b, 't', int64(len(value))), value...)
		case []byte:
			b = append(appendNumber(b, 'b', int64(len(value))), value...)
		case [16]byte:
			b = append(appendNumber(b, 'b', 16), value[:]...)
		default:
			b = fmt.Appendf(b, "%T %[1]v", value)
		}
	}
	digest := sha256.Sum256(b)
	c.sum[0] += binary.BigEndian.Uint64(digest[:])
	c.sum[1] += binary.BigEndian.Uint64(digest[8:])
	c.buffer, c.rows = b, c.rows+1
	if c.rows%rowsPerReport == 0 {
		c.progress(rowsPerReport)
	}
}

func appendNumber(b []byte, kind byte, number int64) []byte {
	return binary.BigEndian.AppendUint64(append(b, kind), uint64(number))
}
