package txn

import (
	"context"
	"errors"
	"slices"

	"github.com/assent-mail/assent/internal/store"
)

// ErrRequestHandled means that another replica has handled the context's SQL request, or an erasure has deleted it.
var ErrRequestHandled = errors.New("the SQL request no longer waits")

type requestKey struct{}

// ForRequest marks the commands that run with this context as the work of a SQL request. Each is refused with
// ErrRequestHandled unless the request still waits. So a replica that has fallen behind
// can neither repeat a request, nor apply it after one that was made later.
func ForRequest(ctx context.Context, request *store.Request) context.Context {
	return context.WithValue(ctx, requestKey{}, request)
}

// RequestOf returns the request that was given to ForRequest, or nil.
func RequestOf(ctx context.Context) *store.Request {
	request, _ := ctx.Value(requestKey{}).(*store.Request)
	return request
}

// Requests covers SQL requests, which their user's lock guards.
func Requests(requests ...*store.Request) (scope Scope) {
	for _, request := range requests {
		scope.names.Locks = append(scope.names.Locks, userLock(request.UserID))
		scope.names.Requests = append(scope.names.Requests, request.ID)
	}
	return scope
}

func whileWaiting[T any](request *store.Request, decide func(*Tx) (T, error)) func(*Tx) (T, error) {
	return func(tx *Tx) (T, error) {
		if tx.waitingRequest(request) == nil {
			return *new(T), ErrRequestHandled
		}
		return decide(tx)
	}
}

func (tx *Tx) waitingRequest(read *store.Request) *store.Request {
	require(slices.Contains(tx.scope.names.Requests, read.ID), "Requests")
	if request := tx.set.Requests[read.ID]; request != nil && request.Reason == "" {
		return request
	}
	return nil
}

// DeleteRequests deletes the SQL requests in the command's scope. Most commands have none.
func (tx *Tx) DeleteRequests() {
	for _, id := range tx.scope.names.Requests {
		delete(tx.set.Requests, id)
		tx.set.Erase.Requests = append(tx.set.Erase.Requests, id)
	}
}

// RefuseRequest ends a SQL request, if it still waits, and drops its address and options.
func (tx *Tx) RefuseRequest(read *store.Request, refusal store.Refusal) {
	if request := tx.waitingRequest(read); request != nil {
		request.Email, request.Options, request.Refusal = "", "", refusal
		tx.set.refused = append(tx.set.refused, request)
	}
}
