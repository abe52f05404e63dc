package locale

import (
	"strings"
	"time"
)

// Date spells a day in UTC. It names the month, since 03/04 is two different days.
func (l *Language) Date(at time.Time) string {
	year, month, day := at.UTC().Date()
	return l.MustText("time.date",
		"Day", l.MustText("time.day_of_month", count, day),
		"Month", l.MustText("month."+strings.ToLower(month.String())),
		"Year", year)
}

// Moment spells a date and a time of day in UTC, to the minute.
func (l *Language) Moment(at time.Time) string {
	at = at.UTC()
	return l.MustText("time.moment", "Date", l.Date(at), "Hour", at.Format("15"), "Minute", at.Format("04"))
}

// Lifetime rounds down, so that it never promises time the reader lacks.
func (l *Language) Lifetime(lifetime time.Duration) string {
	const day = 24 * time.Hour
	// Timestamps taken a moment apart should not turn 30 minutes into 29.
	lifetime = lifetime.Round(time.Second)
	id, unit := "time.seconds", time.Second
	switch {
	case lifetime >= 2*day && lifetime%day < time.Hour:
		id, unit = "time.days", day
	case lifetime >= 2*time.Hour || lifetime == time.Hour:
		id, unit = "time.hours", time.Hour
	case lifetime >= time.Minute:
		id, unit = "time.minutes", time.Minute
	}
	return l.MustText(id, count, int(lifetime/unit))
}

// Wait rounds up, so that whoever waits that long has waited enough.
func (l *Language) Wait(wait time.Duration) string {
	id, unit := "time.seconds", time.Second
	switch {
	case wait > 2*time.Hour:
		id, unit = "time.hours", time.Hour
	case wait > time.Minute:
		id, unit = "time.minutes", time.Minute
	}
	return l.MustText(id, count, int((wait-1)/unit)+1)
}
