package metrics

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/assent-mail/assent/internal/admin"
	"github.com/assent-mail/assent/internal/app"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/store"
)

const (
	scrapeTimeout = 5 * time.Second
	// conversionDays is how many days before today the ratio covers. With fewer, a small list's ratio would be noise.
	conversionDays = 6
)

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, labels, nil)
}

var (
	databaseUp = gauge("assent_database_up", "1 if this scrape could read the database.")
	outboxJobs = gauge("assent_outbox_jobs", "Jobs in the outbox.", "kind", "state")
	outboxAge  = gauge("assent_outbox_oldest_job_age_seconds", "Age of the oldest job in the outbox.", "kind", "state")
	holding    = gauge("assent_surge_holding", "1 if a public signup was held in the last five minutes, or would be now.")
	surgeRoom  = gauge("assent_surge_allowance_left", "Public signups with a proof of work that would be mailed at once.")
	conversion = gauge("assent_conversion_ratio", "Confirmations for each accepted mail, over the last seven days.", "flow")
	readers    = gauge("assent_confirmed_readers", "Confirmed subscriptions.", "list")
	paused     = gauge("assent_mail_paused", "1 while the provider takes no mail, for its quota or a setting.")
	restoring  = gauge("assent_restore_pending", "1 while nothing is sent, because the database has been restored.")
)

// Watch adds the gauges, which are read from the database at each scrape, and so are the same on every replica.
// It also starts the counters of each list at zero.
func (m *Metrics) Watch(s *app.App) {
	m.registry.MustRegister(stored{s})
	s.Lists.OnChange(func(next *lists.Snapshot) {
		for _, counter := range m.byList {
			for _, list := range next.All {
				counter.WithLabelValues(list.Key)
			}
		}
	})
}

type stored struct{ app *app.App }

type setGauge func(desc *prometheus.Desc, value float64, labels ...string)

// Describe sends no descriptions, because listing them would need a scrape.
func (stored) Describe(chan<- *prometheus.Desc) {}

func (s stored) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	set := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	mailer := s.app.Attempts.MailerStatus()
	set(paused, oneIf(mailer.Pause != "" || len(mailer.SenderPauses) > 0))
	set(databaseUp, oneIf(errors.Join(s.collectState(ctx, set), s.collectOutbox(ctx, set), s.collectStats(ctx, set)) == nil))
}

func oneIf(is bool) float64 {
	if is {
		return 1
	}
	return 0
}

func (s stored) collectState(ctx context.Context, set setGauge) error {
	surge, err := s.app.Allowance.Status(ctx)
	if err == nil {
		set(holding, oneIf(surge.Holding))
		set(surgeRoom, float64(surge.Room))
		set(restoring, oneIf(errors.Is(s.app.RestoreGuard.Check(ctx), store.ErrRestoring)))
	}
	return err
}

func (s stored) collectOutbox(ctx context.Context, set setGauge) error {
	counts, err := s.app.Outbox.Counts(ctx)
	if err != nil {
		return err
	}
	for _, kind := range slices.DeleteFunc(slices.Clone(store.JobKinds), store.IsRoutine) {
		states := []store.JobState{store.Ready, store.Dead}
		switch kind {
		case store.MailJob:
			states = append(states, store.Batched, store.Held, store.Unsolved)
		case store.ImportedJob, store.InvitationJob:
			states = append(states, store.Batched)
		}
		for _, state := range states {
			jobs, age := 0, time.Duration(0)
			for _, count := range counts {
				if count.State == state && store.FamilyOf(count.Kind) == kind {
					jobs, age = jobs+count.Count, max(age, s.app.Commits.Now().Sub(count.Oldest))
				}
			}
			set(outboxJobs, float64(jobs), string(kind), string(state))
			set(outboxAge, age.Seconds(), string(kind), string(state))
		}
	}
	return nil
}

func (s stored) collectStats(ctx context.Context, set setGauge) error {
	stats, err := s.app.Statistics.Since(ctx, s.app.Commits.Now().AddDate(0, 0, -conversionDays))
	if err != nil {
		return err
	}
	sum := func(step funnel.Step, picks func(*store.Stat) bool) (total float64) {
		for _, stat := range stats {
			if stat.Step == step && picks(stat) {
				total += float64(stat.Count)
			}
		}
		return total
	}
	for _, flow := range []attempt.Flow{attempt.Newsletter, attempt.Verification} {
		ofFlow := func(stat *store.Stat) bool {
			return (stat.List == admin.VerificationsList) == (flow == attempt.Verification)
		}
		set(conversion, min(sum(funnel.Confirmed, ofFlow)/max(sum(funnel.Mailed, ofFlow), 1), 1), string(flow))
	}
	for _, list := range s.app.Lists.Current().All {
		inAll := func(stat *store.Stat) bool { return stat.List == list.Key && stat.Day.Equal(store.Always) }
		set(readers, sum(funnel.Joined, inAll)-sum(funnel.Left, inAll), list.Key)
	}
	return nil
}
