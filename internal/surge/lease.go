package surge

import (
	"slices"
	"time"

	"github.com/google/uuid"
)

const (
	// A lease is a thousandth of the allowance. Under the smallest size, requests are too few to wait for each other.
	leasesPerAllowance, smallestLease, largestLease = 1000, 10, 4096
	// mostLeases keeps all leases within a tenth of the open pool, however often replicas restart.
	mostLeases = 32
	leaseLife  = time.Hour
)

// Lease is a share of the open pool that one replica spends by itself, so that replicas need not take turns
// at the meter. The meter sets the share aside until the lease is settled, and so never gives it out twice.
type Lease struct {
	id    uuid.UUID
	until time.Time
	size  int
	taken []Request
	// networks starts as the meter's table, and networkShare is what each of them may spend.
	networks     senders
	networkShare float64
}

// Lease sets a share aside under a new ID. It returns nil if the open pool cannot spare one.
func (m *Meter) Lease(id uuid.UUID) *Lease {
	size := m.leaseSize()
	if size == 0 || len(m.Leases) >= mostLeases || m.room(Open) < size {
		return nil
	}
	if m.Leases == nil {
		m.Leases = map[uuid.UUID]int64{}
	}
	until := m.now.Add(leaseLife).Truncate(time.Second)
	m.Leases[id] = until.Unix()
	return &Lease{id: id, until: until, size: size, networks: slices.Clone(m.Networks), networkShare: m.size(senderShare)}
}

// Admit lets a request's mail go at once, or reports false if the meter must decide. A nil lease admits nothing.
func (l *Lease) Admit(r Request, now time.Time) (Admission, bool) {
	if l == nil || len(l.taken) == l.size || !now.Before(l.until) || l.networks.used(r.Network)+1 > l.networkShare {
		return Admission{}, false
	}
	l.taken = append(l.taken, r)
	l.networks.add(r.Network, rememberedNetworks)
	return Admission{Pool: Open, Network: r.Network}, true
}

// Settle counts the requests that a lease has admitted, and frees the rest of its share. A repeat does nothing.
// The lease must not admit any more.
func (m *Meter) Settle(l *Lease) {
	if l == nil || m.Leases[l.id] == 0 {
		return
	}
	delete(m.Leases, l.id)
	for _, r := range l.taken {
		m.count(r, Open)
	}
}

func (m *Meter) leaseSize() int {
	if size := m.perHour / leasesPerAllowance; size >= smallestLease {
		return min(size, largestLease)
	}
	return 0
}

// leased goes by today's size, so that the leases of a higher allowance cannot fill the pool once it is lowered.
func (m *Meter) leased() int { return len(m.Leases) * m.leaseSize() }

// expireLeases counts a lease that was never settled as spent in full, since its replica may have done that and crashed.
func (m *Meter) expireLeases() {
	for id, until := range m.Leases {
		if until <= m.At {
			delete(m.Leases, id)
			m.bucket(Open).Used += float64(m.leaseSize())
		}
	}
}
