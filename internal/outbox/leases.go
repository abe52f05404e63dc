package outbox

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
)

const (
	// LeaseTime is how long the jobs of a replica that died wait for another.
	LeaseTime = 10 * time.Second
	// renewInterval lets a lease outlive two renewals that fail.
	renewInterval = 3 * time.Second
)

// leases are the jobs that the worker has claimed and not yet settled.
type leases struct {
	mu        sync.Mutex
	byJob     map[uuid.UUID]uuid.UUID
	taskCount int
}

func (l *leases) add(jobs []uuid.UUID, lease uuid.UUID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byJob == nil {
		l.byJob = map[uuid.UUID]uuid.UUID{}
	}
	for _, job := range jobs {
		l.byJob[job] = lease
	}
	l.taskCount++
}

// remove leaves alone the jobs that have been claimed again since.
func (l *leases) remove(jobs []uuid.UUID, lease uuid.UUID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, job := range jobs {
		if l.byJob[job] == lease {
			delete(l.byJob, job)
		}
	}
	l.taskCount--
}

func (l *leases) holds(job uuid.UUID) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, held := l.byJob[job]
	return held
}

func (l *leases) tasks() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.taskCount
}

// keep renews the leases until ctx ends.
func (l *leases) keep(ctx context.Context, queue Queue, log *slog.Logger) {
	for Sleep(ctx, renewInterval) {
		l.mu.Lock()
		jobs, held := slices.Collect(maps.Keys(l.byJob)), slices.Collect(maps.Values(l.byJob))
		l.mu.Unlock()
		if len(jobs) == 0 {
			continue
		}
		renewing, cancel := context.WithTimeout(ctx, renewInterval)
		err := queue.Renew(renewing, jobs, held, queue.Now().Add(LeaseTime))
		if err != nil && ctx.Err() == nil {
			log.Warn("outbox: renewing leases failed", "error", err)
		}
		cancel()
	}
}
