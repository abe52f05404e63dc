package sqlstore

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
)

var requests = newTable("sql_requests", "", []column[store.Request]{
	{"id", key, func(r *store.Request) any { return &r.ID }},
	{"requested_at", fixed, func(r *store.Request) any { return &r.RequestedAt }},
	{"kind", fixed, func(r *store.Request) any { return (*string)(&r.Kind) }},
	{"role", fixed, func(r *store.Request) any { return &r.Role }},
	{"user_id", fixed, func(r *store.Request) any { return &r.UserID }},
	{"idempotency_key", fixed, func(r *store.Request) any { return &r.IdempotencyKey }},
	{"email", mutable, func(r *store.Request) any { return &r.Email }},
	{"options", mutable, func(r *store.Request) any { return &r.Options }},
	{"fingerprint", mutable, func(r *store.Request) any { return &r.Fingerprint }},
	{"reason", mutable, func(r *store.Request) any { return &r.Reason }},
	{"detail", mutable, func(r *store.Request) any { return &r.Detail }},
})

var selectRequests = `SELECT ` + requests.selected + ` FROM sql_requests `

// isWaitingErasure is written so that only the index by user can serve it, and not the one of all that wait.
// Only an erasure has no key.
const isWaitingErasure = `idempotency_key IS NULL AND coalesce(reason, '') = ''`

// RequestsInUse implements store.Requests.
func (s *Store) RequestsInUse(ctx context.Context) (inUse bool, err error) {
	condition := s.driver.Dialect().RequestsInUse
	if condition == "" {
		return false, nil
	}
	err = s.driver.Read(ctx, Query{SQL: `SELECT ` + condition, Row: func(scan Scan) error { return scan(&inUse) }})
	return inUse, err
}

// WaitingRequests implements store.Requests. It has no cursor, because a lower number may commit after a higher one.
func (s *Store) WaitingRequests(ctx context.Context, exceptUsers []string, limit int) ([]*store.Request, error) {
	return requests.all(ctx, s.driver.Read, selectRequests+`WHERE reason IS NULL
		AND (user_id `+fmt.Sprintf(s.driver.Dialect().InTexts, "$1")+`) IS NOT TRUE ORDER BY seq LIMIT $2`, exceptUsers, limit)
}

// WaitingVerifications implements store.Requests.
func (s *Store) WaitingVerifications(ctx context.Context, exceptUsers []string, limit int) ([]*store.Request, error) {
	return requests.all(ctx, s.driver.Read, selectRequests+`WHERE reason IS NULL AND kind = 'verification'
		AND (user_id `+fmt.Sprintf(s.driver.Dialect().InTexts, "$1")+`) IS NOT TRUE
		AND seq < coalesce((SELECT min(seq) FROM sql_requests AS erasure
			WHERE erasure.user_id = sql_requests.user_id AND `+isWaitingErasure+`), seq + 1)
		ORDER BY seq LIMIT $2`, exceptUsers, limit)
}

// WaitingErasures implements store.Requests.
func (s *Store) WaitingErasures(ctx context.Context, userIDs []string) ([]*store.Request, error) {
	return requests.all(ctx, s.driver.Read, selectRequests+`WHERE user_id `+
		fmt.Sprintf(s.driver.Dialect().InTexts, "$1")+` AND `+isWaitingErasure, userIDs)
}

// RefusedRequests implements store.Requests.
func (s *Store) RefusedRequests(ctx context.Context, userID string, fingerprints []string) ([]*store.Request, error) {
	return requests.all(ctx, s.driver.Read, selectRequests+`WHERE user_id = $1 AND reason IS NOT NULL
		UNION ALL `+selectRequests+`WHERE fingerprint `+fmt.Sprintf(s.driver.Dialect().InTexts, "$2")+`
		AND (user_id = $1) IS NOT TRUE ORDER BY 2`, userID, fingerprints)
}

// RequestsByID implements store.Requests.
func (s *Store) RequestsByID(ctx context.Context, ids []uuid.UUID) ([]*store.Request, error) {
	return requests.all(ctx, s.driver.Read, s.loads.requests, ids)
}
