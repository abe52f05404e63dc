// Package surge holds the rules that keep a flood of signups from mailing its
// victims and from delaying real readers. It does no I/O and reads no clock.
//
// Counting alone cannot tell a bot from a reader, but a reader stays on the page
// and later confirms. So the hour's allowance is split into pools, each for one
// kind of request, and a confirmation adds room only to the pool that its mail
// came from. A flood empties the pools that it can reach and leaves the others.
// It is never confirmed, so those pools refill only slowly.
//
// Every rule counts requests, not mails: a count of mails would reveal who is subscribed.
package surge

import (
	"fmt"
	"time"

	"github.com/google/uuid"
)

// creditPerConfirmation lets a launch grow as long as one reader in seven confirms.
const creditPerConfirmation = 7

// Pool names the part of the allowance that a mail was sent from.
type Pool string

// The pools. The empty name is for mail that is still held, or that no pool paid for.
const (
	// Open is for any request.
	Open Pool = "open"
	// Solved is for requests with a proof of work.
	Solved Pool = "solved"
	// Line is for readers who wait on the page while their browser works.
	Line Pool = "line"
	// Button is for readers who wait without JavaScript.
	Button Pool = "button"
	// Sample is for held mail that nobody waits for, to see whether it is confirmed.
	Sample Pool = "sample"
	// Launch has no share of the allowance. It is what the confirmations of a rush have earned.
	Launch Pool = "launch"
)

// Admission is how a request was counted. It is stored with the signup, so that
// its confirmation can be credited to the same pool and network.
type Admission struct {
	Pool    Pool
	Network Key
	// Place is a held request's number in its rush, or zero.
	Place int64
}

// IsHeld reports whether no pool had room for the request.
func (a Admission) IsHeld() bool { return a.Pool == "" }

// String is the form that is stored. It is empty for the zero value.
func (a Admission) String() string {
	if a == (Admission{}) {
		return ""
	}
	return fmt.Sprintf("%d %d %s", a.Network, a.Place, a.Pool)
}

// ParseAdmission reverses String. An empty text gives the zero value.
func ParseAdmission(text string) (a Admission) {
	_, _ = fmt.Sscan(text, &a.Network, &a.Place, &a.Pool) // The fields that are missing stay zero.
	return a
}

// Request is an anonymous signup or resend.
type Request struct {
	Network, Mailbox Key
	// Solved says that it has a proof of work, or that none is ever asked for.
	Solved bool
	// ID sorts before the ID of the request's mail job.
	ID uuid.UUID
}

// HasRoom reports whether Admit would let the request's mail go at once. The mailbox plays no part in it.
func (m *Meter) HasRoom(r Request) bool { return m.poolFor(r) != "" }

func (m *Meter) poolFor(r Request) Pool {
	switch {
	case m.isOverShare(r.Network):
		return ""
	case r.Solved && m.Rush.hasSurplus(m.now):
		return Launch
	case m.room(Open) > 0:
		return Open
	case r.Solved && m.room(Solved) > 0:
		return Solved
	default:
		return ""
	}
}

// Admit counts a request, and says whether its mail goes now or is held.
func (m *Meter) Admit(r Request) Admission { return m.count(r, m.poolFor(r)) }

func (m *Meter) count(r Request, pool Pool) Admission {
	a := Admission{Pool: pool, Network: r.Network}
	// A mailbox past its share gets no more mail anyway, because of the daily cap. Its requests
	// are free rather than refused, as a refusal would reveal what others have asked for that address.
	free := m.countMailbox(r.Mailbox)
	if !free && !m.isOverShare(r.Network) && (r.Solved || !a.IsHeld()) {
		m.countArrival()
	}
	if a.IsHeld() {
		m.HeldAt, a.Place = m.now.Unix(), m.placeFor(r)
		return a
	}
	m.Networks.add(r.Network, rememberedNetworks)
	switch {
	case free:
	case a.Pool == Launch:
		m.Rush.Taken++
	default:
		m.spend(a.Pool)
	}
	return a
}

// Credit counts the confirmation of a mail that was requested at the given time.
func (m *Meter) Credit(a Admission, requestedAt time.Time) {
	m.Networks.refund(a.Network, creditPerConfirmation)
	switch a.Pool {
	case Line, Button, Sample:
		m.earn(a.Pool, creditPerConfirmation)
	case Launch:
		if m.Rush.covers(requestedAt) || m.Rush.hasPlace(a.Place) {
			m.Rush.serve(creditPerConfirmation, m.perHour)
		}
	case Open, Solved:
		m.creditEarlyMail(a.Pool, requestedAt)
	default:
		m.earn(Open, creditPerConfirmation)
	}
}

// creditEarlyMail is for mail that went at once. If it was part of the rush, it is a sample of the mail held behind it.
func (m *Meter) creditEarlyMail(pool Pool, requestedAt time.Time) {
	credit, inRush := creditPerConfirmation, m.Rush.covers(requestedAt)
	if !inRush || m.Rush.Served >= m.Rush.Taken {
		credit = m.earn(pool, credit)
	}
	if inRush {
		m.Rush.serve(credit, m.perHour)
	}
}

// SampleAfter is how old held mail must be before it is sampled. By then a reader who waits has had their turn.
const SampleAfter = 5 * time.Minute

// SampleRoom is how many held mails may go now although nobody waits for them.
func (m *Meter) SampleRoom() int { return m.room(Sample) }

// SpendSample counts one of them.
func (m *Meter) SpendSample() { m.spend(Sample) }

// Room is how many more requests with a proof of work would be mailed at once.
func (m *Meter) Room() int {
	room := m.room(Open) + m.room(Solved)
	if m.Rush.hasSurplus(m.now) {
		room += int(m.Rush.Served - m.Rush.Taken)
	}
	return room
}

// IsHolding reports whether mail was held in the last few minutes, or would be now.
func (m *Meter) IsHolding() bool {
	return m.Room() == 0 || m.now.Sub(time.Unix(m.HeldAt, 0)) < rushGap
}
