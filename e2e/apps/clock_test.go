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
func (s site) setClockRight(t *testing.T, config string) site {
	t.Helper()
	s.Stop()
	s.Clock.Advance(-skew)
	return s.restart(t, config)
}

func (s site) timeOf(t *testing.T, id, field string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339, s.read(t, verifications+"/"+id)[field].(string))
	expect.NoError(t, err)
	return at
}

func TestALinkFromAFastClockWorksAndLivesNoLongerThanAnyOther(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.pass(t, skew)
		used, unused := s.claim(t, "1", ana), s.claim(t, "2", ben)
		life := s.timeOf(t, unused.id, "expires_at").Sub(s.timeOf(t, unused.id, "created_at"))
		s = s.setClockRight(t, usual)
		harness.Eventually(t, "the attempt is redated", func() bool { return s.timeOf(t, unused.id, "created_at").Before(s.Clock.Now()) })

		s.consumeToken(t, used.Link).Expect(t, http.StatusOK)
		s.pass(t, life)
		s.consumeToken(t, unused.Link).Expect(t, http.StatusGone)
		s.awaitRows(t, "feed WHERE type = 'verification.expired'", 1)
	})
}

func TestAnOptOutBeatsAnOlderLinkWhenTheClockHasGoneBack(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		// Less than the tolerance, so that nothing is repaired.
		s.pass(t, 50*time.Second)
		older := s.claim(t, "1", ana, ticked("weekly"))
		s.pass(t, -50*time.Second)
		s.leave(t, ana, "weekly")
		s.consumeToken(t, older.Link).Expect(t, http.StatusOK)
		s.expectLedger(t, ana, "opt_out weekly")
	})
}

func TestAnOptOutOnASlowClockBeatsAnOlderLink(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual+"[verification]\nlink_lifetime = \"24h\"\n")
		older := s.claim(t, "1", ana, ticked("weekly"))
		s.pass(t, -2*time.Hour)
		s.leave(t, ana)
		s.pass(t, 2*time.Hour)
		s.consumeToken(t, older.Link).Expect(t, http.StatusOK)
		s.expectLedger(t, ana, "opt_out")
	})
}

func TestAClockThatWasResetCostsNoLink(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const years = 20 * 365 * 24 * time.Hour
		s := start(t, db, usual)
		pending := s.claim(t, "1", ana)
		s.pass(t, -years)
		// A start repairs before it ends anything, so the repair has run once this attempt has expired.
		s = s.restart(t, usual+"[verification]\nlink_lifetime = \"1s\"\n")
		s.postVerification(t, "2", ben).Expect(t, http.StatusCreated)
		s.awaitRows(t, "attempts WHERE status = 'expired'", 1)
		s.pass(t, years)
		s.consumeToken(t, pending.Link).Expect(t, http.StatusOK)
	})
}

func TestTheCooldownAndTheCapDoNotWaitForAFastClocksDate(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		const config = "[limits]\nip_per_minute = 0\ncooldown = \"1m\"\nmailbox_per_day = 1\n" + weekly
		s := start(t, db, config)
		s.pass(t, skew)
		s.signUp(t, ana, nil)
		id := s.claim(t, "1", ana).id
		s.pass(t, -skew)
		harness.Eventually(t, "the attempts are redated", func() bool { return s.timeOf(t, id, "created_at").Before(s.Clock.Now()) })
		s.postVerification(t, "1", ana).Expect(t, http.StatusTooManyRequests)
		s.pass(t, 25*time.Hour)
		s.signUp(t, ana, nil)
	})
}

func TestMailThatAFastClockDatedGoesSoon(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.pass(t, skew)
		s.SMTP.RefuseSender(relayDown)
		s.postSignup(t, ana, nil).Expect(t, http.StatusAccepted)
		s.awaitRows(t, "jobs WHERE kind = 'mail' AND problem IS NOT NULL", 1)
		s.pass(t, -skew)
		s.SMTP.RefuseSender("")
		s.confirm(t, s.nextMail(t, ana).Link)
	})
}

func TestOnlyJobsThatNoBackOffExplainsAreBroughtForward(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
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

		s = s.restart(t, usual)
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
