package resendtest

import (
	"slices"
	"strings"
)

// The API, the reader and the operator all change contacts through this file,
// because Resend's events do not say who made a change.

type choice struct {
	ID           string `json:"id"`
	Subscription string `json:"subscription"`
}

func subscription(optedIn bool) string {
	if optedIn {
		return "opt_in"
	}
	return "opt_out"
}

func (f *Fake) update(c *contact, firstName, lastName string, unsubscribed bool) {
	changed := c.firstName != firstName || c.lastName != lastName
	c.firstName, c.lastName = firstName, lastName
	if c.unsubscribedAt(f.now()) != unsubscribed {
		c.save(globalFlag, unsubscribed, f.now())
		changed = true
	}
	if changed || f.options.Unknowns.NoOpsFireEvents {
		f.reportContact("contact.updated", c)
	}
}

func (f *Fake) setUnsubscribed(c *contact, unsubscribed bool) {
	f.update(c, c.firstName, c.lastName, unsubscribed)
}

// choose skips topics that do not exist. Saving the default counts as no change.
func (f *Fake) choose(c *contact, choices ...choice) {
	var reported []choice
	for _, choice := range choices {
		if f.topic(choice.ID) == nil {
			continue
		}
		optedIn := choice.Subscription == subscription(true)
		if f.optedIn(c, choice.ID) != optedIn || f.options.Unknowns.NoOpsFireEvents {
			reported = append(reported, choice)
		}
		c.save(choice.ID, optedIn, f.now())
	}
	if len(reported) == 0 {
		return
	}
	f.emit("contact.topics.updated", c.email, func() object { return object{"email": c.email, "topics": reported} })
	if f.options.Unknowns.ChangesFireContactUpdated {
		f.reportContact("contact.updated", c)
	}
}

func (f *Fake) setMember(c *contact, segment string, member bool) {
	changed := c.isIn(segment) != member
	c.segments = without(c.segments, segment)
	if member {
		c.segments = append(c.segments, segment)
	}
	if unknowns := f.options.Unknowns; unknowns.ChangesFireContactUpdated && (changed || unknowns.NoOpsFireEvents) {
		f.reportContact("contact.updated", c)
	}
}

func without(ids []string, id string) []string {
	return slices.DeleteFunc(slices.Clone(ids), func(other string) bool { return other == id })
}

func (f *Fake) remove(c *contact) {
	f.contacts[c.index] = nil
	delete(f.byAddress, c.email)
	if lower := strings.ToLower(c.email); f.byLowerCase[lower] == c {
		delete(f.byLowerCase, lower)
	}
	f.reportContact("contact.deleted", c)
}

func (f *Fake) reportContact(eventType string, c *contact) {
	f.emit(eventType, c.email, func() object {
		return object{
			"id": c.id(), "email": c.email, "first_name": orNull(c.firstName), "last_name": orNull(c.lastName),
			"unsubscribed": c.unsubscribedAt(f.now()), "segment_ids": append([]string{}, c.segments...),
			"created_at": eventTime(c.createdAt), "updated_at": eventTime(f.now()),
		}
	})
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}
