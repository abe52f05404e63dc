package transfer

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/transfer/sheet"
)

// reading is one call of Read.
type reading struct {
	*settings
	ctx      context.Context
	now      time.Time
	batch    *Batch
	progress func(rows int)

	questions                map[questionKey]*Question
	openWords, optionalWords int

	// file is the one being read.
	file *FileSurvey
}

// readAll looks at all the files before it takes a row from any, since what --status means depends on the others.
func (r *reading) readAll(files []File) error {
	var tables []*table
	for _, file := range files {
		sheets, err := sheet.Open(r.ctx, file, r.progress)
		for _, s := range sheets {
			defer s.Close()
		}
		if err != nil {
			return r.blame(file.Name, err)
		}
		found, err := r.survey(file, sheets)
		if err != nil {
			return err
		}
		tables = append(tables, found...)
	}
	r.shareStatus(tables)
	for _, t := range tables {
		r.file = t.survey
		if err := t.read(); err != nil {
			return r.blame(r.file.Name, err)
		}
	}
	if err := r.checkNames(r.batch.Survey.Files); err != nil && !r.lacksEncoding() {
		return err
	}
	return r.openQuestions()
}

// survey learns what the columns of a file's sheets mean.
func (r *reading) survey(file File, sheets []*sheet.Sheet) (tables []*table, err error) {
	lists := 0
	for _, s := range sheets {
		r.file = &FileSurvey{Name: r.unusedName(oneLine(s.Name)), Skipped: s.Skipped}
		r.batch.Survey.Files = append(r.batch.Survey.Files, r.file)
		t, err := r.open(s)
		isPart := s.Name != file.Name
		switch {
		case err == nil && t != nil:
			tables, lists = append(tables, t), lists+1
		case errors.Is(err, errNoRows) && (isPart || len(r.file.Columns) > 0):
			r.file.Skipped, lists = err.Error(), lists+1
		case isPart && errors.Is(err, errEmpty):
			r.file.Skipped = err.Error()
		case isPart && (err == nil || errors.Is(err, errNoAddresses)) && warnsOfLeaving(s.Name, false) &&
			!strings.HasPrefix(s.Name, "sms_only"):
			return nil, &FileError{
				r.file.Name, errors.New("its name may say who left, but no addresses can be read in it; import the lists without it, or save it as CSV"),
			}
		case isPart && errors.Is(err, errNoAddresses):
			r.file.Skipped = err.Error()
			if err := r.keepOutMentioned(s); err != nil {
				return nil, r.blame(r.file.Name, err)
			}
		case err != nil:
			return nil, r.blame(r.file.Name, err)
		}
	}
	if lists == 0 {
		return nil, r.blame(file.Name, errors.New("it has no CSV file or sheet with email addresses"))
	}
	return tables, nil
}

// unusedName numbers files of the same name, so that each can be given its own state.
func (r *reading) unusedName(name string) string {
	unused := name
	for n := 2; slices.ContainsFunc(r.batch.Survey.Files, func(f *FileSurvey) bool { return f.Name == unused }); n++ {
		unused = fmt.Sprintf("%s (%d)", name, n)
	}
	return unused
}

// open returns nil for a sheet that is skipped.
func (r *reading) open(s *sheet.Sheet) (*table, error) {
	if s.Skipped != "" {
		return nil, nil
	}
	if s.Note != "" {
		r.note(s.Note)
	}
	if err := r.chooseEncoding(s); err != nil {
		return nil, err
	}
	t := &table{reading: r, sheet: s, survey: r.file}
	if isJSONLines(s) {
		t.own, t.floor = &ownExport{isJSON: true}, joined
		return t, nil
	}
	var err error
	if t.shape, err = findShape(s); err != nil {
		return nil, err
	}
	return t, t.settle()
}

// blame puts an error down to a file, unless the trouble is the machine's or the options'.
func (r *reading) blame(name string, err error) error {
	_, ofDisk := errors.AsType[*fs.PathError](err)
	if _, ofOption := errors.AsType[*OptionError](err); ofDisk || ofOption || r.ctx.Err() != nil {
		return err
	}
	return &FileError{name, err}
}

// lacksEncoding reports whether names may have been misread so far.
func (r *reading) lacksEncoding() bool {
	q := r.questions[questionKey{option: OptionEncoding}]
	return q != nil && q.IsOpen()
}

// count notes that a row was read.
func (r *reading) count() error {
	r.file.Rows++
	r.batch.Survey.Rows++
	if r.batch.Survey.Rows%1000 != 0 {
		return nil
	}
	r.progress(r.batch.Survey.Rows)
	return r.ctx.Err()
}

func (r *reading) accept(line int, e *entry) error {
	if e.Address.TestRun() != "" {
		return r.reject(line, badRow("the address belongs to a test run"))
	}
	state := StateOf(&e.Claim)
	r.batch.Survey.States[state]++
	if e.Withdraws() {
		r.batch.Withdrawals++
	}
	if e.Status == consent.Confirmed {
		r.batch.Active++
	}
	if e.List != "" && !slices.Contains(r.batch.Lists, e.List) {
		r.batch.Lists = append(r.batch.Lists, e.List)
	}
	if len(r.batch.Lists) > maxLists {
		return errors.New("it names too many lists")
	}
	if len(r.file.Samples) < maxSamples {
		date := e.ConfirmedAt
		if state != Confirmed {
			date = e.OptedOutAt
		}
		r.file.Samples = append(r.file.Samples, Sample{line, e.Address.Typed, e.FirstName, e.List, state, date})
	}
	if err := r.batch.add(e); err != nil {
		return err
	}
	return r.count()
}

func (r *reading) note(text string) {
	if !slices.Contains(r.file.Notes, text) {
		r.file.Notes = append(r.file.Notes, text)
	}
}

// StateOf is the gravest thing that a claim says.
func StateOf(c *consent.Claim) State {
	switch {
	case c.Suppressed == consent.Complaint:
		return Complained
	case c.Suppressed != "":
		return Bounced
	case c.Withdraws():
		return Unsubscribed
	case c.Status == consent.Confirmed:
		return Confirmed
	}
	return Pending
}
