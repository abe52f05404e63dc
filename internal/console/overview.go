package console

import (
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/admin"
	"github.com/assent-mail/assent/internal/funnel"
)

// period is a choice of how far back the overview looks.
type period struct {
	Key, Name      string
	days, daysEach int
}

var periods = []period{
	{"7", "7 days", 7, 1}, {"30", "30 days", 30, 1}, {"90", "90 days", 90, 1}, {"year", "12 months", 52 * 7, 7},
}

// IsWeekly says that each column is a week.
func (p period) IsWeekly() bool { return p.daysEach > 1 }

func (p period) since(now time.Time) time.Time {
	return now.UTC().Truncate(day).Add(-time.Duration(p.days-1) * day)
}

// option is something to choose, and what it is called.
type option struct{ Key, Name string }

type overviewPage struct {
	Attention []statement
	// Counting is set while the outbox is still being counted, so its problems are not shown yet.
	Counting   bool
	LastBackup string

	Periods  []period
	Period   period
	Subjects []option
	List     string
	// Verifying says that the figures are those of verifications.
	Verifying bool
	// Unused says that there are no readers, and that nothing has happened in the period.
	Unused bool

	Stopped                         int
	Readers, Joined, Imported, Left int
	Requested, Confirmed            int
	Reminded, WonByReminder         int
	Rate                            string
	Funnel, Speed                   *bars
	Losses                          []tally
	DeliveryUnknown                 bool
	Growth, Gains, Departures       *plot
	Stretches                       []stretch
	Lists, Sources                  []share

	// since is the period's first day.
	since time.Time
}

// Now leads to the readers in a state. Further filters come as names and values.
func (p *overviewPage) Now(state string, more ...string) string {
	return readerFilters{"list": p.List, "status": state}.with(more...).path()
}

// Lately is Now for those who came into the state within the period.
func (p *overviewPage) Lately(state string, more ...string) string {
	return p.Now(state, append(more, "since", p.since.Format(time.DateOnly))...)
}

// tally is how many requests, or rows, had one outcome.
type tally struct {
	Count int
	What  string
}

func (c *Console) showOverview(v *visit) error {
	page := &overviewPage{Periods: periods, Period: recent, Subjects: c.subjects()}
	if i := slices.IndexFunc(periods, func(p period) bool { return p.Key == v.query("period") }); i >= 0 {
		page.Period = periods[i]
	}
	page.List = page.Subjects[max(slices.IndexFunc(page.Subjects, func(s option) bool {
		return s.Key == v.query("list")
	}), 0)].Key

	page.LastBackup = c.lastBackup()
	now := c.Commits.Now()
	rows, err := c.Statistics.Since(v.ctx, recent.since(now))
	if err != nil {
		return err
	}
	if page.Attention, page.Counting, err = c.attention(v.ctx, rows); err != nil {
		return err
	}
	f := sumUp(rows, page.List, page.Period.since(now), page.Period.days)
	if err := c.archiveAt(v.ctx, now).addTo(v.ctx, f, page.Period, page.List); err != nil {
		return err
	}
	c.draw(page, f)
	return c.show(v, "overview", page)
}

func (c *Console) subjects() (subjects []option) {
	switch lists := c.Lists.Current().All; len(lists) {
	case 0:
	case 1:
		subjects = []option{{"", lists[0].Name}}
	default:
		subjects = []option{{"", "All lists"}}
		for _, list := range lists {
			subjects = append(subjects, option{list.Key, list.Name})
		}
	}
	return append(subjects, option{admin.VerificationsList, "Verifications"})
}

func (c *Console) draw(page *overviewPage, f *figures) {
	taken := f.total
	page.since, page.Stopped = f.since, f.stopped
	page.Verifying, page.Stretches = page.List == admin.VerificationsList, f.stretches(page.Period.daysEach)
	page.Readers, page.Joined, page.Imported, page.Left = f.allReaders(), taken.joined(),
		taken[funnel.Imported], taken[funnel.Left]
	page.Requested, page.Confirmed, page.Rate = taken[funnel.Requested], taken[funnel.Confirmed],
		percent(taken[funnel.Confirmed], taken[funnel.Mailed])
	page.Reminded, page.WonByReminder = taken[funnel.Reminded], taken[funnel.WonByReminder]
	page.Funnel, page.Speed, page.DeliveryUnknown = funnelChart(taken), speedChart(taken), taken[funnel.Delivered] == 0
	page.Unused = len(taken) == 0 && len(f.readers) == 0
	page.Losses = slices.DeleteFunc([]tally{
		{taken[funnel.Skipped], "needed no mail or could not have one: already subscribed, blocked, or bounced before"},
		{taken[funnel.Throttled], "asked too often, so no further mail went"},
		{taken[funnel.Dropped], "held in a rush of signups and never sent"},
		{taken[funnel.Undelivered], "could not be delivered"},
		{taken[funnel.Replaced], "followed by a newer request, whose link took its place"},
		{taken[funnel.Expired], "never used: the link ran out, or they called it off"},
	}, func(t tally) bool { return t.Count <= 0 })

	if page.Verifying {
		page.Gains = columnPlot(page.Stretches,
			series{name: "Requested", class: "faint", of: func(s stretch) int { return s.Requested }},
			series{name: "Confirmed", class: "rise", of: func(s stretch) int { return s.Confirmed }})
		return
	}
	page.Growth, page.Sources = readersPlot(page.Stretches), f.sources()
	page.Gains = columnPlot(page.Stretches, series{name: "Joined", class: "rise", of: func(s stretch) int { return s.Joined }})
	page.Departures = columnPlot(page.Stretches, series{name: "Left", class: "fall", of: func(s stretch) int { return s.Left }})
	if page.List == "" && len(c.Lists.Current().All) > 1 {
		for _, list := range c.Lists.Current().All {
			row := shareOf(list.Key, list.Name, f.byList[list.Key])
			row.Readers = f.readers[list.Key]
			page.Lists = append(page.Lists, row)
		}
	}
}
