package store

import (
	"context"
	"time"

	"github.com/google/uuid"
)

// Requests reads what applications have asked for through the SQL functions.
type Requests interface {
	// RequestsInUse reports whether the functions have been granted to a role, or were ever called.
	RequestsInUse(ctx context.Context) (bool, error)
	// WaitingRequests are the oldest that have been committed, in the order of their calls.
	WaitingRequests(ctx context.Context, exceptUsers []string, limit int) ([]*Request, error)
	// WaitingVerifications leaves out the erasures, and what their own users have asked for after them.
	WaitingVerifications(ctx context.Context, exceptUsers []string, limit int) ([]*Request, error)
	// WaitingErasures are those of the users.
	WaitingErasures(ctx context.Context, userIDs []string) ([]*Request, error)
	// RefusedRequests are those of the user, or for an address with one of the fingerprints, oldest first.
	RefusedRequests(ctx context.Context, userID string, fingerprints []string) ([]*Request, error)
	RequestsByID(ctx context.Context, ids []uuid.UUID) ([]*Request, error)
}

// RequestKind says which function was called.
type RequestKind string

// The kinds of request.
const (
	VerificationRequest RequestKind = "verification"
	ErasureRequest      RequestKind = "erasure"
)

// Request is a call of a SQL function. Its arguments have been checked only for their length.
type Request struct {
	ID          uuid.UUID
	RequestedAt time.Time
	Kind        RequestKind
	// Role is the database user who called.
	Role                   string
	UserID, IdempotencyKey string
	// Email and Options, which is JSON, are kept only while the request waits.
	Email, Options string
	Refusal
}

// Refusal says why a request was not carried out. It is zero while the request waits.
type Refusal struct {
	// Reason is one of the API's error codes, and Detail says more.
	Reason, Detail string
	// Fingerprint lets the address's erasure find the request, whose user ID or key may give the address away.
	Fingerprint string
}
