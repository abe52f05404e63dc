package apps_test

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/store/postgres/pgtest"
)

func milliseconds(sample []time.Duration, percentile int) float64 {
	slices.Sort(sample)
	return sample[len(sample)*percentile/100].Seconds() * 1000
}

// BenchmarkSQL wants -benchtime 1x, as each part takes its own samples.
func BenchmarkSQL(b *testing.B) {
	deploy := func(b *testing.B) (*harness.Deployment, harness.Execer) {
		d := harness.Deploy(b, harness.Postgres, harness.Public(usual))
		_, url := d.GrantSQL(b)
		return d, pgtest.Connect(b, url, "public")
	}
	to := func(n int) string { return fmt.Sprintf("user%d@example.org", n) }

	// The call is a statement of its own, so what it adds includes a round trip.
	b.Run("call", func(b *testing.B) {
		d, _ := deploy(b)
		d.Exec(b, `CREATE TABLE public.users (id integer PRIMARY KEY, email text)`)
		db := d.SQL(b)
		var took [2][]time.Duration
		for n := range 4000 {
			began := time.Now()
			tx, err := db.Begin()
			expect.NoError(b, err)
			_, err = tx.Exec(`INSERT INTO public.users VALUES ($1, $2)`, n, to(n))
			expect.NoError(b, err)
			if n%2 == 1 {
				harness.RequestBySQL(b, tx, fmt.Sprint(n), to(n), "k")
			}
			expect.NoError(b, tx.Commit())
			took[n%2] = append(took[n%2], time.Since(began))
		}
		b.ReportMetric(milliseconds(took[1], 50)-milliseconds(took[0], 50), "ms-added")
	})

	// Each call comes just after the worker has found nothing, which is the longest wait.
	b.Run("mail", func(b *testing.B) {
		d, app := deploy(b)
		d.Start(b)
		var took []time.Duration
		for n := range 100 {
			harness.RequestBySQL(b, app, fmt.Sprint(n), to(n), "k")
			committed := time.Now()
			d.SMTP.Wait(b, to(n))
			took = append(took, time.Since(committed))
		}
		b.ReportMetric(milliseconds(took, 50), "ms-p50")
		b.ReportMetric(milliseconds(took, 99), "ms-p99")
	})

	// Both rates count until the last mail has been sent.
	b.Run("backlog", func(b *testing.B) {
		const clients, requests = 64, 64 * 60
		d, _ := deploy(b)
		s, began := d.Start(b), time.Now()
		var calling sync.WaitGroup
		for client := range clients {
			calling.Go(func() {
				for n := client; n < requests; n += clients {
					s.Verify(b, fmt.Sprint(n), "k", to(n)).Expect(b, http.StatusCreated)
				}
			})
		}
		calling.Wait()
		s.ExpectMails(b, requests)
		b.ReportMetric(requests/time.Since(began).Seconds(), "API/s")
		s.Stop()

		d, app := deploy(b)
		_, err := app.Exec(`SELECT assent.request_verification(n::text, 'user' || n || '@example.org', 'k')
			FROM generate_series(1, $1) n`, requests)
		expect.NoError(b, err)
		s, began = d.Start(b), time.Now()
		s.AwaitRequests(b)
		s.ExpectMails(b, requests)
		b.ReportMetric(requests/time.Since(began).Seconds(), "SQL/s")
	})
}
