package postgres

import (
	"context"
	"database/sql"

	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/store/sqlstore"
)

const (
	setHome    = `UPDATE marks SET value = $1 WHERE name = '` + store.HomeEntry + `'`
	skipFeedTo = `SELECT setval(name, greatest($1, nextval(name))) FROM pg_get_serial_sequence($2, 'seq') AS name`
)

// SkipFeedTo implements sqlstore.Sequenced.
func (d *driver) SkipFeedTo(seq int) []sqlstore.Query {
	return []sqlstore.Query{
		{SQL: `SELECT pg_advisory_xact_lock($1)`, Args: []any{d.schema.lockKey("turn")}},
		{SQL: skipFeedTo, Args: []any{int64(seq), quote(d.schema.name, "feed")}},
	}
}

// MarkRestored marks a database of any schema version as brought back from a copy. It migrates nothing.
func (db Database) MarkRestored(ctx context.Context) error {
	return db.inTransaction(ctx, func(tx *sql.Tx) error {
		found, err := db.inspect(ctx, tx)
		if err != nil {
			return err
		}
		if err := revokeRestoredGrants(ctx, tx, found.schema, found.Version); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, setHome, store.RestoredHome())
		return err
	})
}
