package transfer

import (
	"errors"
	"fmt"
	"strings"
)

// FileError is why a file cannot be imported as it is, or with these options. It wraps the cause.
type FileError struct {
	File string
	Err  error
}

func (e *FileError) Error() string { return e.File + ": " + e.Err.Error() }
func (e *FileError) Unwrap() error { return e.Err }

// OptionError is an option with a bad value.
type OptionError struct{ Option, Problem string }

func (e *OptionError) Error() string { return "--" + e.Option + " " + e.Problem }

// The causes in a FileError that carry nothing more.
var (
	ErrNeedsStatus = errors.New("it cannot show who is subscribed and who has left. Export it again with a status column, or one state at a time, " +
		"and say what its rows are with --status confirmed, --status pending or --status unsubscribed")
	ErrNeedsDateOrder = errors.New("pass --date-order day-first or --date-order month-first")
	ErrTooLarge       = fmt.Errorf("it is larger than %d GiB, once unpacked; split it", MaxBytes>>30)

	errNoAddresses = errors.New("it has no column of email addresses")
)

// UnknownWordsError lists the first words that stand where a state should, and are not known.
type UnknownWordsError struct{ Words []UnknownWord }

// UnknownWord is a word and where it first stands.
type UnknownWord struct {
	Word   string `json:"word"`
	Column string `json:"column"`
	Line   int    `json:"line"`
	Rows   int    `json:"rows"`
}

func (e *UnknownWordsError) Error() string {
	words := make([]string, len(e.Words))
	for i, w := range e.Words {
		words[i] = fmt.Sprintf("%q (column %q, line %d)", w.Word, w.Column, w.Line)
	}
	return fmt.Sprintf("unknown status words: %s. Say what each means, as in --map %q, where the state is confirmed, pending, unsubscribed, bounced or complained; or pass --column %q",
		strings.Join(words, ", "), e.Words[0].Word+"=STATE", e.Words[0].Column+"=ignore")
}

// UnclearColumnError is a column whose meaning the operator must give.
type UnclearColumnError struct {
	Column string
	// Why completes a sentence about the column, and Roles are its likely meanings.
	Why   string
	Roles []Role
}

func (e *UnclearColumnError) Error() string {
	choices := make([]string, len(e.Roles))
	for i, role := range e.Roles {
		choices[i] = fmt.Sprintf("--column %q", e.Column+"="+string(role))
	}
	return fmt.Sprintf("column %q %s. Pass one of: %s", e.Column, e.Why, strings.Join(choices, ", "))
}

// quotable is a cell as an error may show it: short, and never an address.
func quotable(cell string) string {
	if strings.Contains(cell, "@") {
		return "[address]"
	}
	return clip(oneLine(cell), 60)
}
