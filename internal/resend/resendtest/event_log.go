package resendtest

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// loggedEvent is an entry of the webhook's event log.
type loggedEvent struct {
	Webhook
	delivered, hidden bool
}

// Emit fires an event of any type and with any data, however malformed.
func (f *Fake) Emit(eventType string, data map[string]any) {
	f.locked(func() { f.emit(eventType, "", func() object { return data }) })
}

// HideInLog keeps an event out of the log for a time, so that it appears behind newer ones.
func (f *Fake) HideInLog(id string, hidden bool) {
	f.locked(func() { f.webhooks.log[f.loggedIndex(id)].hidden = hidden })
}

// loggedIndex gives -1 for an unknown ID. The fake's IDs count up, so the log is sorted by them.
func (f *Fake) loggedIndex(id string) int {
	byID := func(event loggedEvent, id string) int { return strings.Compare(event.ID, id) }
	if i, found := slices.BinarySearchFunc(f.webhooks.log, id, byID); found {
		return i
	}
	return -1
}

func (f *Fake) noteDelivery(id string) {
	if i := f.loggedIndex(id); i >= 0 {
		f.webhooks.log[i].delivered = true
	}
}

// describeLogged gives nil for an event that the log does not show yet.
func (f *Fake) describeLogged(i int) object {
	event := f.webhooks.log[i]
	if event.hidden || f.now().Sub(event.At) < f.options.LogLag {
		return nil
	}
	status := "attempting"
	if event.delivered {
		status = "success"
	}
	return object{"id": event.ID, "type": event.Type, "created_at": eventTime(event.At), "status": status}
}

// withEventLog serves only the log of the webhook that SetEndpoint made.
func (f *Fake) withEventLog(handle func(*call) reply) func(*call) reply {
	return func(c *call) reply {
		switch {
		case f.options.Unknowns.NoEventLog:
			return noRoute
		case c.PathValue("webhook") != numberedID(webhookIDPrefix, 0) || f.webhooks.endpoint.URL == "":
			return notFound("Webhook not found")
		case c.URL.Query().Has("before"):
			return invalid("The `before` parameter is not supported for this endpoint.").reply()
		}
		return handle(c)
	}
}

func (f *Fake) listLoggedEvents(c *call) reply {
	return listing{length: len(f.webhooks.log), item: f.describeLogged, indexOf: f.loggedIndex}.page(c, shortPage)
}

func (f *Fake) getLoggedEvent(c *call) reply {
	i := f.loggedIndex(c.PathValue("event"))
	if i < 0 || f.describeLogged(i) == nil {
		return notFound("Webhook event not found")
	}
	read := f.describeLogged(i)
	read["object"], read["next_attempt_at"] = "webhook_event", nil
	read["payload"] = json.RawMessage(f.webhooks.log[i].Body)
	return jsonReply(http.StatusOK, read)
}
