package transfer

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/transfer/dates"
)

// Options say what files cannot. Errors call them by their names on the command line.
type Options struct {
	// List is the one that the operator chose. Without it, Assent's own export goes to the lists
	// that it names, and any other file to DefaultList.
	List, DefaultList string
	// Status has entries of the form STATE or FILE=STATE: the state of rows that show none.
	// It never raises a row above what the file shows, but it does lower one.
	Status []string
	// Map has entries of the form WORD=STATE, and Columns of the form NAME=ROLE.
	Map, Columns []string
	// Timezone is an IANA name, for times that have no zone. It is UTC if empty.
	Timezone  string
	DateOrder dates.Order
	// Encoding is a WHATWG label, for the files that are not UTF-8.
	Encoding string
}

// settings are options that have been checked. Words and columns are keyed by their folded form.
type settings struct {
	Options
	// statuses has the state for all files under the empty name.
	statuses, words map[string]State
	roles           map[string]Role
	// fields are the keys of the fields that columns are kept as.
	fields map[string]string
	zone   *time.Location
}

const statesInWords = "the state is confirmed, pending, unsubscribed, bounced or complained"

func (o Options) check() (s *settings, err error) {
	s = &settings{Options: o, statuses: map[string]State{}, words: map[string]State{}, roles: map[string]Role{}}
	s.fields = map[string]string{}
	if !slices.Contains([]dates.Order{"", dates.DayFirst, dates.MonthFirst}, o.DateOrder) {
		return nil, &OptionError{"date-order", "must be day-first or month-first"}
	}
	if s.zone, err = time.LoadLocation(o.Timezone); err != nil {
		return nil, &OptionError{"timezone", "must be a zone's name, such as Europe/Berlin"}
	}
	if o.Encoding != "" && encodingNamed(o.Encoding) == nil {
		return nil, &OptionError{"encoding", "must be an encoding's name, such as windows-1252"}
	}
	for file, state := range entries[State](o.Status) {
		if stateVerdicts[state] == silent {
			return nil, &OptionError{"status", "must be STATE or FILE=STATE, where " + statesInWords}
		} else if other := s.statuses[file]; other != "" && other != state {
			return nil, &OptionError{
				"status", "gives two states for the same rows; name each file, as in readers.csv=confirmed",
			}
		}
		s.statuses[file] = state
	}
	for word, state := range entries[State](o.Map) {
		if word == "" || stateVerdicts[state] == silent {
			return nil, &OptionError{"map", "must be WORD=STATE, where " + statesInWords}
		} else if !canMean(fold(word), state) {
			return nil, &OptionError{
				"map", fmt.Sprintf("cannot make %q anything but an opt-out, a bounce or a complaint", word),
			}
		}
		s.words[fold(word)] = state
	}
	for name, role := range entries[Role](o.Columns) {
		switch {
		case name != "" && role.FieldKey() != "":
			s.fields[fold(name)] = role.FieldKey()
		case name != "" && slices.Contains(Roles, role):
			s.roles[fold(name)] = role
		default:
			return nil, &OptionError{"column", fmt.Sprintf("must be NAME=ROLE, where the role is field:KEY or one of %v", Roles)}
		}
	}
	return s, nil
}

// entries splits each KEY=VALUE. One with no equals sign has an empty key, and one that is empty is left out.
func entries[Value ~string](list []string) func(func(string, Value) bool) {
	return func(yield func(string, Value) bool) {
		for _, entry := range list {
			i := strings.LastIndexByte(entry, '=')
			if entry != "" && !yield(entry[:max(i, 0)], Value(strings.ToLower(strings.TrimSpace(entry[i+1:])))) {
				return
			}
		}
	}
}

// canMean keeps the operator from turning a plain word for leaving into anything less.
func canMean(word string, state State) bool {
	return stateWords[word] < unsubscribed || stateVerdicts[state] >= unsubscribed || doubtfulWords[word]
}

// checkNames keeps a mistyped name from leaving a column or a file of opt-outs unread.
func (s *settings) checkNames(files []*FileSurvey) error {
	var names []string
	columns := map[string]bool{}
	for _, file := range files {
		names = append(names, file.Name)
		for _, c := range file.Columns {
			columns[fold(c.Name)] = true
		}
	}
	for name := range entries[Role](s.Columns) {
		if !columns[fold(name)] {
			return &OptionError{"column", fmt.Sprintf("names %q, which no file has", name)}
		}
	}
	for name := range entries[State](s.Status) {
		if name != "" && !slices.Contains(names, name) {
			return &OptionError{"status", fmt.Sprintf("names %q, but the files are %q", name, names[:min(len(names), 20)])}
		}
	}
	return nil
}
