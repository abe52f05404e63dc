package resend

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/mail"
)

// The types of Event whose data is read.
const (
	EmailSent            = "email.sent"
	EmailDelivered       = "email.delivered"
	EmailBounced         = "email.bounced"
	EmailComplained      = "email.complained"
	EmailFailed          = "email.failed"
	EmailSuppressed      = "email.suppressed"
	ContactCreated       = "contact.created"
	ContactUpdated       = "contact.updated"
	ContactDeleted       = "contact.deleted"
	ContactTopicsUpdated = "contact.topics.updated"
	SuppressionAdded     = "suppression.added"
	SuppressionRemoved   = "suppression.removed"
)

// Event is what a webhook says. One of an unknown type has only ID, Type and,
// if it could be read, At.
type Event struct {
	// ID stays the same when Resend repeats a delivery.
	ID   string
	Type string
	// At is when it happened, not when it was delivered.
	At time.Time
	// Emails holds bare addresses in Resend's letter case: the recipients of a
	// mail, or the one address of a contact.
	Emails []string

	// ContactID and Unsubscribed come with ContactCreated, ContactUpdated and
	// ContactDeleted. Unsubscribed is the state, which need not have changed.
	ContactID    string
	Unsubscribed *bool
	// Topics comes with ContactTopicsUpdated, and says for each topic that
	// changed whether the contact is now opted in.
	Topics map[string]bool

	// EmailID is Resend's ID for a mail. MessageID is ours, and is empty for
	// mail that another application sent.
	EmailID, MessageID string
	// SuppressionID comes with SuppressionAdded and SuppressionRemoved, whose Cause is the entry's origin.
	SuppressionID string
	// Permanent is set for a hard bounce.
	Permanent bool
	// Cause is the type of bounce, or the reason for a failure or a
	// suppression. It is fit for logs.
	Cause string
}

var dataReaders = map[string]func(*Event, []byte) error{
	EmailSent:            (*Event).readEmail,
	EmailDelivered:       (*Event).readEmail,
	EmailBounced:         (*Event).readEmail,
	EmailComplained:      (*Event).readEmail,
	EmailFailed:          (*Event).readEmail,
	EmailSuppressed:      (*Event).readEmail,
	ContactCreated:       (*Event).readContact,
	ContactUpdated:       (*Event).readContact,
	ContactDeleted:       (*Event).readContact,
	ContactTopicsUpdated: (*Event).readTopics,
	SuppressionAdded:     (*Event).readSuppression,
	SuppressionRemoved:   (*Event).readSuppression,
}

var (
	errNoType    = fmt.Errorf("%w: it is not a JSON object with a type", ErrMalformed)
	errNoTime    = fmt.Errorf("%w: it has no valid time", ErrMalformed)
	errNoAddress = fmt.Errorf("%w: it has no valid address", ErrMalformed)
	errShape     = fmt.Errorf("%w: its data has the wrong shape", ErrMalformed)
)

func parseEvent(id string, body []byte) (*Event, error) {
	var envelope struct {
		Type      string
		CreatedAt json.RawMessage `json:"created_at"`
		Data      json.RawMessage
	}
	if json.Unmarshal(body, &envelope) != nil || envelope.Type == "" {
		return nil, errNoType
	}
	event := &Event{ID: id, Type: envelope.Type}
	var at time.Time
	if json.Unmarshal(envelope.CreatedAt, &at) == nil {
		event.At = at.UTC()
	}

	read, known := dataReaders[event.Type]
	if !known {
		return event, nil
	}
	if event.At.IsZero() {
		return nil, errNoTime
	}
	if err := read(event, envelope.Data); err != nil {
		return nil, err
	}
	return event, nil
}

func (e *Event) readEmail(raw []byte) error {
	var data struct {
		EmailID                    string `json:"email_id"`
		To                         []string
		Tags                       map[string]string
		Bounce, Failed, Suppressed struct{ Type, Reason string }
	}
	if json.Unmarshal(raw, &data) != nil {
		return errShape
	}
	e.EmailID, e.MessageID = data.EmailID, data.Tags[messageTag]
	switch e.Type {
	case EmailBounced:
		e.Permanent, e.Cause = strings.EqualFold(data.Bounce.Type, "Permanent"), mail.Scrub(data.Bounce.Type)
	case EmailFailed:
		e.Cause = mail.Scrub(data.Failed.Reason)
	case EmailSuppressed:
		e.Cause = mail.Scrub(cmp.Or(data.Suppressed.Reason, data.Suppressed.Type))
	}
	return e.setEmails(data.To...)
}

func (e *Event) readContact(raw []byte) error {
	var data contactJSON
	if json.Unmarshal(raw, &data) != nil {
		return errShape
	}
	e.ContactID, e.Unsubscribed = data.ID, data.Unsubscribed
	return e.setEmails(data.Email)
}

func (e *Event) readTopics(raw []byte) error {
	var data struct {
		Email  string
		Topics []choice
	}
	if json.Unmarshal(raw, &data) != nil || data.Topics == nil {
		return errShape
	}
	for _, c := range data.Topics {
		if c.cursor() == "" {
			return errShape
		}
	}
	e.Topics = byTopic(data.Topics)
	return e.setEmails(data.Email)
}

func (e *Event) readSuppression(raw []byte) error {
	var data suppressionJSON
	if json.Unmarshal(raw, &data) != nil || input.CheckText("id", data.ID, input.MaxText) != nil {
		return errShape
	}
	e.SuppressionID, e.Cause = data.ID, mail.Scrub(data.Origin)
	return e.setEmails(data.Email)
}

// setEmails drops display names. It does not judge addresses as net/mail would:
// the team's other applications may write to ones that we would refuse.
func (e *Event) setEmails(texts ...string) error {
	for _, text := range texts {
		address := strings.TrimSpace(text)
		if open := strings.LastIndexByte(address, '<'); open >= 0 && strings.HasSuffix(address, ">") {
			address = address[open+1 : len(address)-1]
		}
		if at := strings.LastIndexByte(address, '@'); at < 1 || at == len(address)-1 {
			return errNoAddress
		}
		e.Emails = append(e.Emails, address)
	}
	if len(e.Emails) == 0 {
		return errNoAddress
	}
	return nil
}
