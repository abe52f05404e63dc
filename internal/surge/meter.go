package surge

import (
	"math"
	"time"

	"github.com/google/uuid"
)

// share is a token bucket's size and its refill in an hour, as parts of the hour's allowance.
type share struct {
	size, refill float64
	// least is the smallest size, so that each kind of request has a way through however low the allowance is.
	least float64
}

// The sizes and refills of the pools add up to 1, so no hour gets more than the allowance and what
// confirmations earn. A flood that goes on gets only the refills: 24 mails an hour of the default 300.
var shares = map[Pool]share{
	Open:   {size: 100.0 / 300, refill: 16.0 / 300, least: 1},
	Solved: {size: 50.0 / 300, refill: 8.0 / 300},
	Line:   {size: 24.0 / 300, refill: 90.0 / 300, least: 1},
	Button: {size: 4.0 / 300, refill: 2.0 / 300, least: 1},
	Sample: {size: 4.0 / 300, refill: 2.0 / 300, least: 1},
}

// savedShare is the most credit that a pool keeps. It is small, or each flood would
// spend what the readers had earned in the quiet time before it.
var savedShare = share{size: 10.0 / 300, least: creditPerConfirmation}

// Meter is all that the replicas count together. It is stored as JSON, and has
// a fixed greatest size. Call Advance before any other method.
type Meter struct {
	// At is when the buckets were last refilled, and HeldAt when mail was last held, in seconds since 1970.
	At     int64 `json:"at"`
	HeldAt int64 `json:"held_at,omitempty"`

	Pools     map[Pool]*bucket `json:"pools,omitempty"`
	Networks  senders          `json:"networks,omitempty"`
	Mailboxes senders          `json:"mailboxes,omitempty"`
	// Arrivals is a bucket that fills when requests come fast enough to be a rush.
	Arrivals float64 `json:"arrivals,omitempty"`
	Rush     Rush    `json:"rush,omitzero"`
	// Floods are the latest times in which requests found no room, oldest first.
	Floods []flood `json:"floods,omitempty"`
	// Leases has the end of each lease that is not settled, in seconds since 1970.
	Leases map[uuid.UUID]int64 `json:"leases,omitempty"`

	firstFormat

	perHour int
	now     time.Time
}

// bucket is the state of a pool. Time reduces Used, and confirmations add to Earned.
type bucket struct {
	Used   float64 `json:"used,omitempty"`
	Earned int     `json:"earned,omitempty"`
}

// Advance sets the allowance and the time for the calls that follow, and refills the buckets.
func (m *Meter) Advance(perHour int, now time.Time) *Meter {
	m.perHour, m.now = perHour, now
	m.upgrade()
	elapsed := time.Duration(now.Unix()-m.At) * time.Second
	switch {
	case elapsed < -time.Hour:
		// The clock was far ahead. Waiting for it to get there again would stop all refills.
		*m = Meter{At: now.Unix(), Rush: m.Rush.next(time.Time{}), perHour: perHour, now: now}
	case elapsed > 0:
		m.At = now.Unix()
		m.refill(elapsed.Hours() * float64(perHour))
		m.expireLeases()
	}
	return m
}

// refill is given the allowance of the time that has passed.
func (m *Meter) refill(allowance float64) {
	for pool, b := range m.Pools {
		// The allowance may have been lowered since the bucket was used.
		b.Used = reduce(min(b.Used, m.size(shares[pool])), allowance*shares[pool].refill)
	}
	m.Arrivals = reduce(m.Arrivals, allowance*rushShare.refill)
	m.Networks.refill(allowance * senderShare.refill)
	m.Mailboxes.refill(allowance * senderShare.refill)
}

// reduce rounds its result, to keep the stored JSON short.
func reduce(used, by float64) float64 { return max(math.Round((used-by)*1e6)/1e6, 0) }

func (m *Meter) size(s share) float64 { return max(math.Round(s.size*float64(m.perHour)), s.least) }

func (m *Meter) bucket(pool Pool) *bucket {
	if m.Pools == nil {
		m.Pools = map[Pool]*bucket{}
	}
	if m.Pools[pool] == nil {
		m.Pools[pool] = &bucket{}
	}
	return m.Pools[pool]
}

func (m *Meter) room(pool Pool) int {
	b := m.bucket(pool)
	room := b.Earned + int(max(m.size(shares[pool])-b.Used, 0))
	if pool == Open {
		return max(room-m.leased(), 0)
	}
	return room
}

func (m *Meter) spend(pool Pool) {
	if b := m.bucket(pool); b.Earned > 0 {
		b.Earned--
	} else {
		b.Used++
	}
}

// earn adds credit to a pool, and returns what did not fit.
func (m *Meter) earn(pool Pool, credit int) (left int) {
	b, most := m.bucket(pool), int(m.size(savedShare))
	kept := max(min(credit, most-b.Earned), 0)
	b.Earned += kept
	return credit - kept
}

// firstFormat is what the first release stored: the requests of each of the last 61 minutes.
type firstFormat struct {
	Minute int64 `json:"minute,omitempty"`
	Spent  []int `json:"spent,omitempty"`
}

// upgrade takes that hour's requests from the pools, so that an upgrade does not hand a flood a new allowance.
func (m *Meter) upgrade() {
	if m.Spent == nil {
		return
	}
	spent := 0.0
	for _, requests := range m.Spent {
		spent += float64(requests)
	}
	for _, pool := range []Pool{Open, Solved} {
		used := min(spent, m.size(shares[pool]))
		m.bucket(pool).Used, spent = used, spent-used
	}
	m.At, m.firstFormat = m.Minute*60, firstFormat{}
}
