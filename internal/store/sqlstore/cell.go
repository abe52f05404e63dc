package sqlstore

import (
	"bytes"
	"fmt"
	"reflect"
	"time"

	"github.com/google/uuid"
)

// cell scans a column of either database into a field that is zero: a string, int, bool, []byte,
// time.Time, uuid.UUID or Wordings. Zero values are NULL, but for numbers and booleans. SQLite has
// times as microseconds since 1970, IDs as 16 bytes and booleans as numbers.
type cell struct{ field any }

// Scan implements sql.Scanner.
func (c *cell) Scan(column any) (err error) {
	switch value := column.(type) {
	case nil:
		return nil
	case string:
		switch field := c.field.(type) {
		case *string:
			*field = value
			return nil
		case *uuid.UUID:
			*field, err = uuid.Parse(value)
			return err
		case *Wordings:
			return field.parse(value)
		}
	case []byte:
		switch field := c.field.(type) {
		case *[]byte:
			*field = bytes.Clone(value)
			return nil
		case *uuid.UUID:
			return field.UnmarshalBinary(value)
		}
	case int64:
		switch field := c.field.(type) {
		case *int:
			*field = int(value)
			return nil
		case *bool:
			*field = value != 0
			return nil
		case *time.Time:
			*field = time.UnixMicro(value).UTC()
			return nil
		}
	case bool:
		if field, ok := c.field.(*bool); ok {
			*field = value
			return nil
		}
	case time.Time:
		if field, ok := c.field.(*time.Time); ok {
			*field = value.UTC()
			return nil
		}
	}
	return fmt.Errorf("a %T column does not fit a %T field", column, c.field)
}

// sameValue compares two fields of a mutable column, none of which is a slice.
func sameValue(a, b any) bool {
	return reflect.ValueOf(a).Elem().Equal(reflect.ValueOf(b).Elem())
}
