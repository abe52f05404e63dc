// Package listmonktest has a fake of listmonk, and a [Site] that acts as its operator and readers.
//
// The fake follows the source of listmonk 6.2, traps included: which calls overwrite an unsubscribe, which send an
// opt-in mail, and which changes get no date. It cannot run SQL, so it knows only the conditions that Assent sends.
// To check both against a real listmonk, see [Real].
package listmonktest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/smtp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/listmonk"
)

// APIKey is that of the fake's first API user, who may do everything.
const APIKey = "api:fake-token"

// The statuses of subscribers and of subscriptions.
const (
	enabled      = "enabled"
	blocklisted  = "blocklisted"
	unconfirmed  = "unconfirmed"
	confirmed    = "confirmed"
	unsubscribed = "unsubscribed"
)

type object = map[string]any

type list struct {
	ID    int    `json:"id"`
	UUID  string `json:"uuid"`
	Name  string `json:"name"`
	Type  string `json:"type"`
	OptIn string `json:"optin"`
}

type subscriber struct {
	ID         int       `json:"id"`
	UUID       string    `json:"uuid"`
	Email      string    `json:"email"`
	Name       string    `json:"name"`
	Attributes object    `json:"attribs"`
	Status     string    `json:"status"`
	CreatedAt  time.Time `json:"created_at"`
	UpdatedAt  time.Time `json:"updated_at"`

	subscriptions map[int]*subscription
	// bouncedAt has the time of the latest bounce of each type.
	bouncedAt map[string]time.Time
}

type subscription struct {
	status    string
	updatedAt time.Time
}

// Fake is one installation of listmonk. It is safe for concurrent use.
type Fake struct {
	mu  sync.Mutex
	mux *http.ServeMux
	now func() time.Time
	// latest keeps two changes from getting the same time on a clock that stands still.
	latest time.Time

	lists       []*list
	subscribers []*subscriber
	// A campaign's ID is its position, from 1.
	campaigns []campaign
	roles     [][]string
	// users are the permissions by API key.
	users                    map[string][]string
	lastList, lastSubscriber int
	relay                    string
}

// New returns an installation with no list and no subscriber.
func New(now func() time.Time) *Fake {
	f := &Fake{mux: http.NewServeMux(), now: now, users: map[string][]string{APIKey: listmonk.Permissions}}
	for pattern, handler := range map[string]func(*request) (int, any){
		"GET /api/profile":                     f.profile,
		"POST /api/roles/users":                f.createRole,
		"POST /api/users":                      f.createUser,
		"PUT /api/settings/smtp":               f.setRelay,
		"GET /api/lists":                       f.listLists,
		"POST /api/lists":                      f.createList,
		"DELETE /api/lists/{id}":               f.deleteList,
		"GET /api/subscribers":                 f.querySubscribers,
		"POST /api/subscribers":                f.createSubscriber,
		"PATCH /api/subscribers/{id}":          f.patchSubscriber,
		"DELETE /api/subscribers/{id}":         f.deleteSubscriber,
		"PUT /api/subscribers/{id}/blocklist":  f.blocklistSubscriber,
		"PUT /api/subscribers/lists":           f.changeListsByID,
		"PUT /api/subscribers/query/lists":     f.changeListsByQuery,
		"POST /api/campaigns":                  f.createCampaign,
		"PUT /api/campaigns/{id}/status":       f.runCampaign,
		"POST /webhooks/bounce":                f.recordBounce,
		"POST /subscription/{campaign}/{uuid}": f.unsubscribeOnPage,
		"POST /subscription/wipe/{uuid}":       f.wipeOnPage,
	} {
		f.mux.HandleFunc(pattern, f.serve(handler))
	}
	return f
}

func (f *Fake) ServeHTTP(w http.ResponseWriter, r *http.Request) { f.mux.ServeHTTP(w, r) }

// RoundTrip serves a request without a network, so that a test can run on a virtual clock.
func (f *Fake) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	f.ServeHTTP(recorder, r.Clone(r.Context()))
	return recorder.Result(), nil
}

type request struct {
	*http.Request
	permissions []string
}

func (r *request) may(permission string) bool { return slices.Contains(r.permissions, permission) }

// bind leaves the fields that the body lacks as they are.
func (r *request) bind(into any) { _ = json.NewDecoder(r.Body).Decode(into) }

func (r *request) id() int {
	id, _ := strconv.Atoi(r.PathValue("id"))
	return id
}

func (f *Fake) serve(handler func(*request) (int, any)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		defer f.mu.Unlock()
		permissions, known := f.users[strings.TrimPrefix(r.Header.Get("Authorization"), "token ")]
		status, reply := http.StatusForbidden, any("invalid API credentials")
		if known || strings.HasPrefix(r.URL.Path, "/subscription/") {
			status, reply = handler(&request{r, permissions})
		}
		name := "data"
		if status != http.StatusOK {
			name = "message"
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_ = json.NewEncoder(w).Encode(object{name: reply})
	}
}

// stamp is the time of a change, as exact as PostgreSQL keeps it.
func (f *Fake) stamp() time.Time {
	f.latest = f.latest.Add(time.Microsecond)
	if now := f.now().UTC().Truncate(time.Microsecond); now.After(f.latest) {
		f.latest = now
	}
	return f.latest
}

func (f *Fake) profile(r *request) (int, any) {
	return http.StatusOK, object{"user_role": object{"permissions": r.permissions}}
}

func (f *Fake) createRole(r *request) (int, any) {
	var role struct{ Permissions []string }
	r.bind(&role)
	f.roles = append(f.roles, role.Permissions)
	return http.StatusOK, object{"id": len(f.roles)}
}

func (f *Fake) createUser(r *request) (int, any) {
	var user struct {
		Username string
		Role     int `json:"user_role_id"`
	}
	r.bind(&user)
	token := uuid.NewString()
	f.users[user.Username+":"+token] = f.roles[user.Role-1]
	return http.StatusOK, object{"password": token}
}

func (f *Fake) setRelay(r *request) (int, any) {
	var relays []struct {
		Host string
		Port int
	}
	r.bind(&relays)
	f.relay = relays[0].Host + ":" + strconv.Itoa(relays[0].Port)
	return http.StatusOK, true
}

// mail is lost unless a relay has been set.
func (f *Fake) mail(to *subscriber, subject string) {
	if f.relay != "" {
		message := "Content-Type: text/plain\r\nSubject: " + subject + "\r\n\r\nHello " + to.Name + "\r\n"
		_ = smtp.SendMail(f.relay, nil, "listmonk@example.org", []string{to.Email}, []byte(message))
	}
}
