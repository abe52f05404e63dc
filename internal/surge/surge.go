// Package surge holds the rules that tell a launch from a bombing. Bots that use
// many IP addresses and many victims pass every other limit, but their mail is
// never confirmed. So each hour has an allowance, which confirmations raise.
// It does no I/O and reads no clock.
package surge

import "time"

const (
	// creditPerConfirmation lets a launch grow as long as one reader in five confirms.
	creditPerConfirmation = 5
	// minutes are the present one and sixty whole ones, so that no hour, wherever it starts, gets more than its allowance.
	minutes = 61
)

// Meter counts the last hour, a minute at a time. It is stored as JSON.
type Meter struct {
	// Minute is the latest that was counted, since 1970.
	Minute    int64        `json:"minute"`
	Spent     [minutes]int `json:"spent"`
	Confirmed [minutes]int `json:"confirmed"`
	// Backlog keeps new signups from overtaking mail that is held.
	Backlog bool `json:"backlog"`
}

// slot forgets the minutes that have left the hour, and returns the present one.
func (m *Meter) slot(now time.Time) int64 {
	minute := now.Unix() / 60
	if minute < m.Minute-minutes { // a clock that was far ahead would otherwise stop the hour until then
		*m = Meter{Backlog: m.Backlog}
	}
	minute = max(minute, m.Minute)
	for gone := max(m.Minute, minute-minutes) + 1; gone <= minute; gone++ {
		m.Spent[gone%minutes], m.Confirmed[gone%minutes] = 0, 0
	}
	m.Minute = minute
	return minute % minutes
}

func sum(counts *[minutes]int) (total int) {
	for _, count := range counts {
		total += count
	}
	return total
}

// Room is how many more signups this hour allows.
func (m *Meter) Room(perHour int, now time.Time) int {
	m.slot(now)
	return max(perHour+creditPerConfirmation*sum(&m.Confirmed)-sum(&m.Spent), 0)
}

// IsPast reports whether a signup must wait now.
func (m *Meter) IsPast(perHour int, now time.Time) bool {
	return m.Backlog || m.Room(perHour, now) == 0
}

// Spend counts requests, whether or not they led to mail: a count of mails would tell who is subscribed.
func (m *Meter) Spend(requests int, now time.Time) { m.Spent[m.slot(now)] += requests }

// Credit counts a confirmation.
func (m *Meter) Credit(now time.Time) { m.Confirmed[m.slot(now)]++ }

// Releasable is how much held mail may go now. What confirmations have earned goes
// at once. The rest is spread over the hour, so that a reader who signs up behind
// a bombing waits for the next minute and not the next hour.
func (m *Meter) Releasable(perHour int, now time.Time) int {
	room := m.Room(perHour, now)
	pace := (perHour+59)/60 + creditPerConfirmation*sum(&m.Confirmed) - m.Spent[m.slot(now)]
	return max(min(room, pace), 0)
}
