package client

import (
	"context"
	"iter"
	"net/url"
	"strconv"
	"time"
)

// Search selects subscribers. A field that is empty matches any.
type Search struct {
	// Text is a part of the address or of the first name.
	Text          string
	List          string
	Status        SubscriptionStatus
	Source        string
	PolicyVersion string
	Since, Until  time.Time
	Suppressed    *bool
	// NewestFirst has no effect on an export.
	NewestFirst bool
}

func (s Search) query() url.Values {
	query := queryOf(map[string]string{
		"q": s.Text, "list": s.List, "status": string(s.Status), "source": s.Source, "policy_version": s.PolicyVersion,
		"since": timeParameter(s.Since), "until": timeParameter(s.Until),
	})
	if s.Suppressed != nil {
		query.Set("suppressed", strconv.FormatBool(*s.Suppressed))
	}
	return query
}

// SearchSubscribers yields the subscribers that match. It ends after an error.
func (c *Client) SearchSubscribers(ctx context.Context, search Search) iter.Seq2[*Subscriber, error] {
	query := search.query()
	query.Set("order", orderParameter(search.NewestFirst))
	return each[Subscriber](ctx, c, "/v1/subscribers", query)
}
