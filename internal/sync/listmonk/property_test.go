package listmonk_test

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
)

const (
	readersPerRun  = 30
	stepsPerReader = 14
	// longestRequest is less than the pause between a reader's steps.
	longestRequest = 300 * time.Millisecond
	// latestLanding is how late a write without an answer takes effect.
	latestLanding = 20 * time.Second
)

// TestThePrecedenceRulesHoldInEveryOrder lets readers act at random on both sides, while requests fail, lose their
// answers or land late, and the workers crash. ASSENT_TEST_SEEDS sets the number of runs.
func TestThePrecedenceRulesHoldInEveryOrder(t *testing.T) {
	t.Parallel()
	seeds, _ := strconv.Atoi(os.Getenv("ASSENT_TEST_SEEDS"))
	for seed := range uint64(cmp.Or(seeds, 2)) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { withRig(t, func(r *rig) { runAtRandom(r, seed) }) })
	}
}

func runAtRandom(r *rig, seed uint64) {
	network := &badNetwork{rig: r, random: rand.New(rand.NewPCG(seed, 0))}
	r.intercept(network.carry)
	r.start()
	var acting sync.WaitGroup
	var finished atomic.Int64
	models := make([]*model, readersPerRun)
	for i := range models {
		models[i] = newModel(r.reader(fmt.Sprint("reader", i)), rand.New(rand.NewPCG(seed, uint64(i+1))))
		acting.Go(func() {
			defer finished.Add(1)
			for range stepsPerReader {
				models[i].step()
			}
		})
	}
	for crashes := rand.New(rand.NewPCG(seed, 1000)); finished.Load() < readersPerRun; {
		time.Sleep(time.Duration(10+crashes.IntN(80)) * time.Second)
		r.start()
	}
	acting.Wait()
	network.mended.Store(true)
	time.Sleep(latestLanding + time.Second)
	network.landing.Wait()
	r.awaitPoll()
	r.awaitPoll()
	counts := map[expectation]int{}
	for _, m := range models {
		m.verify(counts)
	}
	r.Logf("lists that must not mail: %d, that must: %d, that may: %d", counts[out], counts[in], counts[either])
}

// badNetwork fails a fifth of the writes, and some reads.
type badNetwork struct {
	*rig
	mended  atomic.Bool
	landing sync.WaitGroup
	mu      sync.Mutex
	random  *rand.Rand
}

func (n *badNetwork) carry(request *http.Request, pass http.RoundTripper) (*http.Response, error) {
	n.mu.Lock()
	luck, fraction := n.random.IntN(100), n.random.Float64()
	n.mu.Unlock()
	time.Sleep(time.Duration(fraction * float64(longestRequest)))
	if request.Method == http.MethodGet {
		luck *= 8
	}
	switch late := request.Clone(n.Context()); {
	case n.mended.Load() || luck >= 20:
		return pass.RoundTrip(request)
	case luck < 8:
		refusal := io.NopCloser(strings.NewReader(`{"message": "Error updating"}`))
		return &http.Response{StatusCode: http.StatusInternalServerError, Body: refusal}, nil
	case luck < 12:
		n.send(late)
	case luck < 16:
		n.landing.Go(func() {
			time.Sleep(time.Duration(fraction * float64(latestLanding)))
			n.send(late)
		})
	}
	return nil, errors.New("no answer")
}

// expectation is what the rules demand of a list in the end.
type expectation int

const (
	out expectation = iota
	in
	// either follows a confirmation that came before the sync had caught up with an opt-out. The opt-out may then win.
	either
)

// model is one reader. It works out what must hold from their own steps alone.
type model struct {
	reader
	random *rand.Rand
	want   map[string]expectation
	// left has the lists that the reader has ever left, which no import may give back.
	left       map[string]bool
	suppressed bool
	// leftAt is the time of the last opt-out, until the sync has caught up with it.
	leftAt time.Time
	// erased is set from an erasure until the sync has caught up.
	erased bool
	link   *attempt.Attempt
	steps  []string
}

var allLists = []string{news, tips, local}

func newModel(p reader, random *rand.Rand) *model {
	return &model{reader: p, random: random, want: map[string]expectation{}, left: map[string]bool{}}
}

func (m *model) note(step, list string) {
	m.steps = append(m.steps, strings.TrimSpace(time.Now().Format("04:05.0 ")+step+" "+list))
}

