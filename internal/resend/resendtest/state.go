package resendtest

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// contact is kept small, so that a million fit. Contacts added in bulk share
// their slices, which are thus never changed in place.
type contact struct {
	// index is the place in Fake.contacts, and gives the ID.
	index               int
	email               string
	firstName, lastName string
	properties          object
	createdAt           time.Time
	// seeded contacts are visible at once, whatever the lag.
	seeded   bool
	segments []string
	// history holds every change of a topic or of the global flag, oldest
	// first, so that a read can lag.
	history []change
}

type change struct {
	// subject is a topic's ID, or globalFlag.
	subject string
	value   bool
	at      time.Time
}

const globalFlag = ""

// IDs are UUIDs in form, and the same on every run so that a seeded test repeats.
const (
	contactIDPrefix = "c0000000-0000-4000-8000-"
	topicIDPrefix   = "70000000-0000-4000-8000-"
	domainIDPrefix  = "d0000000-0000-4000-8000-"
	webhookIDPrefix = "e0000000-0000-4000-8000-"
	segmentIDPrefix = "50000000-0000-4000-8000-"
)

func numberedID(prefix string, n int) string { return fmt.Sprintf("%s%012x", prefix, n) }

func (c *contact) id() string { return numberedID(contactIDPrefix, c.index) }

// valueAt gives what was saved about a subject at that time.
func (c *contact) valueAt(subject string, at time.Time) (value, saved bool) {
	for _, change := range slices.Backward(c.history) {
		if change.subject == subject && !change.at.After(at) {
			return change.value, true
		}
	}
	return false, false
}

func (c *contact) unsubscribedAt(at time.Time) bool {
	value, _ := c.valueAt(globalFlag, at)
	return value
}

func (c *contact) save(subject string, value bool, at time.Time) {
	c.history = append(slices.Clip(c.history), change{subject, value, at})
}

func (c *contact) isIn(segment string) bool { return slices.Contains(c.segments, segment) }

// find takes an ID or an address, and gives nil for no contact.
func (f *Fake) find(ref string) *contact {
	if c := f.byID(ref); c != nil {
		return c
	}
	if c := f.byAddress[ref]; c != nil || !f.options.Unknowns.LookupIgnoresCase {
		return c
	}
	if c := f.byAddress[strings.ToLower(ref)]; c != nil {
		return c
	}
	return f.byLowerCase[strings.ToLower(ref)]
}

func (f *Fake) byID(id string) *contact {
	digits, isID := strings.CutPrefix(id, contactIDPrefix)
	index, err := strconv.ParseUint(digits, 16, 64)
	if !isID || err != nil || index >= uint64(len(f.contacts)) {
		return nil
	}
	return f.contacts[index]
}

func (f *Fake) insert(c *contact) {
	c.index, c.createdAt = len(f.contacts), f.now()
	f.contacts = append(f.contacts, c)
	f.byAddress[c.email] = c
	if lower := strings.ToLower(c.email); lower != c.email {
		f.byLowerCase[lower] = c
	}
}

// optedIn is the true state: the saved choice, else the topic's default. The
// contact may be nil.
func (f *Fake) optedIn(c *contact, topicID string) bool {
	topic := f.topic(topicID)
	if topic == nil {
		return false
	}
	if c != nil {
		if value, saved := c.valueAt(topicID, f.now()); saved {
			return value
		}
	}
	return topic.OptInByDefault
}
