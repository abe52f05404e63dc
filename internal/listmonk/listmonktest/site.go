package listmonktest

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/listmonk"
)

// Site acts at a listmonk as its operator and readers do. It uses only HTTP, so it works on the fake and on a real one.
type Site struct {
	t testing.TB
	// Options reach it as a user who may do everything.
	Options listmonk.Options
	// Domain is this test's own, since tests share a real listmonk.
	Domain string
	IsReal bool
}

// Real returns the listmonk that ASSENT_TEST_LISTMONK names, as http://user:token@host, or nil if that is unset.
// It must be one for tests alone, with bounce webhooks on: they leave their data in it, and change its SMTP server.
func Real(t testing.TB) *Site {
	given := os.Getenv("ASSENT_TEST_LISTMONK")
	if given == "" {
		return nil
	}
	root, err := url.Parse(given)
	if err != nil {
		t.Fatal("ASSENT_TEST_LISTMONK is not a URL")
	}
	key := root.User.String()
	root.User = nil
	options := listmonk.Options{URL: root.String(), APIKey: key, Transport: http.DefaultTransport}
	return &Site{t, options, strings.ToLower(rand.Text()[:10]) + ".example.org", true}
}

// InMemory returns a new fake that is reached without a network.
func InMemory(t testing.TB) *Site {
	options := listmonk.Options{URL: "http://listmonk.invalid", APIKey: APIKey, Transport: New(time.Now)}
	return &Site{t, options, "example.org", false}
}

// Served returns a new fake on a port of its own.
func Served(t testing.TB, now func() time.Time) *Site {
	server := httptest.NewServer(New(now))
	t.Cleanup(server.Close)
	options := listmonk.Options{URL: server.URL, APIKey: APIKey, Transport: server.Client().Transport}
	return &Site{t, options, "example.org", false}
}

