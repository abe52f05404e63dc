package operations_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

var fullSize = flag.Bool("full", false, "simulate 10,000 signups on the default settings, and every minute of the day after a bombing")

// rushMinutes is how long a bombing or a launch takes to arrive.
const rushMinutes = 10

// simulation drives a deployment a minute at a time.
type simulation struct {
	*site
	size   int
	began  time.Time
	minute int
	// sent is the mails of each minute.
	sent     map[int]int
	counted  int
	visitors atomic.Uint32
	// waiting has the minute of each watched reader's signup, and waited the minutes until their mail.
	waiting, waited map[string]int
}

func simulate(t *testing.T, db harness.Database) *simulation {
	settings, size := "trusted_proxies = [\"127.0.0.1\"]\n", 10_000
	if !*fullSize {
		settings, size = settings+"[limits]\nsurge_per_hour = 12\n", 100
	}
	s := start(t, db, settings)
	s.Start(t)
	return &simulation{site: s, size: size, began: s.Store.Now(), sent: map[int]int{}, waiting: map[string]int{}, waited: map[string]int{}}
}

// fromNewIP is a forwarding header with an address of the range for benchmarks.
func (m *simulation) fromNewIP() []string {
	n := m.visitors.Add(1)
	return []string{"X-Forwarded-For", netip.AddrFrom4([4]byte{198, 18, byte(n >> 8), byte(n)}).String()}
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
	m.sent[m.minute], m.counted = m.SMTP.Count()-m.counted, m.SMTP.Count()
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

func (m *simulation) busiestHour() (most int) {
	for first := range m.sent {
		sum := 0
		for minute := first; minute <= first+60; minute++ {
			sum += m.sent[minute]
		}
		most = max(most, sum)
	}
	return most
}

func TestABombingSendsNoMoreThanTheAllowanceInAnyHour(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const justAfter, hoursAfter, again = "just-after@example.org", "hours-after@example.org", "during-and-again@example.org"
		const end = rushMinutes + 24*60 + 2
		arrivals := map[int][]string{
			2: {"during-2@example.org"}, 5: {"during-5@example.org", again}, 8: {"during-8@example.org"},
			rushMinutes + 1: {justAfter}, 180: {hoursAfter}, 240: {again},
		}
		m := simulate(t, db)
		for m.minute < end {
			if m.minute < rushMinutes {
				inParallel(m.size/rushMinutes, func(i int) { m.visit(fmt.Sprintf("victim%d-%d@gmail.com", m.minute, i)) })
			}
			for _, email := range arrivals[m.minute] {
				m.visit(email)
				m.waiting[email] = m.minute
			}
			next := m.minute + 1
			if later, skips := map[int]int{12: 60, 63: 180, 181: 240, 241: end}[m.minute]; skips && !*fullSize {
				next = later
			}
			m.goTo(next)
		}
		m.awaitCount(`jobs`, 0)
		m.goTo(end + 1)

		t.Logf("%d addresses: %d mails in all, and %d in the busiest hour. Readers waited, in minutes: %v. Dropped: %v.",
			m.size, m.SMTP.Count(), m.busiestHour(), m.waited, m.waiting)
		expect.Equal(t, "mails in the busiest hour", m.busiestHour(), m.perHour)
		expect.Equal(t, "minutes that readers waited", []int{m.waited[justAfter], m.waited[hoursAfter], m.waited[again]}, []int{61 - rushMinutes - 1, 1, 1})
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
				expect.Equal(t, "confirmed", m.tryCode(due[i], m.SMTP.Messages(due[i])[0].Code, m.fromNewIP()...), true)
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
	})
}
