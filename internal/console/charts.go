package console

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/assent-mail/assent/internal/funnel"
)

// The charts are SVG with lengths in percent, so that they fill any width while their text keeps its size.

// bar is one row of a horizontal bar chart.
type bar struct {
	Label, Value string
	// Share is the text beside the value.
	Share string
	// Unknown draws an outline in place of a length.
	Unknown bool
	Width   string
	Y       int
}

type bars struct {
	Title  string
	Rows   []bar
	Height int
}

const barPitch = 52

func (b *bars) add(label string, count, longest int, share string) *bar {
	b.Rows = append(b.Rows, bar{
		Label: label, Value: number(count), Share: share, Width: pct(length(count, longest)), Y: b.Height,
	})
	b.Height += barPitch
	return &b.Rows[len(b.Rows)-1]
}

// Spoken describes the chart for screen readers.
func (b *bars) Spoken() string {
	parts := make([]string, len(b.Rows))
	for i, row := range b.Rows {
		parts[i] = row.Label + ": " + row.Value
	}
	return b.Title + ". " + strings.Join(parts, ". ") + "."
}

// length is in percent, and never rounds something down to nothing.
func length(part, whole int) float64 {
	if part <= 0 {
		return 0
	}
	return max(100*float64(part)/float64(whole), 1)
}

func pct(x float64) string { return fmt.Sprintf("%.2f%%", x) }

func funnelChart(taken steps) *bars {
	chart, requested := &bars{Title: "From request to confirmation"}, taken[funnel.Requested]
	longest := max(requested, taken[funnel.Mailed], taken[funnel.Delivered], taken[funnel.Confirmed])
	chart.add("Requested", requested, longest, "")
	chart.add("Mailed", taken[funnel.Mailed], longest, percent(taken[funnel.Mailed], requested))
	if delivered := chart.add("Delivered", taken[funnel.Delivered], longest,
		percent(taken[funnel.Delivered], requested)); taken[funnel.Delivered] == 0 {
		delivered.Unknown, delivered.Value, delivered.Share = true, "Not known", ""
	}
	chart.add("Confirmed", taken[funnel.Confirmed], longest, percent(taken[funnel.Confirmed], requested))
	return chart
}

func speedChart(taken steps) *bars {
	chart, all := &bars{Title: "Time to confirm"}, taken[funnel.Confirmed]
	add := func(label string, step funnel.Step) { chart.add(label, taken[step], all, percent(taken[step], all)) }
	from := "Up"
	for _, bound := range funnel.Speeds {
		add(from+" to "+span(bound), funnel.ConfirmedWithin(bound))
		from, _, _ = strings.Cut(span(bound), " ")
	}
	add("Later", funnel.ConfirmedWithin(math.MaxInt64))
	return chart
}

// plot is a chart over time, from zero up: a line, or columns.
type plot struct {
	Spoken           string
	Top, First, Last string
	// Line and Area are points in a square of 100.
	Line, Area string
	Columns    []column
}

type column struct{ Class, Title, X, Y, Width, Height string }

func newPlot(stretches []stretch) *plot {
	return &plot{First: stretches[0].Start.Format("2 Jan 2006"), Last: "Today"}
}

// roundUp is the next of 1 to 9, 10, 15, 20 … 100, 150, 200 and so on.
func roundUp(n int) int {
	unit := max(int(math.Pow10(len(strconv.Itoa(n))-1))/2, 1)
	return max((n+unit-1)/unit*unit, 1)
}

func readersPlot(stretches []stretch) *plot {
	p, most := newPlot(stretches), 0
	for _, s := range stretches {
		most = max(most, s.Readers)
	}
	top, points := roundUp(most), make([]string, len(stretches))
	for i, s := range stretches {
		points[i] = fmt.Sprintf("%.2f,%.2f", 100*float64(i)/float64(len(stretches)-1), 100-100*float64(s.Readers)/float64(top))
	}
	p.Top, p.Line = number(top), strings.Join(points, " ")
	p.Area = "0,100 " + p.Line + " 100,100"
	p.Spoken = fmt.Sprintf("Readers went from %s on %s to %s today.", number(stretches[0].Readers),
		p.First, number(stretches[len(stretches)-1].Readers))
	return p
}

// series is one colour of columns.
type series struct {
	name, class string
	of          func(stretch) int
}

// columnPlot draws later series in front of earlier ones.
func columnPlot(stretches []stretch, all ...series) *plot {
	p, most := newPlot(stretches), 0
	for _, each := range all {
		sum := 0
		for _, s := range stretches {
			sum, most = sum+each.of(s), max(most, each.of(s))
		}
		p.Spoken = prose(p.Spoken, fmt.Sprintf("%s since %s: %s.", each.name, p.First, number(sum)))
	}
	top, pitch := roundUp(most), 100/float64(len(stretches))
	p.Top = number(top)
	for _, each := range all {
		for i, s := range stretches {
			if height := length(each.of(s), top); height > 0 {
				p.Columns = append(p.Columns, column{
					Class: each.class, Title: fmt.Sprintf("%s, %s: %s", s.Start.Format("2 Jan"), each.name, number(each.of(s))),
					X: pct(pitch * (float64(i) + 0.15)), Width: pct(pitch * 0.7), Y: pct(100 - height), Height: pct(height),
				})
			}
		}
	}
	return p
}
