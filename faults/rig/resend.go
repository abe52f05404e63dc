package rig

import (
	"bytes"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assent-mail/assent/faults/history"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// Without a fault, Resend neither throttles nor takes long.
const (
	UsualRate    = 10_000
	UsualLatency = 5 * time.Millisecond
)

// Resend is the fake on a port, and notes the writes that could make a contact mailable.
type Resend struct {
	*resendtest.Fake
	history          *history.History
	address          string
	server           *http.Server
	topics, segments map[string]string
	// LogDown makes the event log fail, so that nothing new is learnt from it.
	LogDown atomic.Bool
	// serving is shared by the writes that are under way.
	serving sync.RWMutex
}

func (r *Rig) startResend() (err error) {
	fake := resendtest.New(resendtest.Options{APIKey: resendKey, RateLimit: UsualRate, Latency: UsualLatency})
	fake.SetEndpoint(resendtest.Endpoint{
		URL: Origin + "/webhooks/resend", Hold: true,
		Events: []string{
			"contact.updated", "contact.topics.updated", "email.delivered",
			"email.bounced", "email.complained", "email.suppressed", "suppression.added", "suppression.removed",
		},
	})
	r.Resend = &Resend{Fake: fake, history: r.History, topics: map[string]string{}, segments: map[string]string{}}
	lists := history.Lists
	if r.Mixed {
		lists = append([]string{history.Letters}, lists...)
	}
	for _, list := range lists {
		r.Resend.topics[list], r.Resend.segments[list] = fake.CreateTopic(resendtest.Topic{}), fake.CreateSegment("")
	}
	if r.Resend.address, err = r.freeAddress(); err != nil {
		return err
	}
	if err := r.Resend.Listen(); err != nil {
		return err
	}
	r.onClose(func() {
		fake.Close()
		r.Resend.Refuse()
	})
	return nil
}

// Listen opens the port.
func (s *Resend) Listen() error {
	listener, err := net.Listen("tcp", s.address)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: http.HandlerFunc(s.serve)}
	s.server = server
	go func() { _ = server.Serve(listener) }() // it ends with an error when it is closed
	return nil
}

// Refuse closes the port and every connection.
func (s *Resend) Refuse() { s.server.Close() }

// IDs are a list's.
func (s *Resend) IDs(list string) (topic, segment string) { return s.topics[list], s.segments[list] }

// RevokeKey has Resend refuse Assent's key, or take it again.
func (s *Resend) RevokeKey(revoked bool) {
	s.SetAPIKey(map[bool]string{false: resendKey, true: "re_another"}[revoked])
}

// Leave opts out on Resend's own page, of all lists if list is empty. It reports whether that changed anything.
func (s *Resend) Leave(address, list string) bool {
	if list == "" {
		return s.Unsubscribe(address)
	}
	return s.LeaveTopic(address, s.topics[list])
}

// Reach says whether a broadcast of a list would go to an address, and whether one would that named only its topic or only its segment.
func (s *Resend) Reach(address, list string) (mailable, reachable bool) {
	topic, segment := s.topics[list], s.segments[list]
	return s.WouldSend(address, topic, segment), s.WouldSend(address, topic, "") || s.WouldSend(address, "", segment)
}

type statusWriter struct {
	http.ResponseWriter
	status int
}

func (w *statusWriter) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (s *Resend) serve(w http.ResponseWriter, r *http.Request) {
	path := strings.Split(r.URL.Path, "/")[1:]
	if path[0] == "webhooks" && s.LogDown.Load() {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	if path[0] != "contacts" || r.Method != http.MethodPost && r.Method != http.MethodPatch {
		s.ServeHTTP(w, r)
		return
	}
	s.serving.RLock()
	defer s.serving.RUnlock()
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	address, writes := s.read(path, body)
	reply, arrived := &statusWriter{ResponseWriter: w}, time.Now()
	defer func() { // a dropped reply is a panic
		if refused := reply.status/100 == 4; refused || address == "" {
			return
		}
		p := s.history.Person(address)
		for _, write := range writes {
			write.Arrived, write.Ended, write.Answered = arrived, time.Now(), reply.status/100 == 2
			p.Change(func() { p.Writes = append(p.Writes, write) })
		}
	}()
	s.ServeHTTP(reply, r)
}

// read leaves a malformed body for the fake to refuse.
func (s *Resend) read(path []string, body []byte) (address string, writes []history.Write) {
	var fields struct {
		Email        string
		Unsubscribed *bool
		Segments     []struct{ ID string }
	}
	var topics []topicChoice
	_, _ = json.Unmarshal(body, &fields), json.Unmarshal(body, &topics)
	if len(path) == 1 {
		writes = append(writes, history.Write{Act: history.Create})
		for _, segment := range fields.Segments {
			writes = append(writes, history.Write{Act: history.JoinSegment, List: listOf(s.segments, segment.ID)})
		}
		return fields.Email, writes
	}
	if fields.Unsubscribed != nil && !*fields.Unsubscribed {
		writes = append(writes, history.Write{Act: history.Lift})
	}
	for _, topic := range topics {
		if topic.Subscription == "opt_in" {
			writes = append(writes, history.Write{Act: history.JoinTopic, List: listOf(s.topics, topic.ID)})
		}
	}
	if len(path) == 4 {
		writes = append(writes, history.Write{Act: history.JoinSegment, List: listOf(s.segments, path[3])})
	}
	contact, _ := s.Contact(path[1])
	return contact.Email, writes
}

type topicChoice struct{ ID, Subscription string }

func listOf(ids map[string]string, id string) string {
	for list := range ids {
		if ids[list] == id {
			return list
		}
	}
	return id
}
