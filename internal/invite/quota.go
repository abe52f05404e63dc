package invite

import (
	"context"
	"fmt"
	"time"
)

const (
	// quotaTimeout keeps a provider that hangs from holding up the other maintenance tasks.
	quotaTimeout = 3 * time.Second
	quotaRecheck = 5 * time.Minute
)

// withinQuota narrows the room for more invitations to what the provider's quota can spare beside the backlog.
// If it can spare none, the run waits.
func (s *Invitations) withinQuota(ctx context.Context, read *Run, room, backlog int) (int, error) {
	if s.SpareMails == nil {
		return room, nil
	}
	// A longer wait is from a clock that was fast.
	if wait := read.QuotaCheckAt.Sub(s.Commits.Now()); wait > 0 && wait <= quotaRecheck {
		return 0, nil
	}
	asking, cancel := context.WithTimeout(ctx, quotaTimeout)
	defer cancel()
	spare, err := s.SpareMails(asking)
	if err != nil {
		return 0, fmt.Errorf("reading the mail quota: %w", err)
	}
	if spare > 0 {
		return min(room, spare-backlog), nil
	}
	return 0, s.changeRuns(ctx, func(all *runs, now time.Time) {
		if run := all.unchanged(read); run != nil {
			run.Reason, run.QuotaCheckAt = ByQuota, now.Add(quotaRecheck)
		}
	})
}
