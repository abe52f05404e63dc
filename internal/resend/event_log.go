package resend

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/outbox"
)

// WebhookPath is where Assent takes Resend's webhooks.
const WebhookPath = "/webhooks/resend"

// LoggedEvent is an entry of a webhook's event log, which lists every event whether or not it was delivered.
type LoggedEvent struct {
	// ID is the one that a delivery of the event carries.
	ID, Type string
	At       time.Time
}

type loggedEventJSON struct {
	ID, Type  string
	CreatedAt string `json:"created_at"`
}

func (e loggedEventJSON) cursor() string {
	if parseTime(e.CreatedAt).IsZero() {
		return ""
	}
	return e.ID
}

// LoggingEndpoint returns the ID of the webhook whose log to read, or "" if there is none.
// Each of a team's webhooks gets the whole team's events, so any enabled one that leads to an Assent will do.
func (t *Turn) LoggingEndpoint(ctx context.Context) (id string, failure *outbox.Failure) {
	endpoints, failure := t.Endpoints(ctx)
	endpoints = slices.DeleteFunc(endpoints, func(e Endpoint) bool {
		u, err := url.Parse(e.URL)
		return err != nil || e.Status != "enabled" || !strings.HasSuffix(u.Path, WebhookPath)
	})
	if len(endpoints) == 0 {
		return "", failure
	}
	return slices.MaxFunc(endpoints, func(a, b Endpoint) int { return len(a.Events) - len(b.Events) }).ID, nil
}

// LoggedEvents reads up to 100 entries of a webhook's log, newest first. The next page comes after the last one's ID.
func (t *Turn) LoggedEvents(
	ctx context.Context, endpointID, after string,
) (events []LoggedEvent, more bool, failure *outbox.Failure) {
	p, failure := readPage[loggedEventJSON](ctx, t, exchange{path: []string{"webhooks", endpointID, "events"}}, after)
	if failure != nil {
		return nil, false, failure
	}
	for _, item := range p.Data {
		events = append(events, LoggedEvent{ID: item.ID, Type: item.Type, At: parseTime(item.CreatedAt)})
	}
	return events, p.more(), nil
}

// LoggedEvent reads what an entry's webhook says. It gives nil and nil if that is malformed or no longer kept,
// since asking again would not help.
func (t *Turn) LoggedEvent(ctx context.Context, endpointID, id string) (*Event, *outbox.Failure) {
	var read struct{ Payload json.RawMessage }
	_, failure := t.do(ctx, exchange{
		method: http.MethodGet, path: []string{"webhooks", endpointID, "events", id}, into: &read, alreadySo: isNotFound,
	})
	if failure != nil {
		return nil, failure
	}
	event, _ := parseEvent(id, read.Payload) // It is nil after an error.
	return event, nil
}

func isNotFound(e apiError) bool { return e.Status == http.StatusNotFound }
