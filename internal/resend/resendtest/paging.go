package resendtest

import (
	"math"
	"net/http"
	"slices"
	"strconv"
)

const (
	maxPage = 100
	// Without a limit, Resend's older lists give everything and its newer ones 20.
	everything, shortPage = math.MaxInt, 20
)

// listing is a list held oldest first. A page starts at its cursor's index, so
// that reading all the pages takes linear time.
type listing struct {
	length int
	// item gives nil for a place that is not part of the list.
	item func(int) object
	// indexOf gives -1 for an unknown ID.
	indexOf func(id string) int
}

func listingOf(items []object) listing {
	return listing{
		length: len(items),
		item:   func(i int) object { return items[i] },
		indexOf: func(id string) int {
			return slices.IndexFunc(items, func(item object) bool { return item["id"] == id })
		},
	}
}

// page answers newest first.
func (l listing) page(c *call, limit int) reply {
	query := c.URL.Query()
	if query.Has("limit") {
		limit, _ = strconv.Atoi(query.Get("limit"))
		if limit < 1 || limit > maxPage {
			return invalid("The `limit` parameter must be between 1 and %d.", maxPage).reply()
		}
	}
	cursor, step := l.length, -1
	switch {
	case query.Has("after") && query.Has("before"):
		return invalid("Only one of `after` and `before` can be used.").reply()
	case query.Has("after"):
		cursor = l.indexOf(query.Get("after"))
	case query.Has("before"):
		cursor, step = l.indexOf(query.Get("before")), 1
	}
	if cursor < 0 {
		return invalid("The pagination cursor is invalid.").reply()
	}

	data, more := []object{}, false
	for i := cursor + step; i >= 0 && i < l.length && !more; i += step {
		switch item := l.item(i); {
		case item == nil:
		case len(data) == limit:
			more = true
		default:
			data = append(data, item)
		}
	}
	if step > 0 {
		slices.Reverse(data)
	}
	return jsonReply(http.StatusOK, object{"object": "list", "has_more": more, "data": data})
}
