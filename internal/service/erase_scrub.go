package service

import (
	"cmp"
	"context"

	"github.com/assent-mail/assent/internal/store"
)

// startScrubs lets erasures that come together share one pass over the files.
func startScrubs(db store.Eraser) *grouper[*error] {
	return startGrouper(func(results []*error) {
		err := db.Scrub(context.Background())
		for _, result := range results {
			*result = err
		}
	}, func(*error) int { return 1 })
}

// scrub clears the files of what has been deleted. It goes on if the caller gives up.
func (s *Service) scrub(ctx context.Context) error {
	var result error
	err := s.scrubs.do(context.WithoutCancel(ctx), &result)
	return cmp.Or(err, result)
}
