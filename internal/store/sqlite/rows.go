package sqlite

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store/sqlstore"
)

func (d *driver) writeRows(rows sqlstore.Rows) error {
	sql, known := d.shapes.Load(rows.Shape)
	if !known {
		sql = statement(rows.Shape)
		d.shapes.Store(rows.Shape, sql)
	}
	values := make([]any, len(rows.Shape.Columns))
	for _, fields := range rows.Fields {
		for i, field := range fields {
			values[(i+len(fields)-rows.Shape.Keys)%len(fields)] = value(field) // the keys come last
		}
		if err := d.writer.exec(sql.(string), values...); err != nil {
			return err
		}
	}
	return nil
}

func statement(shape *sqlstore.Shape) string {
	if shape.Keys == 0 {
		return fmt.Sprintf("INSERT INTO %s (%s) VALUES (?%s) %s",
			shape.Table, strings.Join(shape.Columns, ", "), strings.Repeat(", ?", len(shape.Columns)-1), shape.OnConflict)
	}
	pairs := make([]string, len(shape.Columns))
	for i, column := range shape.Columns {
		pairs[i] = column + " = ?"
	}
	return fmt.Sprintf("UPDATE %s SET %s WHERE %s", shape.Table, strings.Join(pairs[shape.Keys:], ", "),
		strings.Join(pairs[:shape.Keys], " AND "))
}

// value is what a field is stored as.
func value(field any) any {
	switch field := field.(type) {
	case *string:
		return nullUnless(*field != "", *field)
	case *sqlstore.Wordings:
		return nullUnless(len(*field) > 0, field.Text())
	case *int:
		return int64(*field)
	case *bool:
		return *field
	case *[]byte:
		return nullUnless(*field != nil, *field)
	case *time.Time:
		return nullUnless(!field.IsZero(), field.UnixMicro())
	case *uuid.UUID:
		return nullUnless(*field != uuid.Nil, field[:])
	default:
		panic(fmt.Sprintf("no column type for a %T field", field))
	}
}

func nullUnless[T any](set bool, value T) any {
	if !set {
		return nil
	}
	return value
}

// arguments passes a slice as a JSON array, for json_each.
func arguments(args []any) []any {
	converted := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case time.Time:
			converted[i] = arg.UnixMicro()
		case uuid.UUID:
			converted[i] = arg[:]
		case []uuid.UUID, []string:
			converted[i] = jsonArray(arg)
		case [][]byte:
			digits := make([]string, len(arg))
			for j, bytes := range arg {
				digits[j] = hex.EncodeToString(bytes)
			}
			converted[i] = jsonArray(digits)
		default:
			converted[i] = arg
		}
	}
	return converted
}

func jsonArray(slice any) string {
	array, _ := json.Marshal(slice) // texts and IDs cannot fail
	return string(array)
}
