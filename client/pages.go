package client

import (
	"context"
	"iter"
	"maps"
	"net/url"
	"time"
)

// each yields the items of a list, and fetches a page when it gets to it. An error is the last thing that it yields.
func each[T any](ctx context.Context, c *Client, path string, query url.Values) iter.Seq2[*T, error] {
	return eachOf[T](ctx, c, get(path), query)
}

// eachOf is each for any request, such as a search with an address in its body.
func eachOf[T any](ctx context.Context, c *Client, r request, query url.Values) iter.Seq2[*T, error] {
	type page struct {
		Data []*T   `json:"data"`
		Next string `json:"next"`
	}
	return func(yield func(*T, error) bool) {
		query := maps.Clone(query)
		for {
			next := r
			next.path += "?" + query.Encode()
			got, err := call[page](ctx, c, next)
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

// queryOf leaves out the parameters that are empty.
func queryOf(parameters map[string]string) url.Values {
	query := url.Values{}
	for name, value := range parameters {
		if value != "" {
			query.Set(name, value)
		}
	}
	return query
}

// timeParameter is empty for the zero time.
func timeParameter(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.Format(time.RFC3339Nano)
}

func orderParameter(newestFirst bool) string {
	if newestFirst {
		return "newest"
	}
	return "oldest"
}
