package rig

import (
	"context"
	"errors"
	"os"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

// wallClock is a replica's, which follows it only if it was built with plant.ClockOverlay. It outlasts a restart.
type wallClock struct {
	path         string
	secondsAhead *atomic.Int64
}

func (r *Rig) newWallClock(path string) (*wallClock, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	const size = 8
	err = file.Truncate(size)
	shared, mapErr := syscall.Mmap(int(file.Fd()), 0, size, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED)
	if err := errors.Join(err, mapErr); err != nil {
		return nil, err
	}
	r.onClose(func() { _ = syscall.Munmap(shared) }) // it fails only for memory that is not mapped
	return &wallClock{path, (*atomic.Int64)(unsafe.Pointer(&shared[0]))}, nil
}

// SetClock puts the replica's clock so far ahead of the true time.
func (r *Replica) SetClock(ahead time.Duration) {
	r.clock.secondsAhead.Store(int64(ahead / time.Second))
}

// replaceClock swaps the one function by which Assent reads PostgreSQL's clock.
const replaceClock = `CREATE TABLE public.clock AS SELECT 0::bigint AS seconds_ahead;
	ALTER FUNCTION pg_catalog.clock_timestamp() RENAME TO true_timestamp;
	CREATE FUNCTION pg_catalog.clock_timestamp() RETURNS timestamptz LANGUAGE sql
		AS $$ SELECT true_timestamp() + make_interval(secs => seconds_ahead) FROM public.clock $$`

// SetDatabaseClock puts the database's clock so far ahead of the true time. The set-up must have WrongTimes.
func (r *Rig) SetDatabaseClock(ctx context.Context, ahead time.Duration) error {
	if !r.Postgres {
		r.Replicas[0].SetClock(ahead)
		return nil
	}
	return Await(ctx, patience, func() error { // PostgreSQL may be down
		_, err := r.DB.ExecContext(ctx, `UPDATE public.clock SET seconds_ahead = $1`, int64(ahead/time.Second))
		return err
	})
}
