package main

import (
	"crypto/rand"
	"slices"
	"strings"
	"sync"

	"github.com/assent-mail/assent/client"
)

type user struct {
	ID, Email            string
	Verified, Newsletter bool
}

// users stands in for your database.
type users struct {
	mu   sync.Mutex
	rows []user
	// readers has the address of each subscriber who may get the newsletter, by their ID in Assent.
	readers map[string]string
}

func newUsers() *users { return &users{readers: map[string]string{}} }

// add returns the user with that address, who may be new.
func (u *users) add(email string) user {
	u.mu.Lock()
	defer u.mu.Unlock()
	email = strings.TrimSpace(email)
	if i := slices.IndexFunc(u.rows, func(row user) bool { return strings.EqualFold(row.Email, email) }); i >= 0 {
		return u.rows[i]
	}
	u.rows = append(u.rows, user{ID: rand.Text(), Email: email})
	return u.rows[len(u.rows)-1]
}

func (u *users) all() []user {
	u.mu.Lock()
	defer u.mu.Unlock()
	rows := slices.Clone(u.rows)
	for i := range rows {
		for _, email := range u.readers {
			rows[i].Newsletter = rows[i].Newsletter || strings.EqualFold(email, rows[i].Email)
		}
	}
	return rows
}

// noteVerification compares the address too: a link proves only the one that it was sent to.
func (u *users) noteVerification(v *client.Verification) {
	u.mu.Lock()
	defer u.mu.Unlock()
	for i, row := range u.rows {
		if v.Status == client.VerificationConsumed && v.UserID == row.ID && v.Email == row.Email {
			u.rows[i].Verified = true
		}
	}
}

// apply goes by the subject's state, not by the event's type. An erased subscriber has none.
func (u *users) apply(event *client.Event) {
	if event.Verification != nil {
		u.noteVerification(event.Verification)
		return
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.readers, event.SubjectID)
	if s := event.Subscriber; s != nil && isReader(s) {
		u.readers[s.ID] = s.Email
	}
}

func (u *users) replaceReaders(subscribers []*client.Subscriber) {
	u.mu.Lock()
	defer u.mu.Unlock()
	clear(u.readers)
	for _, s := range subscribers {
		if isReader(s) {
			u.readers[s.ID] = s.Email
		}
	}
}

func isReader(s *client.Subscriber) bool {
	return s.Suppressed == "" && slices.ContainsFunc(s.Subscriptions, func(held client.Subscription) bool {
		return held.List == "weekly" && held.Status == client.SubscriptionConfirmed
	})
}
