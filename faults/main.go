// Command faults runs the assent binary under faults and overload, and checks what came of it. See docs/faults.md.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/assent-mail/assent/faults/plant"
	"github.com/assent-mail/assent/faults/rig"
	"github.com/assent-mail/assent/faults/storm"
)

// promise is how soon after a recovery waiting mail must be on its way.
const promise = 30 * time.Second

type commands struct {
	Keep bool `help:"Keep the logs and databases, and say where."`

	Run      runCommand      `cmd:"" default:"withargs" help:"Deal faults while clients work, then check everything."`
	Prove    proveCommand    `cmd:"" help:"Plant one bug at a time in a copy of the binary, and see the checker catch each."`
	Overload overloadCommand `cmd:"" help:"Offer ten times what the server can serve, add stalled clients, and take the database away."`
}

// work is the folder for all files.
type work string

func main() {
	var root commands
	command := kong.Parse(&root, kong.Name("faults"), kong.Vars{
		"faults": strings.Join(storm.Names(), ", "), "setups": strings.Join(setupNames(), ","), "bugs": strings.Join(bugNames(), ", "),
	})
	log.SetFlags(log.Ltime)
	if err := run(command, root.Keep); err != nil {
		log.Fatal(err)
	}
}

func run(command *kong.Context, keep bool) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	folder, err := workFolder()
	if err != nil {
		return err
	}
	if keep {
		defer log.Print("the files are in ", folder)
	} else {
		defer os.RemoveAll(folder)
	}
	command.BindTo(ctx, (*context.Context)(nil))
	return command.Run(work(folder))
}

func (w work) build(ctx context.Context, flags ...string) (program string, err error) {
	program = filepath.Join(string(w), "assent")
	return program, rig.Build(ctx, program, flags...)
}

type runCommand struct {
	Seed    uint64        `default:"1" help:"Fixes the faults and the clients' dice, but not how they interleave."`
	Ops     int           `default:"40000" help:"The least number of operations, over all set-ups."`
	Faults  int           `default:"64" help:"The number of faults, over all set-ups."`
	Setup   []string      `default:"${setups}" enum:"${setups}" help:"These run side by side."`
	Only    []string      `help:"Deal only these of: ${faults}."`
	Storm   int           `default:"8" help:"How many faults come together."`
	Longest time.Duration `default:"6s" help:"How long a fault may last. A freeze lasts ten seconds more."`

	Basic       bool   `help:"Leave out listmonk, refusals of the account, clocks that jump, and the people who mix all features."`
	UpgradeFrom string `type:"existingfile" placeholder:"PROGRAM" help:"Start with this earlier release, and upgrade after a third of the operations."`
	SignupsOnly bool   `help:"Have nobody open their mail, so that every SMTP double is sent."`

	Flood         bool `help:"Keep the default allowance for signups, and have one network flood the form."`
	DatabaseClock bool `help:"Have the database's clock jump too, and leave out the checks that read its times."`
}

// secondsPerFault is about what storms and their recoveries take. The operations are spread over that time.
const secondsPerFault = 4

func (c runCommand) Validate() error {
	if min(c.Ops, c.Faults, c.Storm) < 1 || c.Longest < time.Second || c.Longest > time.Minute {
		return errors.New("--ops, --faults and --storm must be at least 1, and --longest from 1s to 1m")
	}
	if c.DatabaseClock && (!c.mixes() || c.Flood || c.UpgradeFrom != "") {
		return errors.New("--database-clock goes with none of --basic, --signups-only, --flood and --upgrade-from")
	}
	return nil
}

func (c runCommand) mixes() bool { return !c.Basic && !c.SignupsOnly }

func (c runCommand) build(ctx context.Context, w work) (program string, err error) {
	if !c.mixes() {
		return w.build(ctx)
	}
	overlay, err := plant.ClockOverlay(ctx, string(w))
	if err != nil {
		return "", err
	}
	return w.build(ctx, overlay)
}

func (c runCommand) Run(ctx context.Context, w work) error {
	program, err := c.build(ctx, w)
	if err != nil {
		return err
	}
	setups := slices.DeleteFunc(slices.Clone(rig.Setups), func(s rig.Setup) bool { return !slices.Contains(c.Setup, s.Name) })
	share := func(total int) int { return (total + len(setups) - 1) / len(setups) }
	outcomes, errs := make([]*outcome, len(setups)), make([]error, len(setups))
	var running sync.WaitGroup
	for i, setup := range setups {
		p := plan{
			setup: setup, seed: c.Seed<<8 + uint64(slices.Index(rig.Setups, setup)), ops: share(c.Ops), faults: share(c.Faults),
			rate: float64(c.Ops) / float64(c.Faults) / secondsPerFault, only: c.Only, storm: c.Storm, longest: c.Longest,
			signupsOnly: c.SignupsOnly, promise: promise, progress: func(text string) { log.Print(text) },
		}
		p.setup.Mixed, p.setup.Earlier, p.setup.Flooded, p.setup.WrongTimes = c.mixes(), c.UpgradeFrom, c.Flood, c.DatabaseClock
		running.Go(func() { outcomes[i], errs[i] = p.run(ctx, program, string(w)) })
	}
	running.Wait()
	if err := cmp.Or(ctx.Err(), errors.Join(errs...)); err != nil {
		return err
	}
	report(os.Stdout, outcomes)
	if slices.ContainsFunc(outcomes, func(o *outcome) bool { return len(o.Broken) > 0 }) {
		return fmt.Errorf("seed %d has violations", c.Seed)
	}
	return nil
}

func setupNames() (names []string) {
	for _, setup := range rig.Setups {
		names = append(names, setup.Name)
	}
	return names
}
