package apps_test

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/store"
)

func readFeed(t *testing.T, s *harness.Replica) []object {
	t.Helper()
	return harness.Objects(s.ReadObject(t, "/v1/events?limit=1000")["data"])
}

// poller reads the feed as the docs say to.
type poller struct {
	after float64
	seen  []object
}

func (p *poller) poll(t *testing.T, s *harness.Replica) {
	t.Helper()
	for _, event := range harness.Objects(s.ReadObject(t, fmt.Sprint("/v1/events?after=", p.after))["data"]) {
		p.after, p.seen = event["seq"].(float64), append(p.seen, event)
	}
}

// expectNews waits for as many events as it is given, such as "subscription.confirmed weekly", and returns the last.
func (p *poller) expectNews(t *testing.T, s *harness.Replica, want ...string) (last object) {
	t.Helper()
	p.seen = nil
	harness.Eventually(t, fmt.Sprint("the feed has ", want), func() bool { p.poll(t, s); return len(p.seen) >= len(want) })
	var got []string
	for _, last = range p.seen {
		got = append(got, strings.TrimSuffix(fmt.Sprint(last["type"], " ", last["list"]), " <nil>"))
	}
	expect.Equal(t, "new events", got, want)
	return last
}

func TestFeedHasEveryChangeOnce(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		both := withTwin(t, harness.Start(t, db, harness.Public(usual))) // each does the chores
		s, p := both[0], &poller{}
		changeSubscriptions(t, s, p)
		changeVerifications(t, s, p)

		importReader(t, s, "dee@example.org")
		importReader(t, s, "dee@example.org")
		p.expectNews(t, s, "subscription.imported weekly")

		s.Leave(t, cy, "offers") // whatever came twice would come before this
		p.expectNews(t, both[1], "subscription.unsubscribed offers")
		for _, kind := range store.ChangeTypes {
			// Only a SQL request can be refused in the feed, and those have their own tests.
			if kind != store.VerificationRefused && !slices.Contains(column(readFeed(t, s), "type"), string(kind)) {
				t.Errorf("this test causes no %s", kind)
			}
		}
	})
}

func changeSubscriptions(t *testing.T, s *harness.Replica, p *poller) {
	t.Helper()
	button := s.OpenLink(t, signUpWith(t, s, ana, object{"lists": []string{"weekly", "offers"}}).Link)
	p.expectNews(t, s, "subscription.requested weekly", "subscription.requested offers")
	atOnce(4, func(int) harness.Reply { return button.PostTo(s) })
	event := p.expectNews(t, s, "subscription.confirmed weekly", "subscription.confirmed offers")
	expect.Equal(t, "an event's fields", slices.Sorted(maps.Keys(event)), []string{"data", "id", "list", "occurred_at", "seq", "type"})
	expect.Equal(t, "its data", event["data"].(object), s.Subscriber(t, ana))
	expect.Equal(t, "its time", harness.TimeOf(t, event["occurred_at"]), harness.TimeOf(t, s.Ledger(t, ana)[1]["occurred_at"]))

	postSignup(t, s, ana, nil).Expect(t, http.StatusAccepted)
	for range 2 {
		s.Leave(t, ana, "weekly")
		s.Leave(t, ana, "")
		s.Bounce(t, ana)
	}
	p.expectNews(t, s, "subscription.unsubscribed weekly", "subscription.unsubscribed", "subscriber.suppressed")
	for range 2 {
		s.Call(t, "/v1/suppressions/lift", object{"email": ana, "reason": "mended"}).Expect(t, http.StatusOK)
	}
	id := s.Subscriber(t, ana)["id"]
	s.Erase(t, object{"email": ana})
	s.Erase(t, object{"email": ana})
	expect.Equal(t, "an erased subject", p.expectNews(t, s, "subscriber.unsuppressed", "subscriber.erased")["data"].(object), object{"id": id})
	expect.NoText(t, fmt.Sprint(readFeed(t, s)), ana)
}

func changeVerifications(t *testing.T, s *harness.Replica, p *poller) {
	t.Helper()
	const created, delivery, consumed, expired = "verification.created", "verification.delivery_changed", "verification.consumed", "verification.expired"
	atOnce(4, func(int) harness.Reply { return s.Verify(t, "42", "first", ben) })
	s.NextMail(t, ben)
	p.expectNews(t, s, created, delivery)
	second := startClaim(t, s, "42", ben, ticked("weekly"))
	p.expectNews(t, s, expired, created, "subscription.requested weekly", delivery)
	s.ConsumeCode(t, second.id, harness.WrongCode(second.Code))
	atOnce(4, func(int) harness.Reply { return consumeLink(t, s, second.Link) })
	p.expectNews(t, s, consumed, "subscription.confirmed weekly")
	expect.Equal(t, "its data", p.seen[0]["data"].(object), s.ReadObject(t, verifications+"/"+second.id))
	expect.NoText(t, fmt.Sprint(p.seen), harness.TokenOf(t, second.Link))

	cancelled := startClaim(t, s, "43", cy)
	atOnce(4, func(int) harness.Reply { return cancelVerification(t, s, cancelled.id) })
	expect.Fields(t, p.expectNews(t, s, created, delivery, expired)["data"].(object), object{"id": cancelled.id, "reason": "cancelled"})

	s.SMTP.RefuseRecipient("nobody@example.org", "552 5.2.2 Mailbox full")
	postVerification(t, s, "44", "nobody@example.org")
	expect.Fields(t, p.expectNews(t, s, created, delivery, expired)["data"].(object), object{"reason": "undeliverable", "delivery": "failed"})

	forgotten := startClaim(t, s, "45", cy)
	pass(t, s, 31*time.Minute)
	expect.Fields(t, p.expectNews(t, s, created, delivery, expired)["data"].(object), object{"id": forgotten.id, "reason": "timeout"})
	consumeLink(t, s, forgotten.Link).ExpectProblem(t, http.StatusGone, "expired")
}

