package surge

import "math"

const (
	// doublings is how often the price of a turn doubles between a full pool and an empty one.
	doublings = 12
	// mostWorkPerRound keeps a phone from going more than about half a minute without asking.
	mostWorkPerRound = 16
)

// NextWork is how much work a reader in line does before asking again, given what they have done.
// The unit is one signup's challenge.
func NextWork(done int) int { return min(1+done/3, mostWorkPerRound) }

// Turn decides whether a held request, whose reader has done so much work in line, may have its mail now.
// If so, it counts the mail and returns its pool. Otherwise it changes nothing.
//
// Nobody keeps a list of who waits. The price of a turn rises as the pool empties and falls as it
// refills, so whoever has done the most work is the first who can pay it.
func (m *Meter) Turn(a Admission, work int) (pool Pool, granted bool) {
	if m.Rush.IsServed(a.Place) {
		return Launch, true
	}
	// In line, a network may overdraw its share once more. That lets a reader
	// through who shares a network with a bot, and stops a bot that waits too.
	share := m.size(senderShare)
	overdrawn := m.Networks.used(a.Network) - share
	pool = Button
	if work > 0 {
		pool = Line
	}
	if m.room(pool) == 0 || overdrawn+1 > share {
		return "", false
	}
	if pool == Line && float64(work) < price(max(m.emptiness(Line), overdrawn/share)) {
		return "", false
	}
	m.spend(pool)
	m.Networks.add(a.Network, rememberedNetworks)
	return pool, true
}

// emptiness goes from 0 to 1.
func (m *Meter) emptiness(pool Pool) float64 {
	if b := m.bucket(pool); b.Earned == 0 {
		return b.Used / m.size(shares[pool])
	}
	return 0
}

// price stays low for the first half of the pool, so that a handful of readers do not compete.
func price(emptiness float64) float64 {
	return math.Floor(math.Exp2(doublings * emptiness * emptiness))
}
