package transfer

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/consent"
)

// reading is one call of Read.
type reading struct {
	*settings
	ctx          context.Context
	now          time.Time
	batch        *Batch
	progress     func(rows int)
	columnsFound map[string]bool

	// file is the one being read.
	file *FileSurvey
}

func (r *reading) readFile(file File) error {
	parts, err := partsOf(file)
	if err != nil {
		return r.blame(file.Name, err)
	}
	lists := 0
	for _, p := range parts {
		r.file = &FileSurvey{Name: p.name, Skipped: p.skipped}
		r.batch.Survey.Files = append(r.batch.Survey.Files, r.file)
		if p.skipped != "" {
			continue
		}
		if err := r.readPart(&p); p.zipped && (errors.Is(err, errNoAddresses) || errors.Is(err, errEmpty)) {
			r.file.Skipped = err.Error()
		} else if err != nil {
			return r.blame(p.name, err)
		} else {
			lists++
		}
	}
	if lists == 0 {
		return r.blame(file.Name, errors.New("the zip has no CSV file with email addresses"))
	}
	return nil
}

// blame puts an error down to a file, unless the trouble is the machine's or the options'.
func (r *reading) blame(name string, err error) error {
	_, ofDisk := errors.AsType[*fs.PathError](err)
	if _, ofOption := errors.AsType[*OptionError](err); ofDisk || ofOption || r.ctx.Err() != nil {
		return err
	}
	return &FileError{name, err}
}

var errEmpty = errors.New("it is empty")

func (r *reading) readPart(p *part) error {
	var head []line
	if err := p.read(func(text *lines) error { head = text.peek(headLines); return nil }); err != nil {
		return err
	}
	first := slices.IndexFunc(head, func(l line) bool { return strings.TrimSpace(l.text) != "" })
	if first < 0 {
		return errEmpty
	}
	if strings.HasPrefix(strings.TrimSpace(head[first].text), `{"`) {
		return p.read(r.readOwnJSON)
	}
	shape, err := findShape(head)
	if err != nil {
		return err
	}
	t := newTable(r, p, shape)
	switch {
	case t.has("subscriberid", "position", "action"):
		return errLedger
	case t.has("list", "unsubscribedglobally"):
		return t.readOwn()
	case r.List == "":
		return &OptionError{"list", "is required: it names the list to import into"}
	}
	if err := t.eachRow(t.profile); err != nil {
		return err
	}
	if err := t.settle(); err != nil {
		return err
	}
	if err := t.eachRow(t.convert); err != nil {
		return err
	}
	return t.finish()
}

// count notes that a row was read.
func (r *reading) count() error {
	r.file.Rows++
	if r.batch.Survey.Rows++; r.batch.Survey.Rows%1000 != 0 {
		return nil
	}
	r.progress(r.batch.Survey.Rows)
	return r.ctx.Err()
}

func (r *reading) reject(line int, reason string) error {
	survey := &r.batch.Survey
	if survey.Bad++; len(survey.BadRows) < maxBadRows {
		survey.BadRows = append(survey.BadRows, BadRow{r.file.Name, line, reason})
	}
	return r.count()
}

func (r *reading) accept(line int, c *consent.Claim) error {
	if c.Address.TestRun() != "" {
		return r.reject(line, "the address belongs to a test run")
	}
	state := StateOf(c)
	if r.batch.Survey.States[state]++; c.Withdraws() {
		r.batch.Withdrawals++
	}
	if c.Status == consent.Confirmed {
		r.batch.Active++
	}
	if c.List != "" && !slices.Contains(r.batch.Lists, c.List) {
		if r.batch.Lists = append(r.batch.Lists, c.List); len(r.batch.Lists) > maxLists {
			return errors.New("it names too many lists")
		}
	}
	if len(r.file.Samples) < maxSamples {
		date := c.ConfirmedAt
		if state != Confirmed {
			date = c.OptedOutAt
		}
		r.file.Samples = append(r.file.Samples, Sample{line, c.Address.Typed, c.FirstName, c.List, state, date})
	}
	if err := r.batch.add(c); err != nil {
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
