package console

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/admin"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/store"
)

// steps counts each step of the funnel.
type steps map[funnel.Step]int

// joined leaves out imports, which would dwarf every other day.
func (s steps) joined() int { return max(s[funnel.Joined]-s[funnel.Imported], 0) }

func (s steps) add(more steps) {
	for step, count := range more {
		s[step] += count
	}
}

// groups are steps by list or by source.
type groups map[string]steps

func (g groups) of(name string) steps {
	if g[name] == nil {
		g[name] = steps{}
	}
	return g[name]
}

// figures are the statistics of one period, for one list or all.
type figures struct {
	since time.Time
	// readers are those of today, by list. They leave out the subscribed who bounced, whom stopped counts.
	readers          map[string]int
	stopped          int
	total            steps
	days             []steps
	byList, bySource groups
}

// isOf reports whether a row belongs to the list or, if none is given, to any newsletter.
func isOf(row *store.Stat, list string) bool {
	return row.List == list || list == "" && row.List != admin.VerificationsList
}

func sumUp(rows []*store.Stat, list string, since time.Time, days int) *figures {
	f := &figures{
		since: since, readers: map[string]int{}, total: steps{}, days: make([]steps, days),
		byList: groups{}, bySource: groups{},
	}
	for i := range f.days {
		f.days[i] = steps{}
	}
	for _, row := range rows {
		switch {
		case !isOf(row, list):
		case row.Day.Equal(store.Always) && row.Step == funnel.Joined:
			f.readers[row.List] += row.Count
		case row.Day.Equal(store.Always) && row.Step == funnel.Left:
			f.readers[row.List] -= row.Count
		case row.Day.Equal(store.Always) && row.Step == funnel.Stopped:
			f.readers[row.List] -= row.Count
			f.stopped += row.Count
		case !row.Day.Before(since):
			f.total[row.Step] += row.Count
			f.days[min(int(row.Day.Sub(since)/day), days-1)][row.Step] += row.Count
			f.byList.of(row.List)[row.Step] += row.Count
			f.bySource.of(row.Source)[row.Step] += row.Count
		}
	}
	return f
}

func (f *figures) allReaders() (sum int) {
	for _, readers := range f.readers {
		sum += readers
	}
	return sum
}

// stretch is a day or a week of the period.
type stretch struct {
	Start time.Time
	// Readers is the number at its end.
	Readers, Joined, Imported, Left, Requested, Confirmed int
}

// stretches are oldest first. The readers are worked out backwards from today's.
func (f *figures) stretches(daysEach int) []stretch {
	stretches, readers := make([]stretch, len(f.days)/daysEach), f.allReaders()
	for i := len(stretches) - 1; i >= 0; i-- {
		s := stretch{Start: f.since.Add(time.Duration(i*daysEach) * day), Readers: readers}
		for _, taken := range f.days[i*daysEach:][:daysEach] {
			s.Joined, s.Imported, s.Left = s.Joined+taken.joined(), s.Imported+taken[funnel.Imported], s.Left+taken[funnel.Left]
			s.Requested, s.Confirmed = s.Requested+taken[funnel.Requested], s.Confirmed+taken[funnel.Confirmed]
			readers -= taken[funnel.Joined] - taken[funnel.Left] - taken[funnel.Stopped]
		}
		stretches[i] = s
	}
	return stretches
}

// share is a row of the table of lists or of sources.
type share struct {
	Key, Name                                   string
	Readers, Requested, Mailed, Confirmed, Left int
	Rate                                        string
}

func shareOf(key, name string, taken steps) share {
	return share{
		Key: key, Name: name, Requested: taken[funnel.Requested], Mailed: taken[funnel.Mailed],
		Confirmed: taken[funnel.Confirmed],
		Left:      taken[funnel.Left], Rate: percent(taken[funnel.Confirmed], taken[funnel.Mailed]),
	}
}

// sourcesShown keeps the table short, as anybody can name a source.
const sourcesShown = 12

// sources are those that brought signups, with the most confirmations first.
func (f *figures) sources() (shares []share) {
	names := slices.SortedFunc(maps.Keys(f.bySource), func(a, b string) int {
		first, second := f.bySource[a], f.bySource[b]
		return cmp.Or(second[funnel.Confirmed]-first[funnel.Confirmed], second[funnel.Requested]-first[funnel.Requested],
			cmp.Compare(a, b))
	})
	rest := steps{}
	for _, name := range names {
		switch taken := f.bySource[name]; {
		case taken[funnel.Requested] <= 0 && taken[funnel.Confirmed] == 0:
		case len(shares) < sourcesShown && name != admin.OtherSources && name != store.Any:
			shares = append(shares, shareOf(name, sourceName(name), taken))
		default:
			rest.add(taken)
		}
	}
	if len(rest) > 0 {
		shares = append(shares, shareOf("", "Everywhere else", rest))
	}
	return shares
}
