// Package history is what was seen of a run from outside the server: what each
// client was told, what reached the providers, and when the faults struck.
package history

import (
	"sync"
	"time"
)

// The lists. Brief's links and verifications live for so short a time that some faults outlast them.
const (
	Weekly = "weekly"
	Brief  = "brief"

	BriefLife        = 10 * time.Second
	VerificationLife = 20 * time.Second
	Cooldown         = 100 * time.Millisecond
)

// Lists are all that there are.
var Lists = []string{Weekly, Brief}

// Every address has Domain and every list's wording has Wording, so that a log can be searched for them.
const (
	Domain  = "readers.example"
	Wording = "Send me this by email"
)

// History is one run's. Its methods are safe for concurrent use, and its fields are for when the run has ended.
type History struct {
	Began, Ended time.Time
	Faults       []Fault
	// Incidents went wrong in a way that needs no judging, as when a replica ends by itself.
	Incidents []string
	People    map[string]*Person
	// Polled and Posted have the IDs of the events that the feed's reader and the webhook endpoint got.
	Polled, Posted map[string]bool
	// FeedEnd is the number up to which both were waited for.
	FeedEnd int64

	mu sync.Mutex
}

// New starts a history now.
func New() *History {
	return &History{Began: time.Now(), People: map[string]*Person{}, Polled: map[string]bool{}, Posted: map[string]bool{}}
}

// Change is for any use of the fields during the run.
func (h *History) Change(change func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	change()
}

// Person returns the one with an address, who is new if there was none.
func (h *History) Person(address string) (p *Person) {
	h.Change(func() {
		if p = h.People[address]; p == nil {
			p = &Person{Address: address, Arrival: make(chan struct{}, 1)}
			h.People[address] = p
		}
	})
	return p
}

// Incident notes one.
func (h *History) Incident(text string) { h.Change(func() { h.Incidents = append(h.Incidents, text) }) }

// Fault lasts until the broken part is back.
type Fault struct {
	Name     string
	From, To time.Time
	// Harmless faults can hold up neither mail nor a write to Resend.
	Harmless bool
	// RefusesAccount says that Resend refused the key or the sender.
	RefusesAccount bool
}

// PostedTypes are the events that the webhook endpoint asks for.
var PostedTypes = []string{"subscription.confirmed", "subscription.unsubscribed", "verification.consumed"}
