package optin

import (
	"bytes"
	"context"
	"slices"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
)

// OfAddress returns a page of an address's verifications, whichever users they are for.
func (s *Verifications) OfAddress(ctx context.Context, email string, page store.Page) ([]*attempt.Attempt, error) {
	of, err := parseReachable(ctx, email)
	if err != nil {
		return nil, err
	}
	// The daily cap and retention keep an address's attempts few, so the page is cut here.
	found, err := s.Store.AttemptsOfAddress(ctx, of)
	found = slices.DeleteFunc(found, func(a *attempt.Attempt) bool {
		return a.Flow != attempt.Verification || bytes.Compare(a.ID[:], page.After[:]) <= 0
	})
	slices.SortFunc(found, func(a, b *attempt.Attempt) int { return bytes.Compare(a.ID[:], b.ID[:]) })
	found = found[:min(len(found), page.Limit)]
	for _, a := range found {
		s.attempts.Refresh(a)
	}
	return found, err
}
