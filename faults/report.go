package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/assent-mail/assent/faults/check"
)

func sum[K comparable](counts map[K]int) (total int) {
	for _, count := range counts {
		total += count
	}
	return total
}

// report prints the violations, and then a column of figures for each set-up.
func report(w io.Writer, outcomes []*outcome) {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	row := func(name string, cell func(*outcome) any) {
		fmt.Fprint(table, name)
		for _, o := range outcomes {
			fmt.Fprint(table, "\t", cell(o))
		}
		fmt.Fprintln(table)
	}
	rows := func(prefix string, counts func(*outcome) map[string]int) {
		names := map[string]int{}
		for _, o := range outcomes {
			maps.Copy(names, counts(o))
		}
		for _, name := range slices.Sorted(maps.Keys(names)) {
			row(prefix+name, func(o *outcome) any { return counts(o)[name] })
		}
	}
	for _, o := range outcomes {
		for _, violation := range o.Examples {
			fmt.Fprintln(w, describe(o, violation))
		}
	}
	row("", func(o *outcome) any { return o.setup })
	row("seconds", func(o *outcome) any { return int(o.took.Seconds()) })
	row("people", func(o *outcome) any { return o.people })
	row("operations", func(o *outcome) any { return o.ops })
	row("faults", func(o *outcome) any { return sum(o.faults) })
	rows("  ", func(o *outcome) map[string]int { return o.faults })
	rows("", func(o *outcome) map[string]int { return o.Counts })
	row("longest wait of a mail with no fault, in seconds", func(o *outcome) any { return fmt.Sprintf("%.1f", o.LongestWait.Seconds()) })
	row("violations", func(o *outcome) any { return sum(o.Broken) })
	table.Flush()
}

func describe(o *outcome, v check.Violation) string {
	return strings.TrimSpace(fmt.Sprintf("VIOLATION in %s, one of %d of %q:\n%s\n%s", o.setup, o.Broken[v.Rule], v.Rule, v.What, v.History)) + "\n"
}
