package listmonktest

import (
	"net/http"
	"slices"

	"github.com/google/uuid"
	"time"
)

type campaign struct {
	uuid    string
	Subject string
	Lists   []int
}

func (f *Fake) listWithID(id int) *list {
	if i := slices.IndexFunc(f.lists, func(l *list) bool { return l.ID == id }); i >= 0 {
		return f.lists[i]
	}
	return nil
}

func (f *Fake) listLists(r *request) (int, any) {
	if len(f.lists) == 0 || !r.may("lists:get_all") {
		return http.StatusOK, []any{}
	}
	return http.StatusOK, object{"results": f.lists}
}

func (f *Fake) createList(r *request) (int, any) {
	f.lastList++
	created := &list{ID: f.lastList, UUID: uuid.NewString()}
	r.bind(created)
	f.lists = append(f.lists, created)
	return http.StatusOK, created
}

func (f *Fake) deleteList(r *request) (int, any) {
	f.lists = slices.DeleteFunc(f.lists, func(l *list) bool { return l.ID == r.id() })
	for _, s := range f.subscribers {
		delete(s.subscriptions, r.id())
	}
	return http.StatusOK, true
}

func (f *Fake) createCampaign(r *request) (int, any) {
	created := campaign{uuid: uuid.NewString()}
	r.bind(&created)
	f.campaigns = append(f.campaigns, created)
	return http.StatusOK, object{"id": len(f.campaigns), "uuid": created.uuid}
}

// runCampaign also mails those who are unconfirmed, unless the list is double opt-in.
func (f *Fake) runCampaign(r *request) (int, any) {
	running := f.campaigns[r.id()-1]
	for _, s := range f.subscribers {
		isOnList := func(id int) bool {
			on := s.subscriptions[id]
			return on != nil && (on.status == confirmed || on.status == unconfirmed && f.listWithID(id).OptIn != "double")
		}
		if s.Status != blocklisted && slices.ContainsFunc(running.Lists, isOnList) {
			f.mail(s, running.Subject)
		}
	}
	return http.StatusOK, true
}

// unsubscribeOnPage dates the subscriptions that it changes, and not the blocklisting.
func (f *Fake) unsubscribeOnPage(r *request) (int, any) {
	s := f.subscriberWhere(func(s *subscriber) bool { return s.UUID == r.PathValue("uuid") })
	if s == nil {
		return http.StatusNotFound, "Subscriber not found"
	}
	var form struct{ Blocklist bool }
	r.bind(&form)
	if form.Blocklist {
		s.Status = blocklisted
	}
	for id, on := range s.subscriptions {
		isOfCampaign := func(c campaign) bool { return c.uuid == r.PathValue("campaign") && slices.Contains(c.Lists, id) }
		if on.status != unsubscribed && (form.Blocklist || slices.ContainsFunc(f.campaigns, isOfCampaign)) {
			*on = subscription{unsubscribed, f.stamp()}
		}
	}
	return http.StatusOK, true
}

func (f *Fake) wipeOnPage(r *request) (int, any) {
	f.subscribers = slices.DeleteFunc(f.subscribers, func(s *subscriber) bool { return s.UUID == r.PathValue("uuid") })
	return http.StatusOK, true
}

// recordBounce does what listmonk does by default for a hard bounce or a complaint.
// It does not date the subscriber, and leaves the subscriptions alone.
func (f *Fake) recordBounce(r *request) (int, any) {
	var bounce struct{ Email, Type string }
	r.bind(&bounce)
	if s := f.subscriberWhere(func(s *subscriber) bool { return s.Email == bounce.Email }); s != nil {
		s.Status, s.bouncedAt = blocklisted, map[string]time.Time{bounce.Type: f.now()}
	}
	return http.StatusOK, true
}
