package transfer

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // the host may have no zone files
)

// Options say what files cannot. Errors call them by their names on the command line.
type Options struct {
	// List is for every file but Assent's own export, which names its lists.
	List string
	// Status is the state of rows that show none. It never raises a row above what the
	// file shows, but Pending and Unsubscribed do lower it.
	Status State
	// Map has entries of the form WORD=STATE, and Columns of the form NAME=ROLE.
	Map, Columns []string
	// Timezone is an IANA name, for times that have no zone. It is UTC if empty.
	Timezone  string
	DateOrder DateOrder
}

// settings are options that have been checked. Words and columns are keyed by their folded form.
type settings struct {
	Options
	words map[string]verdict
	roles map[string]Role
	zone  *time.Location
}

func (o Options) check() (s *settings, err error) {
	s = &settings{Options: o, words: map[string]verdict{}, roles: map[string]Role{}}
	if !slices.Contains([]State{"", Confirmed, Pending, Unsubscribed}, o.Status) {
		return nil, &OptionError{"status", "must be confirmed, pending or unsubscribed"}
	}
	if !slices.Contains([]DateOrder{"", DayFirst, MonthFirst}, o.DateOrder) {
		return nil, &OptionError{"date-order", "must be day-first or month-first"}
	}
	if s.zone, err = time.LoadLocation(o.Timezone); err != nil {
		return nil, &OptionError{"timezone", "must be a zone's name, such as Europe/Berlin"}
	}
	for _, entry := range o.Map {
		word, state := splitEntry(entry)
		meaning := stateVerdicts[State(state)]
		switch {
		case word == "" || meaning == silent:
			return nil, &OptionError{"map", "must be WORD=STATE, where the state is confirmed, pending, unsubscribed, bounced or complained"}
		case stateWords[word] >= unsubscribed && meaning < unsubscribed && !doubtfulWords[word]:
			return nil, &OptionError{"map", fmt.Sprintf("cannot make %q anything but an opt-out, a bounce or a complaint", word)}
		}
		s.words[word] = meaning
	}
	for _, entry := range o.Columns {
		name, role := splitEntry(entry)
		if name == "" || !slices.Contains(givenRoles, Role(role)) {
			return nil, &OptionError{"column", fmt.Sprintf("must be NAME=ROLE, where the role is one of %v", givenRoles)}
		}
		s.roles[name] = Role(role)
	}
	return s, nil
}

func splitEntry(entry string) (key, value string) {
	i := strings.LastIndexByte(entry, '=')
	return fold(entry[:max(i, 0)]), strings.ToLower(strings.TrimSpace(entry[i+1:]))
}

// checkColumnsFound keeps a mistyped name from leaving a column of opt-outs unread.
func (r *reading) checkColumnsFound() error {
	for _, name := range slices.Sorted(maps.Keys(r.roles)) {
		if !r.columnsFound[name] {
			return &OptionError{"column", fmt.Sprintf("names %q, which no file has", name)}
		}
	}
	return nil
}