func (s *Site) try(method, path string, body, result any) error {
	content, _ := json.Marshal(body)
	request, _ := http.NewRequestWithContext(s.t.Context(), method, s.Options.URL+path, bytes.NewReader(content))
	request.Header.Set("Authorization", "token "+s.Options.APIKey)
	request.Header.Set("Content-Type", "application/json")
	response, err := s.Options.Transport.RoundTrip(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	switch {
	case response.StatusCode != http.StatusOK:
		return fmt.Errorf("%s %s: %d %.300s", method, path, response.StatusCode, reply)
	case err != nil || result == nil:
		return err
	}
	return json.Unmarshal(reply, &struct{ Data any }{result})
}

func (s *Site) call(method, path string, body, result any) {
	s.t.Helper()
	if err := s.try(method, path, body, result); err != nil {
		s.t.Error(err)
	}
}

// List is a list with a campaign, whose links let readers unsubscribe.
type List struct {
	ID           int
	campaignID   int
	campaignUUID string
}

// CampaignSubject is that of every campaign.
const CampaignSubject = "This week"

// CreateList makes a private list. optIn is "single" or "double".
func (s *Site) CreateList(optIn string) List { return s.createList("private", optIn) }

// CreatePublicList makes one that listmonk's own form offers.
func (s *Site) CreatePublicList() List { return s.createList("public", "double") }

func (s *Site) createList(visibility, optIn string) List {
	var made, campaign struct {
		ID   int
		UUID string
	}
	s.call(http.MethodPost, "/api/lists", object{"name": "News of " + s.Domain, "type": visibility, "optin": optIn}, &made)
	s.call(http.MethodPost, "/api/campaigns", object{
		"name": CampaignSubject, "subject": CampaignSubject, "lists": []int{made.ID}, "type": "regular",
		"content_type": "plain", "messenger": "email", "body": "Hello {{ .Subscriber.Name }}",
	}, &campaign)
	return List{made.ID, campaign.ID, campaign.UUID}
}

// DeleteList also deletes its subscriptions.
func (s *Site) DeleteList(list List) {
	s.call(http.MethodDelete, fmt.Sprint("/api/lists/", list.ID), nil, nil)
}

// CreateAPIKey returns that of a new user who has only these permissions.
func (s *Site) CreateAPIKey(permissions ...string) string {
	name := "assent-" + rand.Text()
	var role, user struct {
		ID       int
		Password string
	}
	s.call(http.MethodPost, "/api/roles/users", object{"name": name, "permissions": permissions}, &role)
	s.call(http.MethodPost, "/api/users",
		object{"username": name, "type": "api", "status": enabled, "user_role_id": role.ID}, &user)
	return name + ":" + user.Password
}

// SendMailTo sets the SMTP server, as host:port. A real listmonk restarts for that.
func (s *Site) SendMailTo(relay string) {
	host, port, _ := net.SplitHostPort(relay)
	s.call(http.MethodPut, "/api/settings/smtp", []object{{
		"enabled": true, "host": host, "port": number(port), "auth_protocol": "none", "tls_type": "none",
		"max_conns": 2, "idle_timeout": "15s", "wait_timeout": "5s", "msg_retry_delay": "10ms",
	}}, nil)
	for tries := 0; s.IsReal && tries < 10; tries++ {
		time.Sleep(3 * time.Second)
		if s.try(http.MethodGet, "/api/profile", nil, nil) == nil {
			return
		}
	}
}

// SendCampaign starts the list's campaign, which can be done once.
func (s *Site) SendCampaign(list List) {
	s.call(http.MethodPut, fmt.Sprintf("/api/campaigns/%d/status", list.campaignID), object{"status": "running"}, nil)
}

// Reader is a subscriber as the operator sees them.
type Reader struct {
	listmonk.Subscriber
	UUID       string
	Attributes map[string]any `json:"attribs"`
}

// Reader returns nil if there is none with the address.
func (s *Site) Reader(email string) *Reader {
	query := fmt.Sprintf(`lower(subscribers.email) = ANY(ARRAY[convert_from(decode('%x', 'hex'), 'UTF8')])`, email)
	var page struct{ Results []*Reader }
	s.call(http.MethodGet, "/api/subscribers?per_page=1&query="+url.QueryEscape(query), nil, &page)
	if len(page.Results) == 0 {
		return nil
	}
	return page.Results[0]
}

// On returns the reader's subscription to a list, which is zero if there is none. The reader may be nil.
func (r *Reader) On(list List) listmonk.Subscription {
	if r != nil {
		if i := slices.IndexFunc(r.Lists, func(on listmonk.Subscription) bool { return on.ListID == list.ID }); i >= 0 {
			return r.Lists[i]
		}
	}
	return listmonk.Subscription{}
}

// Gets reports whether the list's campaigns go to the reader, who may be nil.
func (r *Reader) Gets(list List) bool { return r.On(list).IsMailed() && !r.IsBlocklisted() }

// Add makes a subscriber by hand, who is on no list.
func (s *Site) Add(email, name string, attributes map[string]any) *Reader {
	var added *Reader
	s.call(http.MethodPost, "/api/subscribers", object{"email": email, "name": name, "attribs": attributes}, &added)
	return added
}

// SetStatus puts a reader on a list by hand, as "confirmed", "unconfirmed" or "unsubscribed". It sends no mail.
func (s *Site) SetStatus(reader *Reader, list List, status string) {
	s.changeList(reader, list, object{"action": "add", "status": status})
}

// TakeOff deletes a subscription by hand.
func (s *Site) TakeOff(reader *Reader, list List) {
	s.changeList(reader, list, object{"action": "remove"})
}

func (s *Site) changeList(reader *Reader, list List, change object) {
	change["ids"], change["target_list_ids"] = []int{reader.ID}, []int{list.ID}
	s.call(http.MethodPut, "/api/subscribers/lists", change, nil)
}

// Unsubscribe follows the link of the list's campaign.
func (s *Site) Unsubscribe(reader *Reader, list List) {
	s.call(http.MethodPost, "/subscription/"+list.campaignUUID+"/"+reader.UUID, object{}, nil)
}

// Blocklist is Unsubscribe with the box ticked that stops all mail.
func (s *Site) Blocklist(reader *Reader, list List) {
	s.call(http.MethodPost, "/subscription/"+list.campaignUUID+"/"+reader.UUID, object{"blocklist": true}, nil)
}

// Wipe has a reader delete their data.
func (s *Site) Wipe(reader *Reader) {
	s.call(http.MethodPost, "/subscription/wipe/"+reader.UUID, object{}, nil)
}

// Bounce reports a hard bounce.
func (s *Site) Bounce(reader *Reader) { s.report(reader, listmonk.HardBounce) }

// Complain reports that the reader has marked a mail as spam.
func (s *Site) Complain(reader *Reader) { s.report(reader, listmonk.Complaint) }

// report waits until the reader has been blocklisted, which a real listmonk does in the background.
func (s *Site) report(reader *Reader, kind listmonk.BounceType) {
	s.call(http.MethodPost, "/webhooks/bounce", object{"email": reader.Email, "source": "api", "type": kind}, nil)
	for range 100 {
		if now := s.Reader(reader.Email); now == nil || now.IsBlocklisted() {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
}
