package resendtest

import (
	"cmp"
	"net/http"
	"slices"
	"time"
)

// Topic is something that a contact can join or leave.
type Topic struct {
	ID, Name       string
	OptInByDefault bool
	Public         bool
	// CreatedAt defaults to a year ago.
	CreatedAt time.Time
}

// founded is when every segment, domain and webhook says that it was created.
var founded = restTime(time.Date(2026, 1, 2, 9, 15, 4, 540770000, time.UTC))

func (f *Fake) topic(id string) *Topic {
	if i := slices.IndexFunc(f.topics, func(t Topic) bool { return t.ID == id }); i >= 0 {
		return &f.topics[i]
	}
	return nil
}

func (f *Fake) listTopics(c *call) reply {
	var items []object
	for _, topic := range f.topics {
		visibility := "private"
		if topic.Public {
			visibility = "public"
		}
		items = append(items, object{
			"id": topic.ID, "name": cmp.Or(topic.Name, "Topic"), "description": nil, "visibility": visibility,
			// The docs show this list's times as in RFC 3339.
			"default_subscription": subscription(topic.OptInByDefault), "created_at": offsetTime(topic.CreatedAt),
		})
	}
	return listingOf(items).page(c, shortPage)
}

func (f *Fake) listContactTopics(c *call, person *contact) reply {
	asOf := f.now().Add(-max(f.options.TopicLag, 0))
	var items []object
	for _, topic := range f.topics {
		optedIn, saved := person.valueAt(topic.ID, asOf)
		if !saved && f.options.Unknowns.HideUntouchedTopics {
			continue
		}
		if !saved {
			optedIn = topic.OptInByDefault
		}
		items = append(items, object{
			"id": topic.ID, "name": cmp.Or(topic.Name, "Topic"), "description": nil, "subscription": subscription(optedIn),
		})
	}
	return listingOf(items).page(c, shortPage)
}

// patchContactTopics takes a bare array, whatever Resend's spec says.
func (f *Fake) patchContactTopics(c *call, person *contact) reply {
	var choices []choice
	if refused := decode(c, &choices); refused != nil {
		return *refused
	}
	if len(choices) == 0 {
		return invalid("At least one topic is required.").reply()
	}
	if refused := f.checkChoices(choices); refused != nil {
		return *refused
	}
	f.choose(person, choices...)
	return jsonReply(http.StatusOK, object{"id": person.id()})
}

func (f *Fake) checkChoices(choices []choice) *reply {
	for _, choice := range choices {
		if choice.Subscription != subscription(true) && choice.Subscription != subscription(false) {
			return new(invalid("The `subscription` field must be opt_in or opt_out.").reply())
		}
		if f.topic(choice.ID) == nil && !f.options.Unknowns.IgnoreUnknownTopics {
			return new(notFound("Topic not found"))
		}
	}
	return nil
}
