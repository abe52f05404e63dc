package apps_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/store"
)

// skew is how fast the clock is before it is set right.
const skew = 48 * time.Hour

// setClockRight does so while no server runs.
func setClockRight(t *testing.T, s *harness.Replica, config string) *harness.Replica {
	t.Helper()
	s.Stop()
	s.Clock.Advance(-skew)
	return s.Reconfigure(t, config)
}

func timeOf(t *testing.T, s *harness.Replica, id, field string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339, s.ReadObject(t, verifications+"/"+id)[field].(string))
	expect.NoError(t, err)
	return at
}

func TestALinkFromAFastClockWorksAndLivesNoLongerThanAnyOther(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		pass(t, s, skew)
		used, unused := startClaim(t, s, "1", ana), startClaim(t, s, "2", ben)
		life := timeOf(t, s, unused.id, "expires_at").Sub(timeOf(t, s, unused.id, "created_at"))
		s = setClockRight(t, s, usual)
		harness.Eventually(t, "the attempt is redated", func() bool { return timeOf(t, s, unused.id, "created_at").Before(s.Clock.Now()) })

		consumeLink(t, s, used.Link).Expect(t, http.StatusOK)
		pass(t, s, life)
		consumeLink(t, s, unused.Link).Expect(t, http.StatusGone)
		s.AwaitRows(t, "feed WHERE type = 'verification.expired'", 1)
	})
}

func TestAnOptOutBeatsAnOlderLinkWhenTheClockHasGoneBack(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		// Less than the tolerance, so that nothing is repaired.
		pass(t, s, 50*time.Second)
		older := startClaim(t, s, "1", ana, ticked("weekly"))
		pass(t, s, -50*time.Second)
		s.Leave(t, ana, "weekly")
		consumeLink(t, s, older.Link).Expect(t, http.StatusOK)
		expectLedger(t, s, ana, "opt_out weekly")
	})
}

func TestAnOptOutOnASlowClockBeatsAnOlderLink(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual+"[verification]\nlink_lifetime = \"24h\"\n"))
		older := startClaim(t, s, "1", ana, ticked("weekly"))
		pass(t, s, -2*time.Hour)
		s.Leave(t, ana, "")
		pass(t, s, 2*time.Hour)
		consumeLink(t, s, older.Link).Expect(t, http.StatusOK)
		expectLedger(t, s, ana, "opt_out")
	})
}

func TestAClockThatWasResetCostsNoLink(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const years = 20 * 365 * 24 * time.Hour
		s := harness.Start(t, db, harness.Public(usual))
		pending := startClaim(t, s, "1", ana)
		pass(t, s, -years)
		// A start repairs before it ends anything, so the repair has run once this attempt has expired.
		s = s.Reconfigure(t, usual+"[verification]\nlink_lifetime = \"1s\"\n")
		postVerification(t, s, "2", ben).Expect(t, http.StatusCreated)
		s.AwaitRows(t, "attempts WHERE status = 'expired'", 1)
		pass(t, s, years)
		consumeLink(t, s, pending.Link).Expect(t, http.StatusOK)
	})
}

func TestTheCooldownAndTheCapDoNotWaitForAFastClocksDate(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const config = "[limits]\nip_per_minute = 0\ncooldown = \"1m\"\nmailbox_per_day = 1\n" + weekly
		s := harness.Start(t, db, harness.Public(config))
		pass(t, s, skew)
		signUpWith(t, s, ana, nil)
		id := startClaim(t, s, "1", ana).id
		pass(t, s, -skew)
		harness.Eventually(t, "the attempts are redated", func() bool { return timeOf(t, s, id, "created_at").Before(s.Clock.Now()) })
		postVerification(t, s, "1", ana).Expect(t, http.StatusTooManyRequests)
		pass(t, s, 25*time.Hour)
		signUpWith(t, s, ana, nil)
	})
}

func TestMailThatAFastClockDatedGoesSoon(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		pass(t, s, skew)
		s.SMTP.RefuseSender(harness.RelayDown)
		postSignup(t, s, ana, nil).Expect(t, http.StatusAccepted)
		s.AwaitRows(t, "jobs WHERE kind = 'mail' AND problem IS NOT NULL", 1)
		pass(t, s, -skew)
		s.SMTP.RefuseSender("")
		s.Confirm(t, s.NextMail(t, ana).Link)
	})
}

func TestNoJobWaitsForAClockThatWentBackALittle(t *testing.T) {
	s := harness.Start(t, harness.SQLite, harness.Public(usual))
	signUpWith(t, s, ana, nil) // The server sees the time before the jump.
	// No worker takes this kind, and its wait could be a back-off.
	job := &store.Job{ID: uuid.New(), Kind: "other", State: store.Ready, CreatedAt: s.Store.Now(), RunAt: s.Store.Now().Add(time.Minute)}
	expect.NoError(t, s.Store.Transact(t.Context(), &store.Scope{}, func(state *store.State) error {
		state.Jobs[job.ID] = job
		return nil
	}))
	pass(t, s, -50*time.Second)
	harness.Eventually(t, "the job is due", func() bool {
		stored, err := s.Store.Job(t.Context(), job.ID)
		return err == nil && stored.RunAt.Before(job.RunAt)
	})
}

func TestAReminderDoesNotWaitForAFastClocksDate(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const config = harness.Weekly + "remind_after = \"1h\"\n"
		s := harness.Start(t, db, harness.Public(config))
		pass(t, s, skew)
		signUpWith(t, s, ana, nil)
		s.Drain(t)
		s = setClockRight(t, s, config)
		s.AwaitRows(t, "subscriptions WHERE remind_at < mailed_at", 1)
		pass(t, s, time.Hour+time.Minute)
		expect.Text(t, s.NextMail(t, ana).Subject, "Reminder")
	})
}

func TestOnlyJobsThatNoBackOffExplainsAreBroughtForward(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		now := s.Store.Now().Truncate(time.Second)
		// No worker takes these kinds.
		dueIn := func(kind store.JobKind, wait time.Duration) *store.Job {
			return &store.Job{ID: uuid.New(), Kind: kind, State: store.Ready, CreatedAt: now, RunAt: now.Add(wait)}
		}
		right := []*store.Job{dueIn("webhook-gone", 59*time.Minute), dueIn("other", 2*time.Minute)}
		wrong := []*store.Job{dueIn("webhook-gone", 2*time.Hour), dueIn("other", 20*time.Minute), dueIn("webhook-gone", 20*time.Minute)}
		wrong[2].CreatedAt = wrong[2].RunAt
		leased := dueIn("other", 2*time.Hour)
		leased.Lease = uuid.New()
		expect.NoError(t, s.Store.Transact(t.Context(), &store.Scope{}, func(state *store.State) error {
			for _, job := range append(append(right, wrong...), leased) {
				state.Jobs[job.ID] = job
			}
			return nil
		}))

		s = s.Reconfigure(t, usual)
		dueAt := func(job *store.Job) time.Time {
			stored, err := s.Store.Job(t.Context(), job.ID)
			expect.NoError(t, err)
			return stored.RunAt
		}
		for _, job := range wrong {
			harness.Eventually(t, "the job is due", func() bool { return !dueAt(job).After(s.Store.Now()) })
		}
		for _, job := range right {
			expect.Equal(t, "whether the back-off stays", dueAt(job).Equal(job.RunAt), true)
		}
		expect.Equal(t, "what is left of the lease", dueAt(leased).Sub(dueAt(wrong[0])), 10*time.Second)
	})
}
