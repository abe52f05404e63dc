package sqlstore

import (
	"context"
	"iter"
)

// Source is a whole database that holds still while it is copied. It has
// IDs as 16 bytes, times as microseconds since 1970 and booleans as numbers.
type Source interface {
	// Tables are read from the schema, so that none can be forgotten. That of the migrations is left out.
	Tables(ctx context.Context) ([]TableSize, error)
	// Rows yields nil, int64, string and []byte values, in a slice that it may use again.
	Rows(ctx context.Context, table TableSize) iter.Seq2[[]any, error]
}

// TableSize is a table of a Source.
type TableSize struct {
	Name    string   `json:"name"`
	Columns []string `json:"-"`
	Rows    int      `json:"rows"`
}
