package operations_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/program"
	"github.com/assent-mail/assent/internal/app"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/surge"
)

type object = harness.Object

const (
	ana = "ana@example.org"
	ben = "ben@example.org"
	cy  = "cy@example.org"
	dee = "dee@example.org"
	eve = "eve@example.org"

	day = 24 * time.Hour
)

// surgeRig is a replica with its commands at hand, and with waits that know about the surge gate.
type surgeRig struct {
	*harness.Replica
	t *testing.T
	// app shares the replica's database and clock. It takes a challenge as solved, without the work.
	app       *app.App
	perHour   int
	challenge string
}

func limits(perHour int, challenge string) string {
	return fmt.Sprintf("[limits]\nip_per_minute = 0\nsurge_per_hour = %d\nchallenge = %q\n", perHour, challenge)
}

var noLimits = limits(0, "off")

func startRig(t *testing.T, db harness.Database, settings string) *surgeRig {
	t.Helper()
	return startRigOn(t, harness.Deploy(t, db, harness.Options{Config: settings}))
}

// startRigOn also moves the clock to the start of the next minute, so that a short test stays within one.
func startRigOn(t *testing.T, d *harness.Deployment) *surgeRig {
	t.Helper()
	d.Clock.Advance(time.Minute + time.Second - d.Clock.Now().Sub(d.Clock.Now().Truncate(time.Minute)))
	s := &surgeRig{Replica: d.Start(t), t: t}
	cfg := must(config.Load(d.Env))
	keys, _, err := secret.OpenDataKey(must(s.Store.DataKey(t.Context(), secret.NewDataKey(harness.SecretKey))), cfg.SecretKeys)
	if err != nil {
		t.Fatal(err)
	}
	s.challenge = cfg.Limits.Challenge
	s.perHour, s.app = cfg.Limits.SurgePerHour, app.New(s.Store, keys, app.Settings{
		File: cfg.File,
		OptIn: optin.Options{
			Blocked: cfg.Blocked, Cooldown: cfg.Limits.Cooldown, MailboxPerDay: cfg.Limits.MailboxPerDay,
			SurgePerHour: cfg.Limits.SurgePerHour, Challenge: optin.ChallengePolicy(cfg.Limits.Challenge),
		},
	}, slog.New(slog.DiscardHandler))
	t.Cleanup(s.app.Close)
	return s
}

func (s *surgeRig) count(from string) int { return harness.CountRows(s.t, s.DB, from) }

func (s *surgeRig) held() int { return s.count(`jobs WHERE state IN ('held', 'unsolved')`) }

// settle waits until all mail that may go now has gone.
func (s *surgeRig) settle() {
	s.t.Helper()
	harness.Eventually(s.t, "the held mail that may go has been released", func() bool {
		var meter surge.Meter
		if err := s.app.Commits.LoadEntry(s.t.Context(), "surge", &meter); err != nil {
			s.t.Fatal(err)
		}
		if s.held() == 0 {
			return true
		}
		if s.perHour == 0 {
			return !s.holdsMailOlderThan(0)
		}
		meter.Advance(s.perHour, s.Store.Now())
		return meter.Rush.Released >= meter.Rush.LastServed() && (meter.SampleRoom() == 0 || !s.holdsMailOlderThan(surge.SampleAfter))
	})
	s.AwaitRows(s.t, `jobs WHERE kind IN ('mail', 'batch') AND state IN ('ready', 'batched')`, 0)
}

// holdsMailOlderThan looks at the mail that a sample could be drawn from.
func (s *surgeRig) holdsMailOlderThan(age time.Duration) bool {
	const drawnFrom = 100
	jobs := must(s.Store.Jobs(s.t.Context(), store.JobFilter{State: store.Held, NewestFirst: true}, store.Page{Limit: drawnFrom}))
	if s.challenge != "always" && len(jobs) < drawnFrom {
		unsolved := store.JobFilter{State: store.Unsolved, NewestFirst: true}
		jobs = append(jobs, must(s.Store.Jobs(s.t.Context(), unsolved, store.Page{Limit: drawnFrom - len(jobs)}))...)
	}
	return slices.ContainsFunc(jobs, func(job *store.Job) bool { return s.Store.Now().Sub(job.CreatedAt) >= age })
}

// pass lets time go by, with the outbox settled before and after.
func (s *surgeRig) pass(d time.Duration) {
	s.t.Helper()
	s.settle()
	s.Clock.Advance(d)
	s.settle()
}

// assent runs a command beside the server, on the real clock, and returns all that it printed.
func (s *surgeRig) assent(exit int, args ...string) (stdout, stderr string) {
	s.t.Helper()
	result := program.Run(s.t.Context(), s.Env, args...).Expect(s.t, exit)
	return result.Stdout, result.Stderr
}

func result[T any](s *surgeRig, args ...string) (decoded T) {
	s.t.Helper()
	stdout, _ := s.assent(0, append(args, "--json")...)
	if err := json.Unmarshal([]byte(stdout), &decoded); err != nil {
		s.t.Fatalf("%v in %q", err, stdout)
	}
	return decoded
}
