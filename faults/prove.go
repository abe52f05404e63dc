package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assent-mail/assent/faults/check"
	"github.com/assent-mail/assent/faults/plant"
	"github.com/assent-mail/assent/faults/rig"
)

type proveCommand struct {
	Bugs  []string `arg:"" optional:"" enum:"${bugs}" help:"Plant only these of: ${bugs}."`
	Seed  uint64   `default:"1"`
	Story bool     `help:"Print the history behind each catch."`

	UpgradeFrom string `type:"existingfile" placeholder:"PROGRAM" help:"An earlier release, for the bug in a migration."`
}

// provedAtOnce run side by side, since a run mostly waits.
const provedAtOnce = 4

func (c proveCommand) Run(ctx context.Context, w work) error {
	var proving sync.WaitGroup
	turns, errs := make(chan struct{}, provedAtOnce), make([]error, len(plant.Bugs))
	for i, bug := range plant.Bugs {
		if len(c.Bugs) > 0 && !slices.Contains(c.Bugs, bug.Name) {
			continue
		}
		if bug.Upgrade && c.UpgradeFrom == "" {
			fmt.Printf("left out %s, which needs --upgrade-from\n", bug.Name)
			continue
		}
		turns <- struct{}{}
		proving.Go(func() {
			defer func() { <-turns }()
			if err := c.prove(ctx, bug, work(filepath.Join(string(w), bug.Name))); err != nil {
				errs[i] = fmt.Errorf("%s: %w", bug.Name, err)
			}
		})
	}
	proving.Wait()
	return cmp.Or(ctx.Err(), errors.Join(errs...))
}

func (c proveCommand) prove(ctx context.Context, bug plant.Bug, w work) error {
	if err := os.Mkdir(string(w), 0o711); err != nil {
		return err
	}
	overlay, err := bug.Overlay(ctx, string(w))
	if err != nil {
		return err
	}
	program, err := w.build(ctx, overlay)
	if err != nil {
		return err
	}
	p := plan{
		setup: rig.Setups[slices.Index(setupNames(), bug.Setup)], seed: c.Seed, ops: 3000, faults: 6, rate: 300,
		only: bug.Faults, storm: 6, longest: 2 * time.Second, promise: promise,
	}
	p.setup.Mixed, p.setup.Flooded, p.setup.WrongTimes = bug.Mixed, bug.Flooded, bug.WrongTimes
	if bug.Mixed { // Reminders and invitations take some seconds to fall due.
		p.ops, p.rate = 2000, 100
	}
	if bug.Upgrade {
		p.setup.Earlier = c.UpgradeFrom
	}
	if bug.Rare {
		p.ops *= 8
	}
	if bug.AtOnset {
		p.faults, p.storm, p.longest = 24, 1, time.Second/2
	}
	o, err := p.run(ctx, program, string(w))
	if err != nil {
		return err
	}
	i := slices.IndexFunc(o.Examples, func(v check.Violation) bool {
		return v.Rule == bug.Breaks && strings.Contains(v.What, bug.Says)
	})
	if i < 0 {
		return fmt.Errorf("NOT CAUGHT as %q; broken were %v, and judged were %v", bug.Breaks, o.Broken, o.Counts)
	}
	fmt.Printf("caught %s, %d times, as %q\n  %.200s\n", bug.Name, o.Broken[bug.Breaks], bug.Breaks, o.Examples[i].What)
	if c.Story {
		fmt.Println(o.Examples[i].History)
	}
	return nil
}

func bugNames() (names []string) {
	for _, bug := range plant.Bugs {
		names = append(names, bug.Name)
	}
	return names
}
