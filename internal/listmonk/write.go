package listmonk

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/assent-mail/assent/internal/outbox"
)

// Profile is what campaigns can say about a subscriber.
type Profile struct {
	// Name is left as it is if it is empty. For a new subscriber, listmonk then makes one from the address.
	Name string `json:"name,omitempty"`
	// Attributes are merged into those that the subscriber has.
	Attributes map[string]string `json:"attribs,omitzero"`
}

type subscriberBody struct {
	Profile
	Email string `json:"email,omitempty"`
	Lists []int  `json:"lists,omitempty"`
	// Status is sent even when it is empty. If it is left out, listmonk
	// writes back the status that it read a moment before, which can undo a blocklisting.
	Status string `json:"status"`
	// Preconfirm must always be true, or listmonk sends an opt-in mail for every list that is unconfirmed.
	Preconfirm bool `json:"preconfirm_subscriptions"`
}

// Create adds a subscriber who is confirmed on the lists. It fails if the address is there already.
// listmonk ignores a list that does not exist.
func (c *Client) Create(ctx context.Context, email string, profile Profile, lists []int) *outbox.Failure {
	if profile.Attributes == nil { // Otherwise listmonk would store null in place of an object.
		profile.Attributes = map[string]string{}
	}
	return c.call(ctx, http.MethodPost, "/api/subscribers", subscriberBody{profile, email, lists, "enabled", true}, nil)
}

// SetProfile changes neither the subscriber's status nor their lists.
func (c *Client) SetProfile(ctx context.Context, id int, profile Profile) *outbox.Failure {
	return c.call(ctx, http.MethodPatch, subscriberPath(id), subscriberBody{Profile: profile, Preconfirm: true}, nil)
}

// Enable takes a subscriber off the blocklist. Any list that they have not left then mails them again.
func (c *Client) Enable(ctx context.Context, id int) *outbox.Failure {
	return c.call(ctx, http.MethodPatch, subscriberPath(id), subscriberBody{Status: "enabled", Preconfirm: true}, nil)
}

// Blocklist also unsubscribes from every list.
func (c *Client) Blocklist(ctx context.Context, id int) *outbox.Failure {
	return c.call(ctx, http.MethodPut, subscriberPath(id)+"/blocklist", nil, nil)
}

// Delete succeeds for a subscriber who is gone already.
func (c *Client) Delete(ctx context.Context, id int) *outbox.Failure {
	return c.call(ctx, http.MethodDelete, subscriberPath(id), nil, nil)
}

func subscriberPath(id int) string { return fmt.Sprintf("/api/subscribers/%d", id) }

type listsBody struct {
	Action string `json:"action"`
	IDs    []int  `json:"ids,omitempty"`
	Query  string `json:"query,omitempty"`
	Lists  []int  `json:"target_list_ids"`
	Status string `json:"status,omitempty"`
}

// Unsubscribe does nothing for a list that the subscriber is not on.
func (c *Client) Unsubscribe(ctx context.Context, id int, lists []int) *outbox.Failure {
	body := listsBody{Action: "unsubscribe", IDs: []int{id}, Lists: lists}
	return c.call(ctx, http.MethodPut, "/api/subscribers/lists", body, nil)
}

// Add gives the subscriber a status on those of the lists where they have no subscription, unless they are blocklisted.
// It picks them by a query because that call never overwrites an unsubscribe, while the call that takes IDs does.
func (c *Client) Add(ctx context.Context, id int, lists []int, status string) *outbox.Failure {
	query := fmt.Sprintf(`subscribers.id = %d AND subscribers.status <> 'blocklisted'`, id)
	return c.changeByQuery(ctx, listsBody{Action: "add", Query: query, Lists: lists, Status: status})
}

// Remove deletes a subscription, but only if it has not been updated since it was read.
func (c *Client) Remove(ctx context.Context, id, list int, updatedAt time.Time) *outbox.Failure {
	query := fmt.Sprintf(`subscribers.id IN (SELECT subscriber_id FROM subscriber_lists`+
		` WHERE subscriber_id = %d AND list_id = %d AND updated_at = '%s')`, id, list, updatedAt.UTC().Format(time.RFC3339Nano))
	return c.changeByQuery(ctx, listsBody{Action: "remove", Query: query, Lists: []int{list}})
}

func (c *Client) changeByQuery(ctx context.Context, body listsBody) *outbox.Failure {
	return c.call(ctx, http.MethodPut, "/api/subscribers/query/lists", body, nil)
}