func (m *model) step() {
	time.Sleep(2*time.Second + time.Duration(m.random.ExpFloat64()*float64(4*time.Second)))
	list, synced := allLists[m.random.IntN(3)], allLists[m.random.IntN(2)]
	switch luck := m.random.IntN(100); {
	case luck < 30:
		m.link = m.signUp("", list, synced)
		m.confirm()
	case luck < 35:
		m.link = m.signUp("", list)
	case luck < 40:
		m.confirm()
	case luck < 48:
		m.leaveHere(list)
	case luck < 52:
		m.leaveHere(everything)
	case luck < 73:
		m.actAtListmonk(synced)
	case luck < 78:
		m.importAs(list)
	case luck < 82:
		m.toggleSuppression()
	case luck < 84:
		m.note("erase", "")
		m.erase()
		m.optedOut(everything)
		m.erased, m.link = true, nil
	default:
		m.awaitSync()
	}
}

func (m *model) confirm() {
	link := m.link
	m.link = nil
	if !m.press(link) {
		return
	}
	for _, wording := range link.Lists {
		m.note("confirm", wording.List)
		m.gained(wording.List)
	}
}

func (m *model) gained(list string) {
	m.want[list] = in
	if !m.leftAt.IsZero() {
		m.want[list] = either
	}
}

func (m *model) optedOut(list string) {
	m.leftAt = time.Now()
	for _, each := range allLists {
		if list == everything || list == each {
			m.want[each], m.left[each] = out, true
		}
	}
}

func (m *model) leaveHere(list string) {
	if m.subscriber() != nil {
		m.note("leave", list)
		m.leave(list)
		m.optedOut(list)
	}
}

// actAtListmonk does only what a reader who has had a campaign can do, and what changes something there.
func (m *model) actAtListmonk(list string) {
	there := m.there()
	if m.erased || !there.Gets(m.at[list]) {
		return
	}
	switch luck := m.random.IntN(10); {
	case luck < 5:
		m.note("unsubscribe there", list)
		m.site.Unsubscribe(there, m.at[list])
		m.optedOut(list)
	case luck < 7:
		m.note("blocklist there", "")
		m.site.Blocklist(there, m.at[list])
		m.optedOut(everything)
	case luck < 9:
		m.note("bounce there", "")
		m.site.Bounce(there)
		m.optedOut(everything)
	case m.want[list] == in && !m.suppressed && m.isSynced():
		m.note("wipe there", "")
		m.site.Wipe(there)
		m.optedOut(everything)
		m.awaitSync()
	}
}

func (m *model) importAs(list string) {
	m.note("import", list)
	m.importTo(list)
	if !m.left[list] && !m.suppressed && m.want[list] == out {
		m.gained(list)
	}
}

func (m *model) toggleSuppression() {
	if m.subscriber() == nil {
		return
	}
	if m.suppressed {
		m.note("lift", "")
		m.liftSuppression()
	} else {
		m.note("suppress", "")
		m.suppress()
	}
	m.suppressed = !m.suppressed
}

func (m *model) isSynced() bool {
	subscriber := m.subscriber()
	if subscriber == nil {
		return true
	}
	status, err := m.app.Members.Status(m.Context(), subscriber)
	m.check(err)
	return status.Job == nil
}

// awaitSync waits until any late write has landed, two polls have followed, and the reader has no job.
func (m *model) awaitSync() {
	if m.leftAt.IsZero() {
		return
	}
	m.within(20*time.Minute, m.email+" is synced", m.isSynced)
	time.Sleep(latestLanding)
	for range 2 {
		for asked := time.Now(); !m.polledAt().After(asked); {
			time.Sleep(3 * time.Second)
		}
	}
	m.within(20*time.Minute, m.email+" is synced", m.isSynced)
	m.note("synced", "")
	m.leftAt = time.Time{}
	m.erased = m.erased && m.subscriber() == nil && m.there() != nil
}

func (m *model) verify(counts map[expectation]int) {
	subscriber, there := m.subscriber(), m.there()
	for _, list := range allLists {
		want, consents := m.want[list], subscriber != nil && subscriber.IsConfirmed(list)
		counts[want]++
		var fault string
		switch at, isSynced := m.at[list]; {
		case want == out && consents:
			fault = "an opt-out was lost, or consent was made up"
		case want == in && !consents:
			fault = "consent was lost"
		case isSynced && there.Gets(at) != (subscriber.EligibilityFor(list) == consent.Eligible):
			fault = "listmonk differs from the ledger"
		case subscriber == nil && there != nil:
			fault = "an erased reader is at listmonk"
		default:
			continue
		}
		m.Errorf("%s on %s: %s\nsteps: %s\nledger: %s\nlistmonk: %+v", m.email, list, fault, strings.Join(m.steps, ", "), m.story(), there)
	}
}
