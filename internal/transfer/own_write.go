package transfer

import (
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/lists"
)

var subscriberFields = []exportColumn{
	{name: "email"}, {name: "first_name"}, {name: "list"}, {name: "status"}, {name: "mailable", literal: true}, {name: "basis"},
	{name: "confirmed_at"}, {name: "opted_out_at"}, {name: "unsubscribed_globally", literal: true},
	{name: "unsubscribed_globally_at"},
	{name: "suppressed"}, {name: "created_at"}, {name: "evidence"}, {name: "subscriber_id"},
}

var ledgerFields = []exportColumn{
	{name: "id"}, {name: "subscriber_id"}, {name: "email"}, {name: "position", literal: true},
	{name: "action"}, {name: "list"}, {name: "source"},
	{name: "form_version"}, {name: "policy_version"}, {name: "consent_text"}, {name: "attempt_id"},
	{name: "occurred_at"}, {name: "claimed_at"},
}

// NewSubscriberWriter is for WriteSubscription. Each of the extra fields with these keys gets a column.
func NewSubscriberWriter(w io.Writer, format Format, fieldKeys ...string) *Writer {
	return newSubscriberWriter(w, format, fieldKeys)
}

// NewSenderWriter is NewSubscriberWriter with a last column for the unsubscribe URL. An import passes over that.
func NewSenderWriter(w io.Writer, format Format, fieldKeys ...string) *Writer {
	return newSubscriberWriter(w, format, fieldKeys, exportColumn{name: "unsubscribe_url"})
}

func newSubscriberWriter(w io.Writer, format Format, fieldKeys []string, last ...exportColumn) *Writer {
	columns := slices.Clone(subscriberFields)
	for _, key := range fieldKeys {
		columns = append(columns, exportColumn{name: lists.FieldPrefix + key})
	}
	writer := newWriter(w, format, append(columns, last...))
	writer.fieldKeys = fieldKeys
	return writer
}

// NewLedgerWriter is for WriteEvent.
func NewLedgerWriter(w io.Writer, format Format) *Writer { return newWriter(w, format, ledgerFields) }

// WriteSubscription writes one of a subscriber's rows. One who is on no list has a row with an empty subscription.
// Only a writer from NewSenderWriter takes the URL.
func (w *Writer) WriteSubscription(
	s *consent.Subscriber, on *consent.Subscription, leftAllAt time.Time, unsubscribeURL ...string,
) error {
	alone := *s
	alone.Subscriptions = []*consent.Subscription{on}
	cells := []string{
		s.Address.Typed, s.FirstName, on.List, string(on.Status),
		strconv.FormatBool(alone.EligibilityFor(on.List) == consent.Eligible), on.Basis,
		timeText(on.ConfirmedAt), timeText(on.OptedOutAt), strconv.FormatBool(s.Unsubscribed), timeText(leftAllAt),
		string(s.Suppressed), timeText(s.CreatedAt), on.Evidence, idText(s.ID),
	}
	texts := s.Fields.Map()
	for _, key := range w.fieldKeys {
		cells = append(cells, texts[key])
	}
	return w.write(append(cells, unsubscribeURL...)...)
}

// WriteEvent writes a line of the ledger. The address is empty if the person was erased.
func (w *Writer) WriteEvent(e *consent.Event, email string) error {
	return w.write(idText(e.ID), idText(e.SubscriberID), email, strconv.Itoa(e.Position), string(e.Action), e.List, e.Source,
		e.FormVersion, e.PolicyVersion, e.ConsentText, idText(e.AttemptID), timeText(e.OccurredAt), timeText(e.ClaimedAt))
}

func timeText(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339Nano)
}

func idText(id uuid.UUID) string {
	if id == uuid.Nil {
		return ""
	}
	return id.String()
}
