package listmonktest

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"
)

func (f *Fake) subscriberWhere(matches func(*subscriber) bool) *subscriber {
	if i := slices.IndexFunc(f.subscribers, matches); i >= 0 {
		return f.subscribers[i]
	}
	return nil
}

func (f *Fake) subscribersWhere(matches filter) (found []*subscriber) {
	for _, s := range f.subscribers {
		if matches(s) {
			found = append(found, s)
		}
	}
	return found
}

func (f *Fake) subscriberWithID(id int) *subscriber {
	return f.subscriberWhere(func(s *subscriber) bool { return s.ID == id })
}

type subscriberForm struct {
	Email, Name, Status string
	Attributes          object `json:"attribs"`
	Lists               []int
	Preconfirm          bool `json:"preconfirm_subscriptions"`
}

func (f *Fake) createSubscriber(r *request) (int, any) {
	var form subscriberForm
	r.bind(&form)
	email := strings.ToLower(form.Email)
	f.lastSubscriber++ // A refused insert uses up an ID too.
	if f.subscriberWhere(func(s *subscriber) bool { return s.Email == email }) != nil {
		return http.StatusConflict, "E-mail already exists."
	}
	local, _, _ := strings.Cut(email, "@")
	now := f.stamp()
	s := &subscriber{
		ID: f.lastSubscriber, UUID: uuid.NewString(), Email: email, Name: cmp.Or(form.Name, local), Attributes: form.Attributes,
		Status: cmp.Or(form.Status, enabled), CreatedAt: now, UpdatedAt: now, subscriptions: map[int]*subscription{},
	}
	status := unconfirmed
	if s.Status == blocklisted {
		status = unsubscribed
	} else if form.Preconfirm {
		status = confirmed
	}
	for _, id := range form.Lists {
		if f.listWithID(id) != nil { // An unknown list is ignored.
			s.subscriptions[id] = &subscription{status, now}
		}
	}
	f.subscribers = append(f.subscribers, s)
	f.askToOptIn(s, form)
	return http.StatusOK, f.shown(s)
}

// patchSubscriber merges the attributes. It knows no "lists", with which the real one replaces all subscriptions.
func (f *Fake) patchSubscriber(r *request) (int, any) {
	s := f.subscriberWithID(r.id())
	if s == nil {
		return http.StatusBadRequest, "Subscriber not found"
	}
	form := subscriberForm{Attributes: s.Attributes}
	r.bind(&form)
	s.Name, s.Status = cmp.Or(form.Name, s.Name), cmp.Or(form.Status, s.Status)
	s.Attributes, s.UpdatedAt = form.Attributes, f.stamp()
	f.askToOptIn(s, form)
	return http.StatusOK, f.shown(s)
}

// askToOptIn mails about any unconfirmed double opt-in list, even one that the request did not name.
func (f *Fake) askToOptIn(s *subscriber, form subscriberForm) {
	for id, on := range s.subscriptions {
		if !form.Preconfirm && on.status == unconfirmed && f.listWithID(id).OptIn == "double" {
			f.mail(s, "Confirm subscription")
			return
		}
	}
}

func (f *Fake) deleteSubscriber(r *request) (int, any) {
	f.subscribers = slices.DeleteFunc(f.subscribers, func(s *subscriber) bool { return s.ID == r.id() })
	return http.StatusOK, true
}

func (f *Fake) blocklistSubscriber(r *request) (int, any) {
	if s := f.subscriberWithID(r.id()); s != nil {
		s.Status, s.UpdatedAt = blocklisted, f.stamp()
		for _, on := range s.subscriptions {
			*on = subscription{unsubscribed, s.UpdatedAt}
		}
	}
	return http.StatusOK, true
}

type listsForm struct {
	Action, Status, Query string
	IDs                   []int
	Lists                 []int `json:"target_list_ids"`
}

func (f *Fake) changeListsByID(r *request) (int, any) {
	var form listsForm
	r.bind(&form)
	return f.changeLists(form, func(s *subscriber) bool { return slices.Contains(form.IDs, s.ID) }, true)
}

func (f *Fake) changeListsByQuery(r *request) (int, any) {
	var form listsForm
	r.bind(&form)
	matches := f.parse(form.Query)
	if matches == nil {
		return http.StatusInternalServerError, "The fake does not know this query."
	}
	return f.changeLists(form, matches, false)
}

func (f *Fake) changeLists(form listsForm, matches func(*subscriber) bool, overwrites bool) (int, any) {
	for _, s := range f.subscribersWhere(matches) {
		for _, id := range form.Lists {
			switch on := s.subscriptions[id]; {
			case form.Action == "remove":
				delete(s.subscriptions, id)
			case form.Action == "unsubscribe" && on != nil:
				*on = subscription{unsubscribed, f.stamp()}
			case form.Action != "add":
			case f.listWithID(id) == nil:
				return http.StatusInternalServerError, "Error updating Subscribers: a foreign key is violated"
			case on == nil:
				s.subscriptions[id] = &subscription{cmp.Or(form.Status, unconfirmed), f.stamp()}
			case overwrites: // This is not dated.
				on.status = cmp.Or(form.Status, on.status)
			}
		}
	}
	return http.StatusOK, true
}

// shown is a subscriber as the API returns them.
func (f *Fake) shown(s *subscriber) any {
	lists := []object{}
	for id, on := range s.subscriptions {
		lists = append(lists, object{
			"id": id, "optin": f.listWithID(id).OptIn,
			"subscription_status": on.status, "subscription_updated_at": on.updatedAt,
		})
	}
	return struct {
		*subscriber
		Lists []object `json:"lists"`
	}{s, lists}
}
