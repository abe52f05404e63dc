package client

import (
	"cmp"
	"context"
	"encoding/json"
	"iter"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// EventType is what changed. A later server may have more of them.
type EventType string

// The types of event.
const (
	EventVerificationCreated         EventType = "verification.created"
	EventVerificationDeliveryChanged EventType = "verification.delivery_changed"
	EventVerificationConsumed        EventType = "verification.consumed"
	EventVerificationExpired         EventType = "verification.expired"
	EventVerificationRefused         EventType = "verification.refused"
	EventSubscriptionRequested       EventType = "subscription.requested"
	EventSubscriptionConfirmed       EventType = "subscription.confirmed"
	EventSubscriptionImported        EventType = "subscription.imported"
	EventSubscriptionUnsubscribed    EventType = "subscription.unsubscribed"
	EventSubscriberSuppressed        EventType = "subscriber.suppressed"
	EventSubscriberUnsuppressed      EventType = "subscriber.unsuppressed"
	EventSubscriberErased            EventType = "subscriber.erased"
)

// Event is an entry of the feed, or a webhook.
type Event struct {
	ID string `json:"id"`
	// Seq rises in the order of commits. Numbers may be skipped.
	Seq        int64     `json:"seq"`
	Type       EventType `json:"type"`
	OccurredAt time.Time `json:"occurred_at"`
	// List is that of a subscription's event, and empty in a global opt-out.
	List string `json:"list"`
	// Data is the subject's raw JSON, so that an event can be stored and read again.
	Data json.RawMessage `json:"data"`

	// SubjectID is the ID of the verification or the subscriber.
	SubjectID string `json:"-"`
	// One of these is the subject as it was when the event was read or sent, which may be later
	// than the event. Both are nil once it has been erased or pruned, and for a refused SQL request, which is in Data.
	Verification *Verification `json:"-"`
	Subscriber   *Subscriber   `json:"-"`
}

// UnmarshalJSON also reads the subject.
func (e *Event) UnmarshalJSON(text []byte) error {
	type plain Event
	*e = Event{}
	if err := json.Unmarshal(text, (*plain)(e)); err != nil {
		return err
	}
	var subject struct{ ID, Email string }
	if err := json.Unmarshal(e.Data, &subject); err != nil {
		return err
	}
	e.SubjectID = subject.ID
	switch family, _, _ := strings.Cut(string(e.Type), "."); {
	case subject.Email == "":
	case family == "verification":
		return json.Unmarshal(e.Data, &e.Verification)
	case family == "subscription" || family == "subscriber":
		return json.Unmarshal(e.Data, &e.Subscriber)
	}
	return nil
}

// Events yields the feed in order, from after a Seq to its present end. From 0, it starts with the
// oldest event that is kept. It ends after an error, which is ErrFeedPositionGone if events may have been missed.
func (c *Client) Events(ctx context.Context, after int64) iter.Seq2[*Event, error] {
	query := url.Values{}
	if after != 0 {
		query.Set("after", strconv.FormatInt(after, 10))
	}
	return each[Event](ctx, c, "/v1/events", query)
}

// FollowEvents is like Events, but keeps polling at each interval, which is a second if zero. It stops with the
// context's error, or with one that outlasted the retries. To continue, call it again with the last Seq that you
// handled.
func (c *Client) FollowEvents(ctx context.Context, after int64, interval time.Duration) iter.Seq2[*Event, error] {
	return func(yield func(*Event, error) bool) {
		for last := after; ; {
			for event, err := range c.Events(ctx, last) {
				if err == nil {
					last = event.Seq
				}
				if !yield(event, err) || err != nil {
					return
				}
			}
			if err := sleep(ctx, cmp.Or(interval, time.Second)); err != nil {
				yield(nil, err)
				return
			}
		}
	}
}

// ReplayWebhooks sends the events after a Seq again, to the endpoint with the URL, or to all if it is empty.
// It returns how many endpoints that is.
func (c *Client) ReplayWebhooks(ctx context.Context, after int64, endpointURL string) (int, error) {
	replay, err := call[struct{ Endpoints int }](ctx, c, post("/v1/webhooks/replay", struct {
		After int64  `json:"after"`
		URL   string `json:"url,omitempty"`
	}{after, endpointURL}))
	if err != nil {
		return 0, err
	}
	return replay.Endpoints, nil
}
