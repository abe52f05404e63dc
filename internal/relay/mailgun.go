package relay

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// mailgunEvent is the event-data of a webhook.
// See https://documentation.mailgun.com/docs/mailgun/user-manual/webhooks/webhook-payloads.
type mailgunEvent struct {
	ID, Event, Severity, Reason, Recipient string
	// Timestamp is in Unix seconds.
	Timestamp float64
	Message   struct {
		Headers struct {
			MessageID string `json:"message-id"`
		}
	}
	Status struct {
		Message, Description string
		EnhancedCode         string `json:"enhanced-code"`
		BounceType           string `json:"bounce-type"`
	} `json:"delivery-status"`
}

// latestTimestamp is the end of the year 9999, after which a time can be neither stored nor written as JSON.
const latestTimestamp = 253402300799

func parseMailgun(body []byte) (payload, error) {
	var webhook struct {
		Data mailgunEvent `json:"event-data"`
	}
	err := json.Unmarshal(body, &webhook)
	e := &webhook.Data
	if !slices.Contains([]string{"", "delivered", "complained", "failed"}, e.Event) {
		return payload{}, nil // Its fields may have other shapes, which is no error.
	}
	if err != nil || e.Event == "" || e.Timestamp > latestTimestamp {
		return payload{}, cmp.Or(err, errMalformed)
	}
	var at time.Time
	if e.Timestamp > 0 {
		at = time.UnixMicro(int64(e.Timestamp * 1e6))
	}
	return only(event{
		outcome: e.outcome(), recipient: e.Recipient, at: at,
		providerID: e.ID, messageID: idOfHeader(e.Message.Headers.MessageID),
		cause: e.Reason + " " + cmp.Or(e.Status.Message, e.Status.Description),
	})
}

func (e *mailgunEvent) outcome() outcome {
	switch {
	case e.Event == "delivered":
		return delivered
	case e.Event == "complained":
		return complained
	case e.Severity != "permanent": // After a temporary failure Mailgun tries again.
		return outcome{}
	}
	// "Permanent" says only that Mailgun has given this mail up, as it also does after hours of a full mailbox.
	switch e.Reason {
	case "suppress-bounce":
		return droppedForBounce
	case "suppress-complaint":
		return droppedForComplaint
	case "suppress-unsubscribe":
		return dropped
	case "bounce", "hardfail", "":
		if e.Status.BounceType != "soft" {
			return hardBounce
		}
	case "generic":
		if e.Status.EnhancedCode == "5.1.1" || strings.HasPrefix(e.Status.Message, "5.1.1 ") {
			return hardBounce
		}
	}
	return softBounce
}
