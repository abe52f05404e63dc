// Package sqlapi carries out what applications ask for through the SQL functions.
//
// A function only inserts a request, in the caller's transaction. The worker hands it to the command that
// the HTTP API calls, so no rule is written in SQL, and the caller holds none of Assent's locks.
package sqlapi

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/api"
	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

const (
	// pollEvery bounds a request's wait. NOTIFY would be quicker, but it makes the commits of
	// all its callers take turns, and LISTEN does not pass PgBouncer in transaction mode.
	pollEvery = 100 * time.Millisecond
	// checkUseEvery is how often a server whose functions nobody uses looks whether that has changed.
	checkUseEvery = 5 * time.Second
	// retryAfter is the wait after a failure that is not the request's fault.
	retryAfter = 2 * time.Second
	// longestDetail is in characters. A detail may quote the name of an unknown option.
	longestDetail = 500
)

// Worker may run on any number of replicas.
type Worker struct {
	Store         store.Requests
	Keys          *secret.Keys
	Commits       *txn.Runner
	Verifications *optin.Verifications
	Eraser        *privacy.Eraser
	Log           *slog.Logger

	mu sync.Mutex
	// postponed has the users whose oldest request failed, and when. Their later requests wait for it, and nobody else's.
	postponed map[string]time.Time
}

// Run works until ctx ends.
func (w *Worker) Run(ctx context.Context) {
	for !w.isInUse(ctx) {
		if !outbox.Sleep(ctx, checkUseEvery) {
			return
		}
	}
	w.postponed = map[string]time.Time{}
	for ctx.Err() == nil {
		maps.DeleteFunc(w.postponed, func(_ string, at time.Time) bool { return time.Since(at) > retryAfter })
		reading, cancel := context.WithTimeout(ctx, txn.DatabaseTimeout)
		waiting, err := w.Store.WaitingRequests(reading, slices.Collect(maps.Keys(w.postponed)), txn.LargestGroup)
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
	ctx, cancel := context.WithTimeout(ctx, txn.DatabaseTimeout)
	defer cancel()
	inUse, err := w.Store.RequestsInUse(ctx)
	if err != nil && !errors.Is(err, store.ErrUnavailable) { // The other workers report an outage.
		w.Log.Warn("checking for SQL requests failed, and will be tried again", "error", err)
	}
	return inUse
}

// handleAll works for different users at once, so that their commands share transactions. An erasure runs by itself:
// it reaches every user of the erased addresses, and must spare somebody who signs up with one after it.
func (w *Worker) handleAll(ctx context.Context, waiting []*store.Request) {
	byUser := map[string][]*store.Request{}
	flush := func() {
		var working sync.WaitGroup
		for _, ofUser := range byUser {
			working.Go(func() { w.handleInOrder(ctx, ofUser...) })
		}
		working.Wait()
		clear(byUser)
	}
	for _, request := range waiting {
		if request.Kind == store.ErasureRequest {
			flush()
			w.handleInOrder(ctx, request)
		} else {
			byUser[request.UserID] = append(byUser[request.UserID], request)
		}
	}
	flush()
}

// handleInOrder takes the requests of one user.
func (w *Worker) handleInOrder(ctx context.Context, requests ...*store.Request) {
	userID := requests[0].UserID
	w.mu.Lock()
	_, isPostponed := w.postponed[userID]
	w.mu.Unlock()
	for _, request := range requests {
		if isPostponed || ctx.Err() != nil {
			return
		}
		if err := w.handle(ctx, request); err != nil {
			w.mu.Lock()
			w.postponed[userID], isPostponed = time.Now(), true
			w.mu.Unlock()
		}
	}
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
		ctx = audit.Begin(ctx, author, "erase", "Erase a user, by request_erasure")
		if _, err := w.Eraser.Erase(ctx, "", request.UserID, store.KeepFingerprint); err != nil {
			return err
		}
		// An erasure takes several transactions. If it is cut off, the request is still there to finish it.
		return w.Commits.Do(ctx, txn.Scope{}, (*txn.Tx).DeleteRequests)
	}
	asked, err := api.ParseSQLRequest(request)
	if err != nil {
		return err
	}
	_, _, err = w.Verifications.Verify(audit.WithAuthor(ctx, author), asked)
	return err
}
