package sqlstore

import (
	"context"

	"github.com/assent-mail/assent/internal/store"
)

// Changes implements store.Feed.
func (s *Store) Changes(ctx context.Context, from, limit int) ([]*store.Change, error) {
	return feed.all(ctx, s.driver.Read, `SELECT `+feed.selected+` FROM feed WHERE seq >= $1 ORDER BY seq LIMIT $2`, from, limit)
}

// FeedSpan implements store.Feed. With min and max, a plan made for an empty feed would read all of a grown one.
func (s *Store) FeedSpan(ctx context.Context) (first, last int, err error) {
	err = s.driver.Read(ctx, Query{
		SQL: `SELECT (SELECT seq FROM feed ORDER BY seq LIMIT 1), (SELECT seq FROM feed ORDER BY seq DESC LIMIT 1)`,
		Row: func(scan Scan) error { return scan(&first, &last) },
	})
	return first, last, err
}
