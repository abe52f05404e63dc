package operations_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

var fullSize = flag.Bool("full", false, "simulate 10,000 signups, and every hour of the day after a bombing")

// rushMinutes is how long a bombing or a launch takes to arrive.
const rushMinutes = 10

// simulation drives a deployment a minute at a time.
type simulation struct {
	*surgeRig
	size     int
	began    time.Time
	minute   int
	visitors atomic.Uint32
	// waiting has the minute of each watched reader's signup, and waited the minutes until their mail.
	waiting, waited map[string]int
}

func simulate(t *testing.T, db harness.Database) *simulation {
	size := 300
	if *fullSize {
		size = 10_000
	}
	s := startRig(t, db, "trusted_proxies = [\"127.0.0.1\"]\n")
	s.Start(t)
	return &simulation{surgeRig: s, size: size, began: s.Store.Now(), waiting: map[string]int{}, waited: map[string]int{}}
}

// fromNewIP is a forwarding header with an address of a new network, in the range for documentation.
func (m *simulation) fromNewIP() []string {
	return []string{"X-Forwarded-For", fmt.Sprintf("2001:db8:%x::1", m.visitors.Add(1))}
}

// visit signs up by HTTP. Where a challenge is due, it hands the service a solution, as the form's handler would.
func (m *simulation) visit(email string) {
	switch reply := m.Post(m.t, "/api/newsletter/subscribe", object{"email": email, "consent": true}, m.fromNewIP()...); reply.Status {
	case http.StatusAccepted:
	case http.StatusPreconditionRequired:
		expect.Equal(m.t, "a solved signup", m.signUpAs(email, solved()), nil)
	default:
		m.t.Errorf("a signup got %d: %s", reply.Status, reply.Body)
	}
}

// goTo ends this minute and begins a later one. It returns the watched readers whose mail has come.
func (m *simulation) goTo(minute int) (served []string) {
	m.settle()
	for email, since := range m.waiting {
		if len(m.SMTP.Messages(email)) > 0 {
			m.waited[email], served = m.minute-since, append(served, email)
			delete(m.waiting, email)
		}
	}
	m.minute = minute
	m.Clock.Advance(m.began.Add(time.Duration(minute) * time.Minute).Sub(m.Store.Now()))
	m.settle()
	slices.Sort(served)
	return served
}

// Package surge simulates every kind of flood on the rules alone. These two tests show that the server follows them.
func TestABombingsHeldMailIsNotSentAndReadersWhoWaitGetTheirs(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		m, readers := simulate(t, db), 0
		for m.minute < rushMinutes {
			inParallel(m.size/rushMinutes, func(i int) { m.visit(fmt.Sprintf("victim%d-%d@gmail.com", m.minute, i)) })
			if m.room() == 0 {
				readers++
				email := fmt.Sprintf("reader%d@gmail.com", readers)
				expect.Equal(t, "the turn after one round of work", m.takeTurn(m.joinLine(email, solved()), 1), true)
				m.ConfirmCode(t, email, m.SMTP.Wait(t, email).Code)
			}
			m.goTo(m.minute + 1)
		}
		for step := map[bool]int{true: 60, false: 12 * 60}[*fullSize]; m.minute <= rushMinutes+24*60; {
			m.goTo(m.minute + step)
		}
		m.AwaitRows(t, `jobs`, 0)

		victims := m.SMTP.Count() - readers
		t.Logf("%d of %d victims were mailed, and all %d readers.", victims, m.size, readers)
		if victims > 210 || readers < 4 {
			t.Errorf("%d victims were mailed, and %d readers waited", victims, readers)
		}
	})
}

func TestALaunchLiftsItsOwnLimit(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		m, random := simulate(t, db), rand.New(rand.NewPCG(1, 2))
		// Six in ten are at large providers. The rest are at work, where a few domains have many.
		domainOf := func() string {
			if large := []string{"gmail.com", "gmail.com", "gmail.com", "outlook.com", "yahoo.com", "icloud.com"}; random.IntN(10) < len(large) {
				return large[random.IntN(len(large))]
			}
			return fmt.Sprintf("company%d.example", random.IntN(1+random.IntN(2000)))
		}
		delays := []int{1, 1, 2, 2, 3, 3, 5, 8, 15, 25}
		confirming, mailed := map[int][]string{}, 0
		for m.minute < rushMinutes || len(m.waiting) > 0 && m.minute < 120 {
			var arriving []string
			for i := 0; m.minute < rushMinutes && i < m.size/rushMinutes; i++ {
				arriving = append(arriving, fmt.Sprintf("reader%d-%d@%s", i, m.minute, domainOf()))
				m.waiting[arriving[i]] = m.minute
			}
			due := confirming[m.minute]
			inParallel(len(due), func(i int) {
				expect.Equal(t, "confirmed", m.TryCode(t, due[i], m.SMTP.Messages(due[i])[0].Code, m.fromNewIP()...), true)
			})
			inParallel(len(arriving), func(i int) { m.visit(arriving[i]) })

			now := m.minute
			for _, email := range m.goTo(now + 1) {
				if mailed++; mailed%2 == 0 {
					at := now + delays[mailed/2%len(delays)]
					confirming[at] = append(confirming[at], email)
				}
			}
		}

		var waits []int
		for _, minutes := range m.waited {
			waits = append(waits, minutes)
		}
		slices.Sort(waits)
		t.Logf("%d readers had their mail by minute %d. They waited, in minutes: median %d, 90th percentile %d, longest %d.",
			len(waits), m.minute-1, waits[len(waits)/2], waits[len(waits)*9/10], waits[len(waits)-1])
		expect.Equal(t, "readers served, and mails", []int{len(waits), m.SMTP.Count()}, []int{m.size, m.size})
		if m.minute-1 > 11 {
			t.Errorf("the last mail went in minute %d", m.minute-1)
		}
	})
}
