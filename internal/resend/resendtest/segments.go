package resendtest

import (
	"cmp"
	"net/http"
	"slices"
)

// Segments were once called audiences.
var noSegment = notFound("Audience not found")

func (f *Fake) hasSegment(id string) bool { return slices.Contains(f.segments, id) }

func (f *Fake) listSegments(c *call) reply { return f.segmentListing(f.segments).page(c, everything) }

func (f *Fake) listContactSegments(c *call, person *contact) reply {
	return f.segmentListing(person.segments).page(c, shortPage)
}

func (f *Fake) segmentListing(ids []string) listing {
	var items []object
	for _, id := range ids {
		items = append(items, object{"id": id, "name": cmp.Or(f.segmentNames[id], "Segment"), "created_at": founded})
	}
	return listingOf(items)
}

func (f *Fake) addToSegment(c *call, person *contact) reply {
	segment := c.PathValue("segment")
	switch {
	case !f.hasSegment(segment):
		return noSegment
	case person.isIn(segment) && f.options.Unknowns.RefuseSecondAdd:
		return refusal(http.StatusConflict, "validation_error", "Contact is already in this segment")
	}
	f.setMember(person, segment, true)
	return jsonReply(http.StatusCreated, object{"id": segment})
}

func (f *Fake) removeFromSegment(c *call, person *contact) reply {
	segment := c.PathValue("segment")
	switch {
	case !f.hasSegment(segment):
		return noSegment
	case !person.isIn(segment) && f.options.Unknowns.RefuseNonMemberRemoval:
		return notFound("Contact is not in this segment")
	}
	f.setMember(person, segment, false)
	return jsonReply(http.StatusOK, object{"id": person.id(), "audienceId": segment, "deleted": true})
}
