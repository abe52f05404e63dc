package surge

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

func at(m *Meter, since time.Duration) *Meter { return m.Advance(perHour, noon.Add(since)) }

// drain admits requests until one is held, and returns how many went and the one that was held.
func drain(m *Meter, r Request) (went int, held Admission) {
	for held = m.Admit(r); !held.IsHeld(); held = m.Admit(r) {
		went++
	}
	return went, held
}

func TestNoHourGetsMoreThanItsAllowanceWhereverItStarts(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var m Meter
	w := &world{}
	for since := time.Duration(0); since < 4*day; since += time.Duration(random.Int64N(int64(time.Minute))) {
		if since%day > 10*time.Hour { // Every pool fills again.
			continue
		}
		went, _ := drain(at(&m, since), Request{Solved: true})
		for _, work := range []int{0, 1 << doublings} {
			for _, granted := m.Turn(Admission{}, work); granted; _, granted = m.Turn(Admission{}, work) {
				went++
			}
		}
		for ; m.SampleRoom() > 0; went++ {
			m.SpendSample()
		}
		for range went {
			w.victims = append(w.victims, noon.Add(since))
		}
	}
	if most := w.busiestHour(); most > perHour || most < perHour-10 {
		t.Errorf("%d went in the busiest hour", most)
	}
}

func TestRequestsWithoutWorkLeaveRoomForThoseWithIt(t *testing.T) {
	m := at(&Meter{}, 0)
	unsolved, _ := drain(m, Request{})
	solved, held := drain(m, Request{Solved: true})
	line, _ := m.Turn(held, 1)
	button, _ := m.Turn(held, 0)
	if unsolved != 100 || solved != 50 || line != Line || button != Button {
		t.Errorf("%d and %d went, and turns came from %q and %q", unsolved, solved, line, button)
	}
}

func TestMostWorkGoesFirst(t *testing.T) {
	m := at(&Meter{}, 0)
	for m.room(Line) > 0 {
		m.Turn(Admission{}, 1<<doublings)
	}
	var order []int
	waiting := map[int]bool{1: true, 20: true, 400: true}
	for since := time.Duration(0); since < time.Hour; since += 10 * time.Second {
		for _, work := range []int{1, 20, 400} {
			if !waiting[work] {
				continue
			}
			if _, granted := at(m, since).Turn(Admission{}, work); granted {
				order, waiting[work] = append(order, work), false
			}
		}
	}
	if len(order) != 3 || order[0] != 400 || order[1] != 20 {
		t.Errorf("the order was %v", order)
	}
}

func TestAReaderOnABotsNetworkGetsThroughInLine(t *testing.T) {
	m := at(&Meter{}, 0)
	went, held := drain(m, Request{Network: sameNetwork, Solved: true})
	if _, granted := m.Turn(held, 1); went != 36 || !granted || !m.HasRoom(Request{Network: 2}) {
		t.Errorf("%d went, the reader's turn came: %v, and others have room: %v", went, granted, m.HasRoom(Request{Network: 2}))
	}
}

func TestNoWorkBuysANetworkMoreThanTwiceItsShare(t *testing.T) {
	var m Meter
	went := 0
	for since := time.Duration(0); since < 2*time.Hour; since += 10 * time.Second {
		if _, granted := at(&m, since).Turn(Admission{Network: sameNetwork}, math.MaxInt); granted {
			went++
		}
	}
	if went > 2*36+2*5 {
		t.Errorf("%d went", went)
	}
}

func TestANetworkWhoseMailIsConfirmedIsNeverHeld(t *testing.T) {
	var m Meter
	for i := range 2000 {
		since := time.Duration(i) * 20 * time.Second
		admission := at(&m, since).Admit(Request{Network: sameNetwork})
		if admission.IsHeld() {
			t.Fatalf("request %d was held", i)
		}
		if i%4 == 0 {
			m.Credit(admission, noon.Add(since))
		}
	}
}

func TestAClockThatStepsBackNeitherRefillsNorStopsThePools(t *testing.T) {
	var m Meter
	drain(at(&m, 0), Request{Solved: true})
	if room := at(&m, -2*time.Minute).Room() + at(&m, 0).Room(); room != 0 {
		t.Errorf("a small step back made room for %d", room)
	}
	drain(at(&m, 365*day), Request{Solved: true})
	if room := at(&m, 2*time.Hour).Room(); room != 150 {
		t.Errorf("after a clock that was a year ahead there is room for %d", room)
	}
}

func TestALoweredAllowanceRefillsAtOnce(t *testing.T) {
	var m Meter
	drain(m.Advance(30_000, noon), Request{Solved: true})
	if room := at(&m, time.Hour).Room(); room != 24 {
		t.Errorf("there is room for %d", room)
	}
}

func TestTheFirstReleasesMeterOpens(t *testing.T) {
	zeros := strings.Repeat(",0", 59)
	var m Meter
	stored := `{"minute":29804400,"spent":[80,40` + zeros + `],"confirmed":[0,0` + zeros + `],"backlog":true}`
	if err := json.Unmarshal([]byte(stored), &m); err != nil {
		t.Fatal(err)
	}
	if room := at(&m, 0).Room(); room != 150-120 {
		t.Errorf("there is room for %d", room)
	}
	if again, _ := json.Marshal(m); strings.Contains(string(again), "spent") || at(&m, 7*time.Hour).Room() != 150 {
		t.Errorf("it is stored as %s, and does not refill", again)
	}
}

func TestAnAdmissionSurvivesStorage(t *testing.T) {
	for _, a := range []Admission{{}, {Network: 65535, Place: 1 << 40}, {Pool: Line, Network: 7, Place: 3}} {
		if got := ParseAdmission(a.String()); got != a {
			t.Errorf("got %v, want %v", got, a)
		}
	}
}

func TestANetworkIsA24OrA48(t *testing.T) {
	for ip, want := range map[string]string{
		"192.0.2.77": "192.0.2.0/24", "::ffff:192.0.2.77": "192.0.2.0/24", "2001:db8:1:2::3": "2001:db8:1::/48", "": "", "invalid IP": "",
	} {
		if got := NetworkOf(ip); got != want {
			t.Errorf("%q is in %q, want %q", ip, got, want)
		}
	}
}
