package client

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"time"
)

type retries struct {
	tries                    int
	firstPause, longestPause time.Duration
}

// noAnswer is a try that ended without a whole answer.
type noAnswer struct{ error }

func (e noAnswer) Unwrap() error { return e.error }

func (r retries) run(ctx context.Context, once bool, try func() error) error {
	backOff := min(r.firstPause, r.longestPause)
	for tried := 1; ; tried++ {
		err := try()
		if err == nil || tried == r.tries || ctx.Err() != nil || !mayRetry(err, once) {
			return err
		}
		pause := backOff - rand.N(backOff/2+1)
		if refused, ok := errors.AsType[*Error](err); ok {
			pause = max(pause, refused.RetryAfter)
		}
		if deadline, has := ctx.Deadline(); pause > r.longestPause || has && time.Until(deadline) < pause {
			return err
		}
		if stopped := sleep(ctx, pause); stopped != nil {
			return fmt.Errorf("%w, while waiting to retry after: %w", stopped, err)
		}
		backOff = min(2*backOff, r.longestPause)
	}
}

func mayRetry(err error, once bool) bool {
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return true
	}
	refused, answered := errors.AsType[*Error](err)
	if !answered {
		_, lost := errors.AsType[noAnswer](err)
		return lost && !once
	}
	switch refused.Status {
	// Assent's own rate limits last too long for a retry to help.
	case http.StatusTooManyRequests:
		return refused.Code == ""
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return refused.Code == ErrOverloaded || !once && refused.Code != ErrRestorePending
	}
	return false
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(pause):
		return nil
	}
}
