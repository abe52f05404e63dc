package resend

import (
	"context"
	"time"

	"github.com/assent-mail/assent/internal/outbox"
)

// Suppression is an entry of the team's suppression list. Resend sends no mail to its address.
type Suppression struct {
	ID, Email string
	// Origin is bounce, complaint or manual.
	Origin    string
	CreatedAt time.Time
}

// OriginComplaint is the Origin of a spam complaint.
const OriginComplaint = "complaint"

type suppressionJSON struct {
	ID, Email, Origin string
	CreatedAt         string `json:"created_at"`
}

func (s suppressionJSON) cursor() string {
	if s.Email == "" || parseTime(s.CreatedAt).IsZero() {
		return ""
	}
	return s.ID
}

func (s suppressionJSON) suppression() Suppression {
	return Suppression{ID: s.ID, Email: s.Email, Origin: s.Origin, CreatedAt: parseTime(s.CreatedAt)}
}

// Suppressions reads up to 100 entries, newest first. The next page comes after the last one's ID.
// The routes began as a beta, so a team may be denied them (see IsDenial).
func (t *Turn) Suppressions(ctx context.Context, after string) (entries []Suppression, more bool, failure *outbox.Failure) {
	p, failure := readPage[suppressionJSON](ctx, t, exchange{path: []string{"suppressions"}}, after)
	if failure != nil {
		return nil, false, failure
	}
	for _, item := range p.Data {
		entries = append(entries, item.suppression())
	}
	return entries, p.more(), nil
}

// Suppression reads an entry by its ID, or by its address in lower case. It gives nil and nil for any 404.
func (t *Turn) Suppression(ctx context.Context, ref string) (*Suppression, *outbox.Failure) {
	read, failure := readIfThere[suppressionJSON](ctx, t, "suppressions", ref)
	if read == nil {
		return nil, failure
	}
	return new(read.suppression()), nil
}

// AddSuppression lists an address by hand. A repeat does no harm.
func (t *Turn) AddSuppression(ctx context.Context, email string) (id string, failure *outbox.Failure) {
	return t.create(ctx, "suppressions", map[string]string{"email": email})
}

// RemoveSuppression succeeds if the entry is gone, or was never there.
func (t *Turn) RemoveSuppression(ctx context.Context, ref string) *outbox.Failure {
	return t.remove(ctx, "suppressions", ref)
}
