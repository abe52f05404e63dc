// Package transfer reads lists that other tools have exported, and writes and reads Assent's own exports.
//
// A file is read to its end, and its rows are sorted by address, before the first of them is handed on.
// So whatever stops an import stops it before anything is written, and one person's rows come together.
//
// Nothing that is not understood is taken as harmless. What only the operator can know becomes a Question, and the
// reading goes on, so that one stop asks them all. To follow a row, read reading.go, then settle.go for what each
// column means, verdict.go for what the row says, and doubt.go for what is asked about the columns that are not read.
package transfer

import (
	"context"
	"errors"
	"time"

	"github.com/assent-mail/assent/internal/transfer/sheet"
)

const (
	maxBadRows  = 100
	maxSamples  = 5
	maxLists    = 1000
	maxName     = 255  // characters, as in a signup
	maxEvidence = 2000 // characters
)

// File is a CSV file, a workbook, a zip of them, or Assent's own JSON Lines.
type File = sheet.File

// State is what a row says of a person.
type State string

// The states.
const (
	Confirmed    State = "confirmed"
	Pending      State = "pending"
	Unsubscribed State = "unsubscribed"
	Bounced      State = "bounced"
	Complained   State = "complained"
)

// Survey says how the files were read.
type Survey struct {
	Files []*FileSurvey `json:"files"`
	// Rows counts those that are not empty, bad ones included.
	Rows   int           `json:"rows"`
	States map[State]int `json:"states" doc:"The good rows, by what the file says of them."`
	// BadRows are the first hundred of Bad.
	Bad     int      `json:"bad"`
	BadRows []BadRow `json:"bad_rows" doc:"The first hundred."`
	// Questions includes those that the options have answered, so that a form can show the answers again.
	Questions []*Question `json:"-"`
}

// FileSurvey says how one file was read.
type FileSurvey struct {
	Name    string   `json:"name"`
	Skipped string   `json:"skipped,omitempty" doc:"Why it was not read."`
	Rows    int      `json:"rows"`
	Columns []Column `json:"columns,omitempty"`
	Notes   []string `json:"notes,omitempty"`
	Samples []Sample `json:"samples,omitempty" doc:"The first rows as they were understood, in a dry run."`
}

// Column is a column and the meaning that it was given.
type Column struct {
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Given says that the role is the operator's.
	Given bool `json:"-"`
	// Samples are some of its cells, with no address in them.
	Samples []string `json:"-"`
}

// Sample is a row as it was understood.
type Sample struct {
	Line      int       `json:"line"`
	Email     string    `json:"email"`
	FirstName string    `json:"first_name,omitempty"`
	List      string    `json:"list,omitempty"`
	State     State     `json:"state"`
	Date      time.Time `json:"date,omitzero" doc:"When the file says that they agreed or left."`
}

// BadRow is a row that was left out. Its reason does not quote the address.
type BadRow struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Reason string `json:"reason"`
	Email  string `json:"email,omitempty" doc:"In a dry run, if the row has an address."`
}

// Batch is all that some files say, ready to be gone through any number of times. It must be closed.
type Batch struct {
	Survey Survey
	// Lists are those that the rows name.
	Lists []string
	// Active counts the rows that claim consent, and Withdrawals those that stop mail.
	Active, Withdrawals int

	*spool
}

// Read reads files to their end, and tells progress how many rows it has.
// An error that the operator can mend is a *QuestionsError, a *FileError or an *OptionError.
func Read(ctx context.Context, files []File, options Options, now time.Time, progress func(rows int)) (*Batch, error) {
	settings, err := options.check()
	if err != nil {
		return nil, err
	}
	batch := &Batch{Survey: Survey{States: map[State]int{}, BadRows: []BadRow{}}, spool: newSpool(runBytes)}
	r := &reading{
		ctx: ctx, settings: settings, now: now, batch: batch, progress: progress, questions: map[questionKey]*Question{},
	}
	if err := r.readAll(files); err != nil {
		return nil, errors.Join(err, batch.Close())
	}
	return batch, nil
}
