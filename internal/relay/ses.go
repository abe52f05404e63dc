package relay

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/input"
)

// snsMessage is the envelope in which Amazon SNS delivers.
// See https://docs.aws.amazon.com/sns/latest/dg/sns-message-and-json-formats.html.
type snsMessage struct {
	Type, TopicArn, Message, SubscribeURL string
}

// sesNotification is an identity's notification, or an event of a configuration set.
// See https://docs.aws.amazon.com/ses/latest/dg/notification-contents.html.
type sesNotification struct {
	NotificationType, EventType string

	Mail struct {
		MessageID string
		Headers   []struct{ Name, Value string }
	}
	Bounce struct {
		BounceType, BounceSubType string
		BouncedRecipients         []sesRecipient
		Timestamp                 time.Time
	}
	Complaint struct {
		ComplaintFeedbackType, ComplaintSubType string
		ComplainedRecipients                    []sesRecipient
		Timestamp                               time.Time
	}
	Delivery struct {
		Recipients []string
		Timestamp  time.Time
	}
}

type sesRecipient struct{ EmailAddress, Status, DiagnosticCode string }

// These bound what is stored of a subscription. Amazon's own are well under them.
const maxTopic, maxSubscribeURL = 400, 2000

func parseSES(body []byte) (payload, error) {
	var envelope snsMessage
	if err := json.Unmarshal(body, &envelope); err != nil {
		return payload{}, err
	}
	found := payload{topic: envelope.TopicArn}
	var err error
	switch envelope.Type {
	case "": // With raw message delivery there is no envelope.
		found.events, err = sesEvents(body)
	case "Notification":
		// SES tests a new topic with a sentence in plain text.
		if strings.HasPrefix(strings.TrimSpace(envelope.Message), "{") {
			found.events, err = sesEvents([]byte(envelope.Message))
		}
	case "SubscriptionConfirmation":
		found.subscribeURL = envelope.SubscribeURL
		_, err = input.ParseHTTPURL(found.subscribeURL)
		err = cmp.Or(err, input.CheckText("TopicArn", found.topic, maxTopic),
			input.CheckText("SubscribeURL", found.subscribeURL, maxSubscribeURL))
	default:
		return payload{}, nil
	}
	return found, err
}

func sesEvents(message []byte) (events []event, err error) {
	var n sesNotification
	err = json.Unmarshal(message, &n)
	kind := cmp.Or(n.NotificationType, n.EventType)
	add := func(what outcome, recipient string, at time.Time, cause string) {
		events = append(events, event{what, recipient, at, n.Mail.MessageID, n.ownMessageID(), cause})
	}
	switch kind {
	case "Delivery":
		for _, recipient := range n.Delivery.Recipients {
			add(delivered, recipient, n.Delivery.Timestamp, "")
		}
	case "Bounce":
		for _, r := range n.Bounce.BouncedRecipients {
			cause := n.Bounce.BounceType + " " + n.Bounce.BounceSubType + " " + r.DiagnosticCode
			add(n.bounceOutcome(r), r.EmailAddress, n.Bounce.Timestamp, cause)
		}
	case "Complaint":
		for _, r := range n.Complaint.ComplainedRecipients {
			add(n.complaintOutcome(), r.EmailAddress, n.Complaint.Timestamp, n.Complaint.ComplaintSubType)
		}
	case "":
	default: // Its fields may have other shapes, which is no error.
		return nil, nil
	}
	if err != nil || len(events) == 0 {
		return nil, cmp.Or(err, errMalformed)
	}
	return events, nil
}

func (n *sesNotification) bounceOutcome(r sesRecipient) outcome {
	switch kind, subType := n.Bounce.BounceType, n.Bounce.BounceSubType; {
	case subType == "UnsubscribedRecipient": // They left a contact list at SES, and their mailbox works.
		return dropped
	case kind == "Permanent":
		return hardBounce
	case subType == "General" && r.Status == "" && r.DiagnosticCode == "":
		return outcome{} // This is how SES reports an out-of-office reply to a mail that has arrived.
	}
	return softBounce
}

func (n *sesNotification) complaintOutcome() outcome {
	switch kind := n.Complaint.ComplaintFeedbackType; {
	case kind == "not-spam" || kind == "auth-failure": // Neither is a reader's objection (RFC 6430, RFC 6591).
		return outcome{}
	case n.Complaint.ComplaintSubType != "":
		return droppedForComplaint
	}
	return complained
}

// ownMessageID prefers the header that SES leaves alone, as it replaces the Message-ID.
func (n *sesNotification) ownMessageID() (id string) {
	for _, header := range n.Mail.Headers {
		switch strings.ToLower(header.Name) {
		case "x-entity-ref-id":
			return header.Value
		case "message-id":
			id = idOfHeader(header.Value)
		}
	}
	return id
}
