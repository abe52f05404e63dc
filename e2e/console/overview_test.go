package console

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/store"
)

func addStats(t *testing.T, s *harness.Replica, stats ...store.Stat) {
	t.Helper()
	expect.NoError(t, s.Store.Transact(context.Background(), &store.Scope{}, func(st *store.State) error {
		st.Stats = stats
		return nil
	}))
}

func todayAt(s *harness.Replica) time.Time { return s.Clock.Now().Truncate(24 * time.Hour) }

func TestTheOverviewCountsWhatHappened(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(weekly+offers))
		newOperator(t, s).open("/console").shows("No readers yet").lacks("Readers now")
		join(t, s, ana)
		s.Clock.Advance(10 * 24 * time.Hour)
		join(t, s, ben)
		join(t, s, cy)
		s.Post(t, "/api/newsletter/subscribe", harness.Object{"email": dee, "consent": true, "list": "offers", "source": "<i>footer</i>"}).Expect(t, http.StatusAccepted)
		s.Call(t, "/v1/unsubscribes", harness.Object{"email": ana}).Expect(t, http.StatusOK)
		verify(t, s, "1", "user@example.org")
		s.Drain(t)

		o := newOperator(t, s)
		o.open("/console").shows("Subscriptions now 2 Joined 3 Left 1 Mails confirmed 75%", "Requested 4 Mailed 4 100% Delivered Not known Confirmed 3 75%",
			"Up to 1 minute 3 100%", "The Weekly 2 3 3 3 100% 1", "Workshops 0 1 1 0 0% 0", "Your signup form 3 3 3 100%", "<i>footer</i> 1 1 0 0%",
			todayAt(s).AddDate(0, 0, -1).Format("2 Jan 2006")+" 0 0 1", todayAt(s).Format("2 Jan 2006")+" 2 1 2")
		o.open("/console?period=7&list=weekly").shows("Readers now 2 Joined 2 Left 1 Mails confirmed 100%").lacks("footer")
		o.open("/console?period=year&list=(verification)").shows("Requested 1 Confirmed 1 Mails confirmed 100%", "each week")
		o.open("/console?period=-1&list=none").shows("Joined 3")

		addStats(t, s, store.Stat{Day: todayAt(s), Step: funnel.Delivered, List: "weekly", Source: "form", Count: 2})
		o.open("/console").shows("Delivered 2 50%").lacks("Not known", "Few people")
		addStats(t, s, store.Stat{Day: todayAt(s), Step: funnel.Mailed, List: "offers", Source: "form", Count: 97},
			store.Stat{Day: todayAt(s), Step: funnel.Undelivered, List: "offers", Source: "form", Count: 20})
		o.open("/console?list=weekly").shows("Few people are confirming", "Only 2%", "Many mails are not arriving")

		// Ana's signup has left the last 30 days, and the others are on the first of them.
		s.Clock.Advance(29 * 24 * time.Hour)
		o = newOperator(t, s)
		o.open("/console?list=weekly").shows("Readers now 2 Joined 2 Left 1")
		for range 2 {
			o.open("/console?period=90").shows("Subscriptions now 2 Joined 3 Left 1", "The Weekly 2 3 3 3 100% 1", "Your signup form 3 100 3",
				todayAt(s).AddDate(0, 0, -39).Format("2 Jan 2006")+" 1 0 1")
		}
	})
}

// The statistics grow with lists, sources and days, and not with readers.
func BenchmarkOverviewOfABusyYear(b *testing.B) {
	for _, db := range []harness.Database{harness.SQLite, harness.Postgres} {
		r := harness.Start(b, db, harness.Options{Config: weekly + offers})
		for n := range 5 { // 20 sources, each with signups on every day
			stats := madeUpYear(time.Now().UTC().Truncate(24 * time.Hour))
			for i := range stats {
				stats[i].Source += fmt.Sprint(n)
			}
			if err := r.Store.Transact(b.Context(), &store.Scope{}, func(st *store.State) error { st.Stats = stats; return nil }); err != nil {
				b.Fatal(err)
			}
		}
		signedIn := r.Do(b, http.MethodPost, "/console/sign-in", "key="+harness.APIKey, "Content-Type", "application/x-www-form-urlencoded")
		cookie, _, _ := strings.Cut(signedIn.Header.Get("Set-Cookie"), ";")
		r.Do(b, http.MethodGet, "/console?period=year", "", "Cookie", cookie) // the day's first view sums up the past
		for _, period := range []string{"30", "90", "year"} {
			b.Run(string(db)+"/"+period, func(b *testing.B) {
				for b.Loop() {
					r.Do(b, http.MethodGet, "/console?period="+period, "", "Cookie", cookie).Expect(b, http.StatusOK)
				}
			})
		}
	}
}
