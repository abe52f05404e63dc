package resendtest

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Contact is a contact's true state, which a read through the API may trail.
type Contact struct {
	ID, Email, FirstName string
	Unsubscribed         bool
	// Topics holds the saved choices by topic ID, and no defaults.
	Topics   map[string]bool
	Segments []string
}

// CreateTopic adds a topic and returns its ID, which it makes up if there is none.
func (f *Fake) CreateTopic(topic Topic) string {
	f.locked(func() {
		f.lastID++
		topic.ID = cmp.Or(topic.ID, numberedID(topicIDPrefix, f.lastID))
		topic.CreatedAt = cmp.Or(topic.CreatedAt, f.now().AddDate(-1, 0, 0))
		if f.topic(topic.ID) == nil {
			f.topics = append(f.topics, topic)
		}
	})
	return topic.ID
}

// DeleteTopic removes a topic.
func (f *Fake) DeleteTopic(id string) { f.locked(func() { f.removeTopic(id) }) }

func (f *Fake) removeTopic(id string) {
	f.topics = slices.DeleteFunc(f.topics, func(t Topic) bool { return t.ID == id })
}

// CreateSegment adds a segment and returns its ID, which it makes up if id is "".
func (f *Fake) CreateSegment(id string) string {
	f.locked(func() {
		f.lastID++
		id = cmp.Or(id, numberedID(segmentIDPrefix, f.lastID))
		if !f.hasSegment(id) {
			f.segments = append(f.segments, id)
		}
	})
	return id
}

// DeleteSegment removes a segment, and keeps its contacts.
func (f *Fake) DeleteSegment(id string) { f.locked(func() { f.removeSegment(id) }) }

func (f *Fake) removeSegment(id string) {
	f.segments = without(f.segments, id)
	for _, c := range f.contacts {
		if c != nil && c.isIn(id) {
			c.segments = without(c.segments, id)
		}
	}
}

// CreateContacts adds a contact like the model for each address that has none.
// It is as if they had long been there: no webhook fires and no read lags. The
// model's ID and Email are not used.
func (f *Fake) CreateContacts(model Contact, addresses ...string) {
	shared := contact{firstName: model.FirstName, seeded: true, segments: slices.Clone(model.Segments)}
	shared.save(globalFlag, model.Unsubscribed, time.Time{})
	for topic, optedIn := range model.Topics {
		shared.save(topic, optedIn, time.Time{})
	}
	f.locked(func() {
		for _, address := range addresses {
			if f.byAddress[address] == nil {
				c := shared
				c.email = address
				f.insert(&c)
			}
		}
	})
}

// DeleteContact removes a contact by address or ID, and reports whether there was one.
func (f *Fake) DeleteContact(ref string) bool { return f.actOn(ref, f.remove) }

// SetMember puts a contact in a segment or takes it out, and reports whether
// there is such a contact.
func (f *Fake) SetMember(ref, segment string, member bool) bool {
	return f.actOn(ref, func(c *contact) { f.setMember(c, segment, member) })
}

// Contact looks at a contact by its ID or its exact address.
func (f *Fake) Contact(ref string) (state Contact, found bool) {
	found = f.actOn(ref, func(c *contact) {
		state = Contact{
			ID: c.id(), Email: c.email, FirstName: c.firstName, Unsubscribed: c.unsubscribedAt(f.now()),
			Topics: map[string]bool{}, Segments: slices.Sorted(slices.Values(c.segments)),
		}
		for _, topic := range f.topics {
			if optedIn, saved := c.valueAt(topic.ID, f.now()); saved {
				state.Topics[topic.ID] = optedIn
			}
		}
	})
	return state, found
}

// ContactCount is the number of contacts in the team.
func (f *Fake) ContactCount() (count int) {
	f.locked(func() { count = len(f.byAddress) })
	return count
}

// WouldSend reports whether a broadcast would reach the contact with exactly
// that address now. One with topic "" ignores topic opt-outs, and one with
// segment "" goes to every contact. The global flag and the suppression list stop any.
func (f *Fake) WouldSend(address, topic, segment string) (sent bool) {
	f.actOn(address, func(c *contact) {
		sent = !c.unsubscribedAt(f.now()) && f.suppressionOf(strings.ToLower(c.email)) == nil &&
			(topic == "" || f.optedIn(c, topic)) && (segment == "" || c.isIn(segment))
	})
	return sent
}
