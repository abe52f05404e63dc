package resend_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assent-mail/assent/internal/resend/resendtest"
)

const (
	readersPerSchedule = 20
	// newcomersPerMove come on top in a schedule with imports.
	newcomersPerMove = 10
	// tick is how often webhooks are picked up and readers act.
	tick = 100 * time.Millisecond
)

func pick[T any](random *rand.Rand, among ...T) T { return among[random.IntN(len(among))] }

func upTo(random *rand.Rand, longest time.Duration) time.Duration {
	return time.Duration(random.Int64N(longest.Milliseconds())) * time.Millisecond
}

func randomTeam(random *rand.Rand) resendtest.Options {
	coin := func() bool { return random.IntN(2) == 0 }
	rarely := func() bool { return random.IntN(8) == 0 }
	return resendtest.Options{
		RateLimit: pick(random, 10, 100),
		TopicLag:  pick(random, -1, longestLag), ContactLag: pick(random, 0, longestLag), EventLag: pick(random, 0, time.Second),
		ImportTime: pick(random, 0, 6*time.Second, 40*time.Second),
		Unknowns: resendtest.Unknowns{
			IgnoreInlineTopics: coin(), HideUntouchedTopics: coin(), IgnoreUnknownTopics: coin(), IgnoreUnknownInlineSegments: coin(),
			RefuseSecondAdd: coin(), RefuseNonMemberRemoval: coin(), DeleteMissingSucceeds: coin(), LookupIgnoresCase: coin(),
			CursorMustBeMember: coin(), ChangesFireContactUpdated: coin(), NoOpsFireEvents: coin(), SuppressionUnsubscribes: coin(),
			SkippedRowsJoin: coin(), NoImports: rarely(), IgnoreImportTopics: rarely(), IgnoreImportSegments: rarely(), HideBroadcastTopics: coin(),
		},
	}
}

// world plays one schedule: many readers at once, with workers that come and go.
type world struct {
	*rig
	team                 resendtest.Options
	random               *rand.Rand
	began                time.Time
	mishapRate, lossRate float64
	wire                 *wire
	// inFlight are the requests that have yet to land, though their senders have given up.
	inFlight sync.WaitGroup
	posts    []post
	moves    []move

	// mu guards the rest, and the readers. It is never held while time passes.
	mu      sync.Mutex
	readers []*reader
	// owners has the readers by address in lower case, and by contact ID.
	owners map[string]*reader
	// calm ends the mishaps.
	calm bool
	// luck is what befalls the requests about files, and filed counts the rows that Resend took.
	luck  *rand.Rand
	filed int
}

// post is a delivery of a webhook. reports is set if that is of a reader's opt-out.
type post struct {
	due     time.Time
	webhook resendtest.Webhook
	reports *optOut
}

func newWorld(r *rig, team resendtest.Options, random *rand.Rand) *world {
	w := &world{
		rig: r, team: team, random: random, began: time.Now(), owners: map[string]*reader{},
		mishapRate: pick(random, 0, 0.05, 0.15, 0.3), lossRate: pick(random, 0, 0.3, 0.3, 1),
	}
	r.reconcileEvery = pick(random, 0, 0, 45*time.Second)
	w.connect()
	for i := range readersPerSchedule {
		w.readers = append(w.readers, w.newReader(fmt.Sprintf("reader%d@reader.test", i), true))
	}
	if w.luck = rand.New(rand.NewPCG(random.Uint64(), 0)); random.IntN(3) > 0 {
		for i := range newcomersPerMove {
			w.readers = append(w.readers, w.newReader(fmt.Sprintf("reader%d@reader.test", readersPerSchedule+i), false))
		}
		w.planMoves(w.readers[readersPerSchedule:])
	}
	return w
}

func (w *world) hasLog() bool { return !w.team.Unknowns.NoEventLog }

func (w *world) connect() {
	w.wire = &wire{world: w}
	w.transport = w.wire
}

// findContacts returns the addresses under which Resend has the reader.
func (w *world) findContacts(of *reader) (addresses []string) {
	for _, spelling := range spellingsOf(of.key) {
		if found, exists := w.fake.Contact(spelling); exists {
			w.owners[found.ID], addresses = of, append(addresses, spelling)
		}
	}
	of.hadTwoContacts = of.hadTwoContacts || len(addresses) > 1
	return addresses
}

// play ends when every reader has done all that they will.
func (w *world) play() {
	w.start()
	upset := time.Now().Add(upTo(w.random, time.Minute))
	for len(w.moves) > 0 || slices.ContainsFunc(w.readers, func(r *reader) bool { return r.deedsLeft > 0 }) {
		w.pass(tick)
		w.makeMoves()
		for _, r := range w.readers {
			if r.deedsLeft > 0 && !time.Now().Before(r.actsAt) {
				w.exclusively(r.act)
			}
		}
		if time.Now().After(upset) {
			upset = time.Now().Add(w.upsetWorkers())
		}
	}
}

// upsetWorkers stops or starts them, and says for how long.
func (w *world) upsetWorkers() time.Duration {
	what, lasts := "start", upTo(w.random, 90*time.Second)
	if w.stopWorkers == nil {
		w.start()
	} else if lasts = upTo(w.random, pick(w.random, time.Second, 15*time.Second, 15*time.Second, 140*time.Second)); w.random.IntN(2) == 0 {
		what = "stop"
		w.stop()
	} else {
		what = "crash"
		w.wire.crashed.Store(true)
		w.connect()
		w.crash()
	}
	w.exclusively(func() {
		for _, r := range w.readers {
			r.note("the workers %s", what)
		}
	})
	return lasts
}

// exclusively keeps the workers from reaching Resend between a deed and the model's note of it.
func (w *world) exclusively(do func()) {
	defer w.wait(0)
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

// pass lets time go by, and then delivers the webhooks that are due.
func (w *world) pass(d time.Duration) {
	w.wait(d)
	for _, webhook := range w.fake.TakeWebhooks() {
		w.exclusively(func() { w.dispatch(webhook) })
	}
	w.posts = slices.DeleteFunc(w.posts, func(p post) bool {
		if time.Now().Before(p.due) {
			return false
		}
		w.exclusively(func() {
			w.owners[strings.ToLower(p.webhook.Email)].note("webhook %s", p.webhook.Body)
			if w.deliver(p.webhook); p.reports != nil && p.reports.reportedAt.IsZero() {
				p.reports.reportedAt = time.Now()
			}
		})
		return true
	})
}

// dispatch loses, delays or doubles a webhook. Delays put them out of order.
func (w *world) dispatch(webhook resendtest.Webhook) {
	about := w.owners[strings.ToLower(webhook.Email)]
	if about.luck.Float64() < w.lossRate {
		return
	}
	for range pick(about.luck, 1, 1, 1, 2) {
		delay := upTo(about.luck, pick(about.luck, tick, tick, 3*time.Second, time.Minute))
		w.posts = append(w.posts, post{time.Now().Add(delay), webhook, about.optOutBehind(webhook)})
	}
}

// calmDown ends the mishaps, and waits until no job, write or webhook is left.
func (w *world) calmDown() {
	w.exclusively(func() { w.calm = true })
	w.start()
	for lull, deadline := time.Now().Add(longestLanding), time.Now().Add(10*time.Minute); ; {
		w.pass(2 * time.Second)
		if len(w.posts) == 0 && time.Now().After(lull) && len(w.jobsLeft()) == 0 {
			return
		}
		if time.Now().After(deadline) {
			w.Fatalf("things never settle; the jobs are %+v", w.jobsLeft())
		}
	}
}