func TestFeedPagesAndSaysWhenAPlaceIsGone(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public("retention = \"48h\"\n"+usual))
		expect.Equal(t, "an empty feed", s.ReadObject(t, "/v1/events?after=0"), object{"data": []any{}, "next": nil})
		for i := range 5 {
			s.Leave(t, fmt.Sprint(i, ana), "")
		}
		all := readFeed(t, s)
		var paged []object
		for next := any("0"); next != nil; {
			got := s.ReadObject(t, fmt.Sprint("/v1/events?limit=2&after=", next))
			paged, next = append(paged, harness.Objects(got["data"])...), got["next"]
		}
		expect.Equal(t, "the pages together", paged, all)
		expect.Equal(t, "events", len(all), 5)

		last := all[4]["seq"].(float64)
		expect.Equal(t, "after the last", s.ReadObject(t, fmt.Sprint("/v1/events?after=", last)), object{"data": []any{}, "next": nil})
		s.Read(t, fmt.Sprint("/v1/events?after=", last+1)).ExpectProblem(t, http.StatusGone, "feed_position_gone")
		for _, bad := range []string{"-1", "x", "1.5", "99999999999999999999"} {
			s.Read(t, "/v1/events?after="+bad).ExpectBadField(t, "after")
		}

		pass(t, s, 49*time.Hour)
		s.AwaitRows(t, "feed", 1)
		s.Leave(t, ben, "")
		s.Read(t, fmt.Sprint("/v1/events?after=", all[3]["seq"])).ExpectProblem(t, http.StatusGone, "feed_position_gone")
		expect.Equal(t, "for a poller that had kept up", harness.Objects(s.ReadObject(t, fmt.Sprint("/v1/events?after=", last))["data"]), readFeed(t, s))
		expect.Equal(t, "events that are kept", len(readFeed(t, s)), 1)
	})
}

func TestPollerMissesNothingBesideConcurrentWriters(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const writers, each = 6, 10
		both, p := withTwin(t, harness.Start(t, db, harness.Public(usual))), &poller{}
		var writing sync.WaitGroup
		defer writing.Wait()
		var written atomic.Int32
		for w := range writers {
			writing.Go(func() {
				for i := range each {
					both[w%2].Call(t, "/v1/unsubscribes", object{"email": fmt.Sprint(w, ".", i, ana)})
					written.Add(1)
				}
			})
		}
		for i := 0; written.Load() < writers*each; i++ {
			p.poll(t, both[i%2])
		}
		p.poll(t, both[0])
		expect.Equal(t, "events that were seen", len(p.seen), writers*each)
		expect.Equal(t, "their order", column(p.seen, "id"), column(readFeed(t, both[0]), "id"))
	})
}

// A trigger stalls one replica's transaction once it has its number. Unless the
// other's waits its turn, a poller reads past that number and never sees it.
func TestNoEventCommitsBehindOneThatWasRead(t *testing.T) {
	t.Parallel()
	both, p := withTwin(t, harness.Start(t, harness.Postgres, harness.Public(usual))), &poller{}
	s := both[0]
	stall, err := s.DB.BeginTx(t.Context(), nil)
	if err == nil {
		_, err = s.DB.Exec(`
			CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END $$;
			CREATE TRIGGER stall AFTER INSERT ON feed FOR EACH ROW WHEN (NEW.list = 'weekly') EXECUTE FUNCTION stall()`)
	}
	if err == nil {
		_, err = stall.Exec(`SELECT pg_advisory_xact_lock(1)`)
	}
	if err != nil {
		t.Fatal(err)
	}
	const waiting = `pg_locks WHERE NOT granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`

	var writing sync.WaitGroup
	var overtook atomic.Bool
	writing.Go(func() { both[0].Call(t, "/v1/unsubscribes", object{"email": ana, "list": "weekly"}) })
	s.AwaitRows(t, waiting, 1)
	writing.Go(func() {
		both[1].Call(t, "/v1/unsubscribes", object{"email": ben, "list": "offers"})
		overtook.Store(true)
	})
	harness.Eventually(t, "the second has committed or waits", func() bool { return overtook.Load() || s.Count(t, waiting) == 2 })
	p.poll(t, s)
	if err := stall.Rollback(); err != nil {
		t.Error(err)
	}
	writing.Wait()
	p.poll(t, s)
	expect.Equal(t, "what the poller saw", column(p.seen, "list"), []string{"weekly", "offers"})
}
