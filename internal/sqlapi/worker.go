// Package sqlapi carries out what applications ask for through the SQL functions.
//
// A function only inserts a request, in the caller's transaction. The worker hands it to the command that
// the HTTP API calls, so no rule is written in SQL, and the caller holds none of Assent's locks.
package sqlapi

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/api"
	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/sandbox"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

const (
	// pollEvery bounds a request's wait. NOTIFY would be quicker, but it makes the commits of
	// all its callers take turns, and LISTEN does not pass PgBouncer in transaction mode.
	pollEvery = 100 * time.Millisecond
	// checkUseEvery is how often a server whose functions nobody uses looks whether that has changed.
	// With the agenda's age, the first request then waits under two seconds.
	checkUseEvery = 500 * time.Millisecond
	// retryAfter is the wait after a failure that is not the request's fault.
	retryAfter = 2 * time.Second
	// longestDetail is in characters. A detail may quote the name of an unknown option.
	longestDetail = 500
)

// Store is what the worker reads.
type Store interface {
	store.Requests
	UsersOfAddresses(ctx context.Context, keys []string) ([]*store.UserAddress, error)
}

// Worker may run on any number of replicas.
type Worker struct {
	Store         Store
	Keys          *secret.Keys
	Commits       *txn.Runner
	Verifications *optin.Verifications
	Eraser        *privacy.Eraser
	Log           *slog.Logger

	postponed postponedUsers
	erasing   atomic.Bool
}

// Run works until ctx ends.
func (w *Worker) Run(ctx context.Context) {
	for !w.isInUse(ctx) {
		if !outbox.Sleep(ctx, checkUseEvery) {
			return
		}
	}
	var loops sync.WaitGroup
	loops.Go(func() { w.poll(ctx, w.Store.WaitingRequests) })
	loops.Go(func() { w.poll(ctx, w.verificationsDuringErasure) })
	loops.Wait()
}

// verificationsDuringErasure feeds a second loop, so that no signup waits while an application deletes its users by the
// thousand. The two loops may read the same request, as two replicas may.
func (w *Worker) verificationsDuringErasure(ctx context.Context, exceptUsers []string, limit int) ([]*store.Request, error) {
	if !w.erasing.Load() {
		return nil, nil
	}
	return w.Store.WaitingVerifications(ctx, exceptUsers, limit)
}

func (w *Worker) poll(ctx context.Context, read func(context.Context, []string, int) ([]*store.Request, error)) {
	for ctx.Err() == nil {
		reading, cancel := context.WithTimeout(ctx, txn.DatabaseTimeout)
		waiting, err := read(reading, w.postponed.current(), txn.LargestGroup)
		cancel()
		switch {
		case err != nil && ctx.Err() == nil:
			w.Log.Warn("reading the SQL requests failed, and will be tried again", "error", err)
			outbox.Sleep(ctx, retryAfter)
		case len(waiting) == 0:
			outbox.Sleep(ctx, pollEvery)
		default:
			w.handleAll(ctx, waiting)
		}
	}
}

func (w *Worker) isInUse(ctx context.Context) bool {
	if !w.Commits.Agenda(ctx).MayHaveRequests() {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, txn.DatabaseTimeout)
	defer cancel()
	inUse, err := w.Store.RequestsInUse(ctx)
	if err != nil && !errors.Is(err, store.ErrUnavailable) { // The other workers report an outage.
		w.Log.Warn("checking for SQL requests failed, and will be tried again", "error", err)
	}
	return inUse
}

// handleAll runs each erasure by itself, after the requests that came before it.
func (w *Worker) handleAll(ctx context.Context, waiting []*store.Request) {
	round := &round{Worker: w}
	isErasure := func(r *store.Request) bool { return r.Kind == store.ErasureRequest }
	if slices.ContainsFunc(waiting, isErasure) {
		w.erasing.Store(true)
		defer w.erasing.Store(false)
	}
	from := 0
	for at, request := range waiting {
		if isErasure(request) {
			round.verifyAll(ctx, waiting[from:at])
			round.handleInOrder(ctx, request)
			from = at + 1
		}
	}
	round.verifyAll(ctx, waiting[from:])
}

// handle carries a request out, or refuses it. After an error, which has been logged, the request may still wait.
func (w *Worker) handle(ctx context.Context, request *store.Request) error {
	err := w.carryOut(txn.ForRequest(ctx, request), request)
	if err == nil || errors.Is(err, txn.ErrRequestHandled) {
		return nil
	}
	log := w.Log.With("sql_request_id", request.ID.String())
	problem := httperror.Of(ctx, log, err)
	if problem.Status >= http.StatusInternalServerError {
		return problem
	}
	detail := []rune(problem.Detail)
	refusal := store.Refusal{Reason: problem.Code, Detail: string(detail[:min(len(detail), longestDetail)])}
	if to, err := address.Parse(request.Email); err == nil {
		refusal.Fingerprint = w.Keys.Fingerprint(to.Key)
	}
	err = w.Commits.Do(ctx, txn.Requests(request), func(tx *txn.Tx) { tx.RefuseRequest(request, refusal) })
	if err != nil {
		return httperror.Of(ctx, log, err)
	}
	log.Warn("SQL request refused", "kind", string(request.Kind), "reason", problem.Code)
	return nil
}

func (w *Worker) carryOut(ctx context.Context, request *store.Request) error {
	author := audit.Author{KeyName: request.Role, Via: audit.SQL}
	if request.Kind == store.ErasureRequest {
		if _, err := w.Eraser.Erase(ctx, "", request.UserID, store.KeepFingerprint); err != nil {
			return err
		}
		// An erasure takes several transactions. If it is cut off, the request is still there to finish it.
		// Only the last of them happens exactly once, whatever replicas and retries do, so it stores the audit line.
		if !sandbox.IsTestUser(request.UserID) {
			ctx = audit.Begin(ctx, author, "erase", "Erase a user, by request_erasure")
		}
		return w.Commits.Do(ctx, txn.Scope{}, (*txn.Tx).DeleteRequests)
	}
	asked, err := api.ParseSQLRequest(request)
	if err != nil {
		return err
	}
	_, _, err = w.Verifications.Verify(audit.WithAuthor(ctx, author), asked)
	return err
}
