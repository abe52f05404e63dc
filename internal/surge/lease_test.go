package surge

import (
	"encoding/json"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/uuid"
)

// With this allowance a lease has 12 places, the open pool 4,000 and a network 1,440.
const highPerHour = 12_000

// replica admits requests as a server does: by its lease, or else by the meter, where it takes the next lease.
type replica struct{ lease *Lease }

func (p *replica) admits(m *Meter, r Request) bool {
	if _, leased := p.lease.Admit(r, m.now); leased {
		return true
	}
	m.Settle(p.lease)
	a := m.Admit(r)
	p.lease = m.Lease(uuid.New())
	return !a.IsHeld()
}

func stored(t *testing.T, m *Meter) *Meter {
	t.Helper()
	text, _ := json.Marshal(m)
	loaded := &Meter{}
	if err := json.Unmarshal(text, loaded); err != nil {
		t.Fatal(err)
	}
	return loaded
}

func TestLeasesNeverAddUpToMoreThanThePool(t *testing.T) {
	const size, refill = 4000, 640
	random := rand.New(rand.NewPCG(3, 4))
	m, replicas, w := &Meter{}, make([]replica, 5), &world{}
	for since := time.Duration(0); since < 2*day; since += time.Duration(random.Int64N(int64(10 * time.Minute))) {
		m = stored(t, m).Advance(highPerHour, noon.Add(since))
		requests := random.IntN(3)
		if since%(12*time.Hour) > 9*time.Hour { // The pool has filled again.
			requests = 2000
		}
		for range requests {
			p := &replicas[random.IntN(len(replicas))]
			if p.admits(m, Request{}) {
				w.victims = append(w.victims, m.now)
			}
			if random.IntN(1000) == 0 {
				*p = replica{} // It crashes.
			}
		}
	}
	if most := w.busiestHour(); most > size+refill || most < size {
		t.Errorf("%d went in the busiest hour", most)
	}
}

func TestTheLeaseOfACrashedReplicaCountsAsSpent(t *testing.T) {
	m := (&Meter{}).Advance(highPerHour, noon)
	before := m.Room()
	lease := m.Lease(uuid.New())
	m.Advance(highPerHour, noon.Add(leaseLife))
	if _, admitted := lease.Admit(Request{}, m.now); admitted || len(m.Leases) != 0 || m.Room() != before-12 {
		t.Errorf("admitted: %t, with %d leases and room for %d of %d", admitted, len(m.Leases), m.Room(), before)
	}
}

func TestALeaseIsSettledOnce(t *testing.T) {
	m := (&Meter{}).Advance(highPerHour, noon)
	before := m.Room()
	lease := m.Lease(uuid.New())
	lease.Admit(Request{}, noon)
	m.Settle(lease)
	m.Settle(lease)
	if spent := before - m.Room(); spent != 1 {
		t.Errorf("one request has spent %d", spent)
	}
}

func TestALeaseKeepsANetworkToItsShare(t *testing.T) {
	m, p, went := (&Meter{}).Advance(highPerHour, noon), &replica{}, 0
	for p.admits(m, Request{Network: 7}) {
		went++
	}
	if other := p.admits(m, Request{Network: 8}); went != 1440 || !other {
		t.Errorf("%d went, and another network's: %t", went, other)
	}
}

func TestLostLeasesLeaveMostOfThePool(t *testing.T) {
	m := (&Meter{}).Advance(1_000_000, noon)
	for m.Lease(uuid.New()) != nil {
	}
	if room := m.room(Open); room < 300_000 {
		t.Errorf("after many restarts there is room for %d", room)
	}
	if room := m.Advance(perHour, noon).room(Open); room != 100 {
		t.Errorf("with the default allowance again there is room for %d", room)
	}
}
