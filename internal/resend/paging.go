package resend

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/assent-mail/assent/internal/outbox"
)

// pageSize is the most that Resend gives.
const pageSize = 100

// listed is an item of a list.
type listed interface {
	// cursor is the item's ID, or "" if the item lacks anything that we rely on.
	cursor() string
}

type page[T listed] struct {
	Data    []T   `json:"data"`
	HasMore *bool `json:"has_more"`
}

// readPage gives nil and nil if the list belongs to a contact that is missing.
func readPage[T listed](ctx context.Context, t *Turn, list exchange, after string) (*page[T], *outbox.Failure) {
	var p page[T]
	list.method, list.into = http.MethodGet, &p
	list.query = url.Values{"limit": {strconv.Itoa(pageSize)}}
	if after != "" {
		list.query.Set("after", after)
	}
	if found, failure := t.do(ctx, list); !found {
		return nil, failure
	}
	// A page that holds its own cursor, or promises more and has none, would never end.
	if p.Data == nil || (p.more() && len(p.Data) == 0) ||
		slices.ContainsFunc(p.Data, func(item T) bool { return item.cursor() == "" || item.cursor() == after }) {
		return nil, notResends()
	}
	return &p, nil
}

// more takes a full page without has_more as a reason to ask again.
func (p *page[T]) more() bool {
	if p.HasMore == nil {
		return len(p.Data) == pageSize
	}
	return *p.HasMore
}

func readAll[T listed](ctx context.Context, t *Turn, list exchange) (items []T, found bool, failure *outbox.Failure) {
	for after := ""; ; after = items[len(items)-1].cursor() {
		p, failure := readPage[T](ctx, t, list, after)
		if p == nil {
			return nil, false, failure
		}
		items = append(items, p.Data...)
		if !p.more() {
			return items, true, nil
		}
	}
}
