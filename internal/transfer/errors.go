package transfer

import "errors"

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

// These say why a file holds no list. In a zip or a workbook, such a part is skipped.
var (
	errEmpty       = errors.New("it is empty")
	errNoRows      = errors.New("it has no rows, only a header")
	errNoAddresses = errors.New("it has no column of email addresses")
)
