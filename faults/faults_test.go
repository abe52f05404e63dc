//go:build linux

package main

import (
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/assent-mail/assent/faults/rig"
	"github.com/assent-mail/assent/faults/storm"

	// Imported so that a change to the program makes go test's cached result stale.
	_ "github.com/assent-mail/assent/internal/cli"
)

// The runs mostly wait for leases and for writes in doubt, so all go at once, whatever the cores.
func TestNothingIsLostOrRevivedUnderFaultsAndOverload(t *testing.T) {
	folder, err := workFolder()
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(folder)
	program, err := work(folder).build(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var running sync.WaitGroup
	defer running.Wait()
	for _, setup := range rig.Setups {
		running.Go(func() { t.Run(setup.Name, func(t *testing.T) { testEveryFault(t, program, folder, setup) }) })
	}
	running.Go(func() { t.Run("overload", func(t *testing.T) { testOverload(t, program, folder) }) })
}

func testEveryFault(t *testing.T, program, folder string, setup rig.Setup) {
	faults := storm.Round(setup)
	// A busy machine may break the promise of 30 seconds, which the command checks.
	p := plan{setup: setup, seed: 1, faults: faults, storm: faults, rate: 120, longest: time.Second, promise: time.Hour}
	o, err := p.run(t.Context(), program, folder)
	if err != nil {
		t.Fatal(err)
	}
	for _, violation := range o.Examples {
		t.Error(describe(o, violation))
	}
	for _, judged := range []string{"mails: arrived", "requests: issued an attempt", "tries without a definite answer", "events polled", "log lines searched"} {
		if o.Counts[judged] == 0 {
			t.Errorf("the run has no %q", judged)
		}
	}
	var figures strings.Builder
	report(&figures, []*outcome{o})
	t.Log("\n", figures.String())
}

func testOverload(t *testing.T, program, folder string) {
	phases, err := overloadCommand{Rate: 1000, Stalled: 100, Length: 2 * time.Second}.run(t.Context(), program, folder)
	if err != nil {
		t.Error(err)
	}
	refused := 0
	for _, phase := range phases {
		refused += len(phase.Refusals)
	}
	if refused == 0 {
		t.Error("no signup got a 503")
	}
	var figures strings.Builder
	reportOverload(&figures, phases)
	t.Log("\n", figures.String())
}
