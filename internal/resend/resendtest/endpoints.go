package resendtest

import (
	"net/http"
	"slices"
)

// allEvents are the types that the fake makes.
var allEvents = []string{
	"contact.created", "contact.updated", "contact.deleted", "contact.topics.updated",
	"email.sent", "email.delivered", "email.bounced", "email.complained", "email.failed", "email.suppressed",
	"suppression.added", "suppression.removed",
}

// otherSecret signs for the endpoints of AddOtherEndpoint.
const otherSecret = "whsec_YW5vdGhlci1lbmRwb2ludHMta2V5"

// AddOtherEndpoint lists one more webhook, with a secret of its own. Nothing is posted to it.
func (f *Fake) AddOtherEndpoint(endpoint Endpoint) {
	f.locked(func() { f.webhooks.others = append(f.webhooks.others, endpoint) })
}

func (f *Fake) endpoints() (items []object) {
	for i, endpoint := range append([]Endpoint{f.webhooks.endpoint}, f.webhooks.others...) {
		if endpoint.URL == "" {
			continue
		}
		if len(endpoint.Events) == 0 {
			endpoint.Events = allEvents
		}
		items = append(items, object{
			"id": numberedID(webhookIDPrefix, i), "endpoint": endpoint.URL, "events": endpoint.Events,
			"status": enabled(!endpoint.Disabled), "created_at": founded,
		})
	}
	return items
}

func (f *Fake) listEndpoints(c *call) reply { return listingOf(f.endpoints()).page(c, shortPage) }

func (f *Fake) getEndpoint(c *call) reply {
	id, items := c.PathValue("webhook"), f.endpoints()
	i := slices.IndexFunc(items, func(item object) bool { return item["id"] == id })
	if i < 0 {
		return notFound("Webhook not found")
	}
	items[i]["object"], items[i]["signing_secret"] = "webhook", otherSecret
	if id == numberedID(webhookIDPrefix, 0) {
		items[i]["signing_secret"] = WebhookSecret
	}
	return jsonReply(http.StatusOK, items[i])
}
