package api

import (
	"context"
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/events"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/optin"
)

func (a *api) registerEvents() {
	route(a, access.Events, "GET /v1/events", http.StatusOK, "list-events",
		"Read the feed of every change", a.listEvents, auditedHourly)
	route(a, access.Manage, "POST /v1/webhooks/replay", http.StatusAccepted, "replay-webhooks",
		"Send the events after a number again", a.replayWebhooks)
}

// FeedEvent is an entry of the feed, and the body of a webhook.
type FeedEvent struct {
	ID         string    `json:"id"`
	Seq        int       `json:"seq" doc:"Rises in the order of commits. Numbers may be skipped."`
	Type       string    `json:"type"`
	OccurredAt time.Time `json:"occurred_at"`
	List       *string   `json:"list" doc:"The list of a subscription's event. Null in a global opt-out, and in other events."`
	Data       any       `json:"data" doc:"The subject as it is now, which may be later than the event. Only its ID once it has been erased or pruned."`
}

// Gone is a subject that has been erased or pruned.
type Gone struct {
	ID string `json:"id"`
}

func (a *api) showEvent(ctx context.Context, event events.Event) FeedEvent {
	shown := FeedEvent{
		ID: event.ID.String(), Seq: event.Seq, Type: string(event.Type), OccurredAt: event.OccurredAt,
		List: textOrNull(event.List),
		Data: Gone{event.SubjectID.String()},
	}
	switch {
	case event.Attempt != nil:
		shown.Data = showVerification(event.Attempt)
	case event.Refused != nil:
		shown.Data = showRefusedRequest(event.Refused)
	case event.Subscriber != nil:
		shown.Data = a.showSubscriber(ctx, event.Subscriber)
	}
	return shown
}

// EventEncoder writes events as the feed shows them. They go to the operator's own endpoints, and so have unsubscribe URLs.
func EventEncoder(subscribers *optin.Subscribers, origin string) func(events.Event) ([]byte, error) {
	a := &api{Options: Options{Subscribers: subscribers, Origin: origin}}
	ctx := withUnsubscribeURLs(context.Background())
	return func(event events.Event) ([]byte, error) { return json.Marshal(a.showEvent(ctx, event)) }
}

type listEventsInput struct {
	After string `query:"after" doc:"The seq of the last event that you have handled. Without it, the feed starts with the oldest that is kept."`
	Limit int    `query:"limit" default:"100" minimum:"1" maximum:"1000"`
}

func (a *api) listEvents(ctx context.Context, in *listEventsInput) (*reply[List[FeedEvent]], error) {
	after, err := strconv.Atoi(in.After)
	if in.After == "" {
		after, _, err = a.Feed.Span(ctx)
	} else if err != nil || after < 0 {
		err = httperror.InvalidField("after", "after must be the seq of an event.")
	}
	if err != nil {
		return nil, err
	}
	found, more, err := a.Feed.Events(ctx, after, in.Limit)
	show := func(event events.Event) FeedEvent { return a.showEvent(ctx, event) }
	return pageOf(found, more, show, func(event events.Event) string { return strconv.Itoa(event.Seq) }), err
}

type replayInput struct {
	Body struct {
		After int    `json:"after" minimum:"0" doc:"The seq of the last event that need not be sent again."`
		URL   string `json:"url,omitempty" doc:"One endpoint, as in the settings. Without it, all."`
	}
}

// Replay says how many endpoints receive the events again.
type Replay struct {
	Endpoints int `json:"endpoints"`
}

func (a *api) replayWebhooks(ctx context.Context, in *replayInput) (*reply[Replay], error) {
	endpoints, err := a.Webhooks.Replay(ctx, in.Body.URL, in.Body.After)
	return &reply[Replay]{Replay{endpoints}}, err
}
