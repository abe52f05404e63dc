package client

import (
	"context"
	"iter"
	"maps"
	"net/url"
)

// each yields the items of a list, and fetches a page when it gets to it. An error is the last thing that it yields.
func each[T any](ctx context.Context, c *Client, path string, query url.Values) iter.Seq2[*T, error] {
	type page struct {
		Data []*T   `json:"data"`
		Next string `json:"next"`
	}
	return func(yield func(*T, error) bool) {
		query := maps.Clone(query)
		for {
			got, err := call[page](ctx, c, get(path+"?"+query.Encode()))
			if err != nil {
				yield(nil, err)
				return
			}
			for _, item := range got.Data {
				if !yield(item, nil) {
					return
				}
			}
			if got.Next == "" {
				return
			}
			query.Set("after", got.Next)
		}
	}
}
