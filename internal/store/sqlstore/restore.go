package sqlstore

import (
	"context"
	"time"
)

// Sequenced is a driver that numbers the feed from a sequence, and not from its last row.
type Sequenced interface {
	// SkipFeedTo makes sure that later changes get higher numbers.
	// No other transaction can append from then until its own ends.
	SkipFeedTo(seq int) []Query
}

// RestartFeed implements store.Restorer.
func (s *Store) RestartFeed(ctx context.Context, start int, now time.Time) error {
	var steps []Query
	if driver, ok := s.driver.Driver.(Sequenced); ok {
		steps = driver.SkipFeedTo(start)
	}
	steps = append(steps,
		Query{SQL: `INSERT INTO feed (seq, occurred_at) VALUES ($1, $2) ON CONFLICT DO NOTHING`, Args: []any{start, now}},
		Query{SQL: `DELETE FROM feed WHERE seq < $1`, Args: []any{start}})
	return s.driver.Transact(ctx, nil, nil, func(time.Time) (Changes, error) { return Changes{Deletions: steps}, nil })
}
