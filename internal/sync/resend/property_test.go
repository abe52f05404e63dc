package resend_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"
)

const defaultSchedules = 8

var (
	firstSeed = flag.Uint64("seed", 1, "the seed of the first random schedule")
	schedules = flag.Uint64("schedules", defaultSchedules, "how many random schedules to play")
)

// For a longer run, give -schedules, and a TMPDIR in memory.
//
// A seed fixes the team and the readers' dice, but not the order of goroutines or
// the jitter of retries. So a failure prints all that happened to its reader.
func TestTheLastWordStandsInAnyOrderOfEvents(t *testing.T) {
	t.Parallel()
	counts := &tally{counts: map[string]int{}}
	t.Cleanup(func() { counts.judge(t) })
	for seed := *firstSeed; seed < *firstSeed+*schedules; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			team := randomTeam(random)
			team.Unknowns.NoEventLog, team.LogLag = seed%4 == 0, []time.Duration{0, 3 * time.Second, 90 * time.Second}[seed%3]
			withRig(t, team, func(r *rig) { newWorld(r, team, random).prove(counts) })
		})
	}
}

func (w *world) prove(counts *tally) {
	defer w.report()
	counts.add(played)
	w.play()
	w.calmDown()
	if w.hasLog() && w.lossRate > 0 {
		w.pass(w.team.LogLag + logReadWithin)
		w.calmDown()
	}
	for _, r := range w.readers {
		w.exclusively(r.judgeWhatWasReported)
	}
	w.reconcile()
	w.calmDown()
	for _, r := range w.readers {
		w.exclusively(func() { r.judge(counts) })
	}
	if w.filed > 0 {
		counts.add(filed)
	}
	audit, err := w.app.Records.AuditLedger(w.Context(), func(int) {})
	if w.check(err); len(audit.Mismatches) > 0 {
		w.Errorf("the states differ from the ledger: %+v", audit.Mismatches)
	}
}

func (w *world) report() {
	w.stop()
	w.workers.Wait()
	w.inFlight.Wait()
	for _, r := range w.readers {
		if len(r.failures) > 0 {
			w.Errorf("%s: %s\nteam: %+v\n%s", r.typed, strings.Join(r.failures, "; "), w.team, strings.Join(r.trace, "\n"))
		}
	}
}
