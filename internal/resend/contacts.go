package resend

import (
	"context"
	"net/http"
	"time"

	"github.com/assent-mail/assent/internal/outbox"
)

// Contact is a person in Resend, shared by the whole team.
type Contact struct {
	ID, Email, FirstName string
	// Unsubscribed stops every broadcast, whatever the topics say.
	Unsubscribed bool
	// CreatedAt is zero if Resend does not say.
	CreatedAt time.Time
}

// NewContact is a contact to create. It has no topics, because Resend has been
// seen to ignore them on a create.
type NewContact struct {
	Email, FirstName string
	// Segments holds IDs.
	Segments []string
}

type contactJSON struct {
	ID, Email string
	// Unsubscribed is a pointer so that its absence cannot pass for consent.
	Unsubscribed *bool
	FirstName    string `json:"first_name"`
	CreatedAt    string `json:"created_at"`
}

func (c contactJSON) cursor() string {
	if c.Unsubscribed == nil {
		return ""
	}
	return c.ID
}

func (c contactJSON) contact() Contact {
	return Contact{
		ID: c.ID, Email: c.Email, FirstName: c.FirstName, Unsubscribed: *c.Unsubscribed, CreatedAt: parseTime(c.CreatedAt),
	}
}

// parseTime takes a time as PostgreSQL prints it, which recorded replies do, or as
// in RFC 3339, which the spec and docs show. Anything else is zero.
func parseTime(text string) time.Time {
	at, err := time.Parse("2006-01-02 15:04:05Z07", text)
	if err != nil {
		at, _ = time.Parse(time.RFC3339, text)
	}
	return at.UTC()
}

// Contact reads a contact. It gives nil and nil only when Resend says that
// there is no such contact.
func (t *Turn) Contact(ctx context.Context, ref string) (*Contact, *outbox.Failure) {
	var read contactJSON
	found, failure := t.do(ctx, exchange{
		method: http.MethodGet, path: []string{"contacts", ref}, into: &read, aboutContact: true,
	})
	if !found {
		return nil, failure
	}
	if read.cursor() == "" {
		return nil, notResends()
	}
	return new(read.contact()), nil
}

// CreateContact is safe only for an address that Contact has just not found:
// Resend overwrites an existing contact, and clears its Unsubscribed.
func (t *Turn) CreateContact(ctx context.Context, contact NewContact) (id string, failure *outbox.Failure) {
	body := struct {
		Email     string        `json:"email"`
		FirstName string        `json:"first_name,omitempty"`
		Segments  []segmentJSON `json:"segments,omitempty"`
	}{Email: contact.Email, FirstName: contact.FirstName}
	for _, segment := range contact.Segments {
		body.Segments = append(body.Segments, segmentJSON{ID: segment})
	}
	var created struct{ ID string }
	create := exchange{method: http.MethodPost, path: []string{"contacts"}, body: body, into: &created}
	if _, failure := t.do(ctx, create); failure != nil {
		return "", failure
	}
	if created.ID == "" {
		return "", notResends()
	}
	return created.ID, nil
}

// SetUnsubscribed sets or clears the global flag. Clearing it revives all of
// the contact's topics and segments.
func (t *Turn) SetUnsubscribed(ctx context.Context, ref string, unsubscribed bool) (found bool, failure *outbox.Failure) {
	return t.do(ctx, exchange{
		method: http.MethodPatch, path: []string{"contacts", ref},
		body: map[string]bool{"unsubscribed": unsubscribed}, aboutContact: true,
	})
}

// SetFirstName changes nothing else.
func (t *Turn) SetFirstName(ctx context.Context, ref, name string) (found bool, failure *outbox.Failure) {
	return t.do(ctx, exchange{
		method: http.MethodPatch, path: []string{"contacts", ref},
		body: map[string]string{"first_name": name}, aboutContact: true,
	})
}

// DeleteContact succeeds if the contact is gone, or was never there.
func (t *Turn) DeleteContact(ctx context.Context, ref string) *outbox.Failure {
	_, failure := t.do(ctx, exchange{method: http.MethodDelete, path: []string{"contacts", ref}, aboutContact: true})
	return failure
}

// Contacts reads up to 100 contacts of a segment, or of the whole team if
// segment is "", newest first. The next page comes after the last one's ID. If
// Resend no longer knows that contact, the failure is Refused.
func (t *Turn) Contacts(
	ctx context.Context, segment, after string,
) (contacts []Contact, more bool, failure *outbox.Failure) {
	path := []string{"contacts"}
	if segment != "" {
		path = []string{"segments", segment, "contacts"}
	}
	p, failure := readPage[contactJSON](ctx, t, exchange{path: path}, after)
	if failure != nil {
		return nil, false, failure
	}
	for _, item := range p.Data {
		contacts = append(contacts, item.contact())
	}
	return contacts, p.more(), nil
}
