package postgres

import "github.com/assent-mail/assent/internal/store/sqlstore"

const skipFeedTo = `SELECT setval(name, greatest($1, nextval(name))) FROM pg_get_serial_sequence('feed', 'seq') AS name`

// SkipFeedTo implements sqlstore.Sequenced.
func (d *driver) SkipFeedTo(seq int) []sqlstore.Query {
	return []sqlstore.Query{
		{SQL: `SELECT pg_advisory_xact_lock($1)`, Args: []any{lockKey("turn")}},
		{SQL: skipFeedTo, Args: []any{int64(seq)}},
	}
}
