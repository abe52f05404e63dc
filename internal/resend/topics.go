package resend

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/outbox"
)

// Topic is something that a contact can join or leave.
type Topic struct {
	ID, Name string
	// OptInByDefault topics reach every contact who has not left them, which
	// defeats double opt-in.
	OptInByDefault bool
	// Public topics show on every contact's page at Resend, and the others only to those who are opted in.
	// It is also set if Resend does not say.
	Public bool
	// CreatedAt is zero if Resend does not say.
	CreatedAt time.Time
}

type subscription string

const (
	optIn  subscription = "opt_in"
	optOut subscription = "opt_out"
)

func (s subscription) known() bool { return s == optIn || s == optOut }

// choice is one contact's state in one topic.
type choice struct {
	ID           string       `json:"id"`
	Subscription subscription `json:"subscription"`
}

func (c choice) cursor() string {
	if !c.Subscription.known() {
		return ""
	}
	return c.ID
}

func byTopic(choices []choice) map[string]bool {
	optedIn := make(map[string]bool, len(choices))
	for _, c := range choices {
		optedIn[c.ID] = c.Subscription == optIn
	}
	return optedIn
}

type topicJSON struct {
	ID, Name, Visibility string
	Default              subscription `json:"default_subscription"`
	CreatedAt            string       `json:"created_at"`
}

func (t topicJSON) cursor() string { return choice{t.ID, t.Default}.cursor() }

// SetTopics writes the contact's choice for each topic ID in optedIn. With none
// to write, it only reads whether the contact is there.
func (t *Turn) SetTopics(ctx context.Context, ref string, optedIn map[string]bool) (found bool, failure *outbox.Failure) {
	if len(optedIn) == 0 {
		contact, failure := t.Contact(ctx, ref)
		return contact != nil, failure
	}
	var choices []choice
	for _, id := range slices.Sorted(maps.Keys(optedIn)) {
		c := choice{ID: id, Subscription: optOut}
		if optedIn[id] {
			c.Subscription = optIn
		}
		choices = append(choices, c)
	}
	return t.do(ctx, exchange{
		method: http.MethodPatch, path: []string{"contacts", ref, "topics"}, body: choices, aboutContact: true,
	})
}

// ContactTopics reads the contact's topics, by ID. One that the contact never
// touched may be absent or show its default, and a write can take seconds to show.
func (t *Turn) ContactTopics(
	ctx context.Context, ref string,
) (optedIn map[string]bool, found bool, failure *outbox.Failure) {
	choices, found, failure := readAll[choice](ctx, t, exchange{
		path: []string{"contacts", ref, "topics"}, aboutContact: true,
	})
	if !found {
		return nil, false, failure
	}
	return byTopic(choices), true, nil
}

// Topics reads all of the team's topics.
func (t *Turn) Topics(ctx context.Context) ([]Topic, *outbox.Failure) {
	items, _, failure := readAll[topicJSON](ctx, t, exchange{path: []string{"topics"}})
	var topics []Topic
	for _, item := range items {
		topics = append(topics, Topic{
			ID: item.ID, Name: item.Name, OptInByDefault: item.Default == optIn,
			Public: item.Visibility != "private", CreatedAt: parseTime(item.CreatedAt),
		})
	}
	return topics, failure
}
