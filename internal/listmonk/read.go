package listmonk

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/outbox"
)

const (
	// PageSize is how many subscribers a full page has.
	PageSize = 500
	// maxAddressBytes keeps a request's URL below the 8 KB that common proxies allow.
	maxAddressBytes = 3000
)

// Subscriber is an address at listmonk.
type Subscriber struct {
	ID        int            `json:"id"`
	Email     string         `json:"email"`
	Name      string         `json:"name"`
	Status    string         `json:"status"`
	CreatedAt time.Time      `json:"created_at"`
	UpdatedAt time.Time      `json:"updated_at"`
	Lists     []Subscription `json:"lists"`
}

// IsBlocklisted reports whether the subscriber gets no campaign on any list.
func (s *Subscriber) IsBlocklisted() bool { return s.Status == "blocklisted" }

// Subscription is a subscriber's place on a list.
type Subscription struct {
	ListID    int       `json:"id"`
	OptIn     string    `json:"optin"`
	Status    string    `json:"subscription_status"`
	UpdatedAt time.Time `json:"subscription_updated_at"`
}

// IsUnsubscribed reports whether the subscriber has left the list.
func (s Subscription) IsUnsubscribed() bool { return s.Status == "unsubscribed" }

// IsMailed reports whether the list's campaigns go to the subscriber, unless they are blocklisted.
func (s Subscription) IsMailed() bool {
	return s.Status == "confirmed" || s.Status == "unconfirmed" && s.OptIn != "double"
}

// Filter is an SQL condition, which is how listmonk's API picks subscribers.
type Filter string

// Everyone picks all subscribers.
const Everyone Filter = "TRUE"

// ChangedWithin picks those whose row or subscriptions listmonk has dated lately, by its own clock.
func ChangedWithin(period time.Duration) Filter {
	return Filter(fmt.Sprintf(`subscribers.id IN (SELECT id FROM subscribers WHERE %[1]s`+
		` UNION SELECT subscriber_id FROM subscriber_lists WHERE %[1]s)`,
		fmt.Sprintf(`updated_at > now() - interval '%d seconds'`, int64(period.Seconds()))))
}

// BlockedOrBounced picks those who may have been stopped without a date. listmonk updates
// no time when a bounce blocklists or unsubscribes somebody, or when a reader blocklists themselves.
const BlockedOrBounced Filter = `(subscribers.status = 'blocklisted' OR subscribers.id IN (SELECT subscriber_id FROM bounces))`

// Checksum changes when the subscriber is blocklisted or leaves a list. See HasChecksum.
func (s *Subscriber) Checksum() (sum int64) {
	if s.IsBlocklisted() {
		sum += int64(s.ID)
	}
	for _, subscription := range s.Lists {
		if subscription.IsUnsubscribed() {
			sum += int64(s.ID)
		}
	}
	return sum
}

// HasChecksum reports whether the checksums of all who are BlockedOrBounced add up to sum. It saves listing them.
func (c *Client) HasChecksum(ctx context.Context, sum int64) (bool, *outbox.Failure) {
	differs := fmt.Sprintf(`(SELECT coalesce(sum(subscribers.id * ((subscribers.status = 'blocklisted')::int +`+
		` (SELECT count(*) FROM subscriber_lists WHERE subscriber_id = subscribers.id AND status = 'unsubscribed'))), 0)`+
		` FROM subscribers WHERE %s) <> %d`, BlockedOrBounced, sum)
	found, failure := c.query(ctx, differs, "asc", 1)
	return len(found.Results) == 0, failure
}

// BounceType is how listmonk files a bounce.
type BounceType string

// The types that say more than that one mail failed.
const (
	HardBounce BounceType = "hard"
	Complaint  BounceType = "complaint"
)

// HasBounced reports whether listmonk has a bounce of the subscriber that is newer than since.
func (c *Client) HasBounced(ctx context.Context, id int, kind BounceType, since time.Time) (bool, *outbox.Failure) {
	condition := fmt.Sprintf(`subscribers.id IN (SELECT subscriber_id FROM bounces`+
		` WHERE subscriber_id = %d AND type = '%s' AND created_at > '%s')`, id, kind, since.UTC().Format(time.RFC3339Nano))
	found, failure := c.query(ctx, condition, "asc", 1)
	return len(found.Results) > 0, failure
}

// Page returns up to PageSize subscribers whose IDs follow afterID, in order.
func (c *Client) Page(ctx context.Context, filter Filter, afterID int) ([]Subscriber, *outbox.Failure) {
	found, failure := c.query(ctx, fmt.Sprintf("subscribers.id > %d AND %s", afterID, filter), "asc", PageSize)
	return found.Results, failure
}

// Count returns how many subscribers have an ID up to maxID, and the highest of those IDs.
func (c *Client) Count(ctx context.Context, maxID int) (count, lastID int, _ *outbox.Failure) {
	found, failure := c.query(ctx, fmt.Sprintf("subscribers.id <= %d", maxID), "desc", 1)
	if len(found.Results) == 0 {
		return 0, 0, failure
	}
	return found.Total, found.Results[0].ID, failure
}

// Find returns the subscribers with any of the addresses, which must be in lower case. The oldest come first.
func (c *Client) Find(ctx context.Context, emails ...string) (found []Subscriber, _ *outbox.Failure) {
	for len(emails) > 0 {
		count := 1
		for size := len(emails[0]); count < len(emails) && size+len(emails[count]) < maxAddressBytes; count++ {
			size += 1 + len(emails[count])
		}
		// In hexadecimal an address cannot end the SQL string, nor look like one of listmonk's %placeholders%.
		// Without COLLATE the decoded text does not match the index, and PostgreSQL reads every row.
		condition := fmt.Sprintf(`lower(subscribers.email) = ANY(string_to_array(`+
			`convert_from(decode('%x', 'hex'), 'UTF8') COLLATE "default", ' '))`, strings.Join(emails[:count], " "))
		page, failure := c.query(ctx, condition, "asc", count)
		if failure != nil {
			return nil, failure
		}
		found, emails = append(found, page.Results...), emails[count:]
	}
	slices.SortFunc(found, func(a, b Subscriber) int { return cmp.Compare(a.ID, b.ID) })
	return found, nil
}

type subscribersPage struct {
	Results []Subscriber `json:"results"`
	Total   int          `json:"total"`
	Query   string       `json:"query"`
}

func (c *Client) query(ctx context.Context, condition, order string, limit int) (page subscribersPage, _ *outbox.Failure) {
	query := url.Values{"query": {condition}, "order": {order}, "per_page": {strconv.Itoa(limit)}}
	failure := c.call(ctx, http.MethodGet, "/api/subscribers?"+query.Encode(), nil, &page)
	switch {
	case failure == nil && page.Query != condition: // An empty answer must not pass for "deleted".
		return subscribersPage{}, notListmonk("its answer is not to the question that was asked")
	case failure != nil && failure.IsFinal(): // listmonk also answers 400 while its database is down.
		failure.Verdict = outbox.Unavailable
	}
	return page, failure
}
