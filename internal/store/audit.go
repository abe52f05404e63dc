package store

import (
	"context"

	"github.com/assent-mail/assent/internal/audit"
)

// Audit keeps the lines that say who did what. Every write outside Transact first stores its context's line.
type Audit interface {
	// StoreAuditLine stores the context's line, unless it has none or that has been stored.
	StoreAuditLine(ctx context.Context) error
	AuditLines(ctx context.Context, filter audit.Filter, page Page) ([]*audit.Line, error)
}
