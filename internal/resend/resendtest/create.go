package resendtest

import (
	"net/http"
	"slices"
	"unicode/utf8"
)

// Topics returns the team's topics, oldest first.
func (f *Fake) Topics() (topics []Topic) {
	f.locked(func() { topics = slices.Clone(f.topics) })
	return topics
}

// Segments returns the IDs of the team's segments, oldest first.
func (f *Fake) Segments() (ids []string) {
	f.locked(func() { ids = slices.Clone(f.segments) })
	return ids
}

func (f *Fake) postTopic(c *call) reply {
	var body struct {
		Name, Visibility string
		Default          string `json:"default_subscription"`
	}
	if refused := decode(c, &body); refused != nil {
		return *refused
	}
	switch {
	case body.Name == "" || utf8.RuneCountInString(body.Name) > 50:
		return invalid("The `name` field must have 1 to 50 characters.").reply()
	case body.Default != subscription(true) && body.Default != subscription(false):
		return invalid("The `default_subscription` field must be opt_in or opt_out.").reply()
	}
	f.lastID++
	id := numberedID(topicIDPrefix, f.lastID)
	f.topics = append(f.topics, Topic{
		ID: id, Name: body.Name, OptInByDefault: body.Default == subscription(true),
		Public: body.Visibility == "public", CreatedAt: f.now(),
	})
	return jsonReply(http.StatusCreated, object{"object": "topic", "id": id})
}

func (f *Fake) postSegment(c *call) reply {
	var body struct{ Name string }
	if refused := decode(c, &body); refused != nil {
		return *refused
	}
	if body.Name == "" {
		return invalid("The `name` field is required.").reply()
	}
	f.lastID++
	id := numberedID(segmentIDPrefix, f.lastID)
	if f.segmentNames == nil {
		f.segmentNames = map[string]string{}
	}
	f.segments, f.segmentNames[id] = append(f.segments, id), body.Name
	return jsonReply(http.StatusCreated, object{"object": "segment", "id": id, "name": body.Name})
}

func (f *Fake) deleteTopic(c *call) reply {
	id := c.PathValue("topic")
	if f.topic(id) == nil {
		return notFound("Topic not found")
	}
	f.removeTopic(id)
	return jsonReply(http.StatusOK, object{"object": "topic", "id": id, "deleted": true})
}

func (f *Fake) deleteSegment(c *call) reply {
	id := c.PathValue("segment")
	if !f.hasSegment(id) {
		return noSegment
	}
	f.removeSegment(id)
	return jsonReply(http.StatusOK, object{"object": "segment", "id": id, "deleted": true})
}
