package smtptest

import (
	"slices"
	"sync"
	"testing"
	"time"
)

// patience only ends a test that has already failed, so it can be long.
const patience = 45 * time.Second

// mailbox keeps mail by its envelope recipient, spelled exactly as it was sent.
type mailbox struct {
	lock    sync.Mutex
	folders map[string]*folder
	count   int
}

type folder struct {
	messages []*Message
	// returned is how many of the messages Wait has handed out.
	returned int
	// arrival is closed, and replaced, with each new message.
	arrival chan struct{}
}

func (m *mailbox) folder(to string) *folder {
	if m.folders == nil {
		m.folders = map[string]*folder{}
	}
	if m.folders[to] == nil {
		m.folders[to] = &folder{arrival: make(chan struct{})}
	}
	return m.folders[to]
}

func (m *mailbox) keep(message *Message) {
	m.lock.Lock()
	defer m.lock.Unlock()
	f := m.folder(message.To)
	f.messages = append(f.messages, message)
	m.count++
	close(f.arrival)
	f.arrival = make(chan struct{})
}

// Wait returns the oldest mail for a recipient that it has not yet returned,
// and fails the test if none comes.
func (m *mailbox) Wait(t testing.TB, to string) *Message {
	t.Helper()
	tooLate := time.After(patience)
	for {
		message, arrival := m.next(to)
		if message != nil {
			return message
		}
		select {
		case <-arrival:
		case <-tooLate:
			t.Fatalf("smtptest: no new mail for %s within %v", to, patience)
		}
	}
}

func (m *mailbox) next(to string) (*Message, <-chan struct{}) {
	m.lock.Lock()
	defer m.lock.Unlock()
	f := m.folder(to)
	if f.returned == len(f.messages) {
		return nil, f.arrival
	}
	f.returned++
	return f.messages[f.returned-1], nil
}

// Messages returns all mail for a recipient so far, oldest first.
func (m *mailbox) Messages(to string) []*Message {
	m.lock.Lock()
	defer m.lock.Unlock()
	return slices.Clone(m.folder(to).messages)
}

// Count is how many mails the server has taken, for anyone.
func (m *mailbox) Count() int {
	m.lock.Lock()
	defer m.lock.Unlock()
	return m.count
}

// TakeAll removes and returns the mail that is kept, so that a long run can bound its memory.
// Do not use it together with Wait.
func (m *mailbox) TakeAll() (messages []*Message) {
	m.lock.Lock()
	defer m.lock.Unlock()
	for _, f := range m.folders {
		messages = append(messages, f.messages...)
	}
	m.folders = nil
	return messages
}
