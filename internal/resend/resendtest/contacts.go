package resendtest

import (
	"cmp"
	"net/http"
	"strings"
)

var (
	noContact = notFound("Contact not found")
	noRoute   = notFound("The requested endpoint does not exist.")
	// A contact that is being created gets this for any property, which Assent never sends then.
	undeclaredProperty = invalid("One or more properties do not exist.").reply()
)

// withContact answers 404 unless the path names a contact.
func (f *Fake) withContact(handle func(*call, *contact) reply) func(*call) reply {
	return func(c *call) reply {
		person := f.find(c.PathValue("contact"))
		if person == nil || (c.Method == http.MethodGet && !f.visible(person)) {
			return noContact
		}
		return handle(c, person)
	}
}

func (f *Fake) visible(c *contact) bool {
	return c.seeded || f.now().Sub(c.createdAt) >= f.options.ContactLag
}

// createContact is an upsert in which omitted fields go back to their
// defaults, so it resubscribes a contact who had left.
func (f *Fake) createContact(c *call) reply {
	var body struct {
		Email        string
		FirstName    string `json:"first_name"`
		LastName     string `json:"last_name"`
		Unsubscribed bool
		Properties   object
		Segments     []struct{ ID string }
		Topics       []choice
	}
	if refused := decode(c, &body); refused != nil {
		return *refused
	}
	switch {
	case body.Email == "":
		return missing("`email`").reply()
	case strings.LastIndexByte(body.Email, '@') < 1 || !strings.Contains(domainOf(body.Email), "."):
		return malformedAddress("email").reply()
	case len(body.Properties) > 0:
		return undeclaredProperty
	}
	if f.options.Unknowns.IgnoreInlineTopics {
		body.Topics = nil
	}
	if refused := f.checkChoices(body.Topics); refused != nil {
		return *refused
	}
	var segments []string
	for _, segment := range body.Segments {
		if f.hasSegment(segment.ID) {
			segments = append(without(segments, segment.ID), segment.ID)
		} else if !f.options.Unknowns.IgnoreUnknownInlineSegments {
			return noSegment
		}
	}

	person := f.byAddress[body.Email]
	if person == nil {
		person = &contact{email: body.Email, firstName: body.FirstName, lastName: body.LastName, segments: segments}
		person.save(globalFlag, body.Unsubscribed, f.now())
		f.insert(person)
		f.reportContact("contact.created", person)
	} else {
		f.update(person, body.FirstName, body.LastName, body.Unsubscribed)
		for _, segment := range segments {
			f.setMember(person, segment, true)
		}
	}
	f.choose(person, body.Topics...)
	return jsonReply(http.StatusCreated, object{"object": "contact", "id": person.id()})
}

func (f *Fake) getContact(_ *call, person *contact) reply {
	read := f.describe(person)
	read["object"], read["properties"] = "contact", object{}
	return jsonReply(http.StatusOK, read)
}

func (f *Fake) describe(c *contact) object {
	return object{
		"id": c.id(), "email": c.email, "first_name": orNull(c.firstName), "last_name": orNull(c.lastName),
		"created_at": restTime(c.createdAt), "unsubscribed": c.unsubscribedAt(f.now().Add(-max(f.options.ContactLag, 0))),
	}
}

func (f *Fake) patchContact(c *call, person *contact) reply {
	body := struct {
		// A null clears a name.
		FirstName    *string `json:"first_name"`
		LastName     *string `json:"last_name"`
		Unsubscribed bool
		Properties   object
	}{new(person.firstName), new(person.lastName), person.unsubscribedAt(f.now()), nil}
	if refused := decode(c, &body); refused != nil {
		return *refused
	}
	if refused := f.setProperties(person, body.Properties); refused != nil {
		return *refused
	}
	f.update(person, *cmp.Or(body.FirstName, new("")), *cmp.Or(body.LastName, new("")), body.Unsubscribed)
	return jsonReply(http.StatusOK, object{"object": "contact", "id": person.id()})
}

func (f *Fake) deleteContact(c *call) reply {
	ref := c.PathValue("contact")
	if person := f.find(ref); person != nil {
		f.remove(person)
		ref = person.id()
	} else if !f.options.Unknowns.DeleteMissingSucceeds {
		return noContact
	}
	return jsonReply(http.StatusOK, object{"object": "contact", "contact": ref, "deleted": true})
}

// listContacts serves the whole team, or the segment in the path or the query.
func (f *Fake) listContacts(c *call) reply {
	segment := cmp.Or(c.PathValue("segment"), c.URL.Query().Get("segment_id"))
	if segment != "" && !f.hasSegment(segment) {
		return noSegment
	}
	belongs := func(person *contact) bool { return segment == "" || person.isIn(segment) }
	return listing{
		length: len(f.contacts),
		item: func(i int) object {
			if person := f.contacts[i]; person != nil && belongs(person) && f.visible(person) {
				return f.describe(person)
			}
			return nil
		},
		indexOf: func(id string) int {
			if person := f.byID(id); person != nil && (belongs(person) || !f.options.Unknowns.CursorMustBeMember) {
				return person.index
			}
			return -1
		},
	}.page(c, everything)
}
