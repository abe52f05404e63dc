package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"text/tabwriter"
	"time"

	"github.com/assent-mail/assent/faults/overload"
	"github.com/assent-mail/assent/faults/rig"
)

type overloadCommand struct {
	Rate    int           `default:"2560" help:"Signups a second. The database is slowed until it serves at most a tenth of them."`
	Stalled int           `default:"4000" help:"How many clients stall."`
	Length  time.Duration `default:"20s" help:"Of each of the five phases."`
}

func (c overloadCommand) Validate() error {
	if c.Rate < 1000 || c.Stalled < 0 || c.Length <= 0 {
		return errors.New("--rate must be at least 1000, or the database would be too slow to serve any; --length must be positive and --stalled not negative")
	}
	return nil
}

func (c overloadCommand) Run(ctx context.Context, w work) error {
	program, err := w.build(ctx)
	if err != nil {
		return err
	}
	phases, err := c.run(ctx, program, string(w))
	reportOverload(os.Stdout, phases)
	return err
}

func (c overloadCommand) run(ctx context.Context, program, work string) ([]overload.Phase, error) {
	r, err := rig.Start(program, filepath.Join(work, overload.Setup.Name), overload.Setup)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return overload.Plan{Rate: c.Rate, StalledClients: c.Stalled, Length: c.Length}.Run(ctx, r)
}

func reportOverload(w io.Writer, phases []overload.Phase) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\toffered\tserved\tno answer\t503s\tmedian\tp99\tslowest\tpeak MiB\trecovered in")
	for _, p := range phases {
		refusal := func(percentile int) any {
			if len(p.Refusals) == 0 {
				return "-"
			}
			return p.Refusals[(len(p.Refusals)-1)*percentile/100].Round(time.Millisecond)
		}
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\t%d\t%v\t%v\t%v\t%d\t%v\n", p.Name, p.Offered, p.Served, p.Unanswered, len(p.Refusals),
			refusal(50), refusal(99), refusal(100), p.PeakMemory, p.Recovery.Round(time.Millisecond))
	}
	table.Flush()
}
