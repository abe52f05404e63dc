package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/transfer/sheet"
)

// badRow is why a row is left out, while the rest goes in.
type badRow string

func (b badRow) Error() string { return string(b) }

// maxUnreadable bounds the mistyped addresses that are kept in memory.
const maxUnreadable = 100_000

// reject lists a row as bad. Since it may be an opt-out, no other row can then subscribe anybody whom text names.
func (r *reading) reject(line int, reason error, text ...string) error {
	bad := BadRow{File: r.file.Name, Line: line, Reason: reason.Error()}
	likely := likelyAddresses(text...)
	if len(likely) > 0 {
		bad.Email = likely[len(likely)-1].Typed
	}
	if err := r.keepOut(likely); err != nil {
		return err
	}
	survey := &r.batch.Survey
	survey.Bad++
	if len(survey.BadRows) < maxBadRows {
		survey.BadRows = append(survey.BadRows, bad)
	}
	return r.count()
}

// keepOut stops any row from subscribing these addresses, and stores nothing of them.
func (r *reading) keepOut(addresses []address.Address) error {
	for _, a := range addresses {
		if err := r.batch.add(&entry{consent.Claim{Address: a}, true}); err != nil {
			return err
		}
	}
	return nil
}

// keepOutMentioned is for a sheet that is no list, but may say "please take ben@example.org off".
func (r *reading) keepOutMentioned(s *sheet.Sheet) error {
	for row, err := range s.Rows(wholeLines, 0) {
		if err = cmp.Or(err, r.ctx.Err()); err != nil {
			return err
		}
		likely := likelyAddresses(row.Cells...)
		if len(likely) > 0 {
			r.file.Skipped = "it is no list; nobody whose address it mentions is subscribed"
		}
		if err := r.keepOut(likely); err != nil {
			return err
		}
	}
	return nil
}

// keepOutOtherAddresses is for somebody who left, and whom another row may have under their second address.
func (t *table) keepOutOtherAddresses(row sheet.Row) (err error) {
	for _, c := range t.others {
		if c.addresses > 0 && otherEmailName.MatchString(c.key) {
			err = errors.Join(err, t.keepOut(likelyAddresses(c.in(row))))
		}
	}
	return err
}

// suspect keeps out anybody whose address a mistyped one resembles.
func (r *reading) suspect(mistyped string) error {
	if !isBlank(mistyped) {
		r.batch.unreadable[strings.Clone(remnant(mistyped))] = true
	}
	if len(r.batch.unreadable) > maxUnreadable {
		return errors.New("too many of those who left have no valid address; check which column holds the addresses")
	}
	return nil
}

// takeMistyped still takes an opt-out if the address can be made out, and otherwise keeps out whomever it resembles.
func (t *table) takeMistyped(row sheet.Row, m mention, f finding) error {
	problem := badRow("no valid address: " + m.err.Error())
	if f.gravest() < pending {
		return t.reject(row.Line, problem)
	}
	cell := t.email.in(row)
	if strings.Count(cell, "@") > 1 { // the others in it are taken on their own
		cell = m.text
	}
	likely := likelyAddresses(cell)
	if !f.hasLeft() {
		return t.rejectDoubtful(row.Line, problem, cell)
	} else if len(likely) == 0 {
		t.note("Some who left have no valid address. Nobody whose address is like theirs is subscribed; mend those rows to record them.")
		return t.rejectDoubtful(row.Line, fmt.Errorf("it says that someone left, but has %w", problem), cell)
	}
	err := t.suspect(cell)
	for _, a := range likely {
		err = errors.Join(err, t.take(row, mention{address: a}, f))
	}
	return err
}

// rejectDoubtful lists a row that may be an opt-out of the address in a cell, however that is spelled.
func (t *table) rejectDoubtful(line int, reason error, cell string) error {
	if !isAddress(cell) {
		if err := t.suspect(cell); err != nil {
			return err
		}
	}
	return t.reject(line, reason, cell)
}

// salvage takes the opt-out from a row whose cells have slipped, if it has one address and plainly says that they left.
func (t *table) salvage(row sheet.Row, problem error) error {
	likely := likelyAddresses(row.Cells...)
	pieces := strings.FieldsFunc(strings.Join(row.Cells, ","), func(r rune) bool { return strings.ContainsRune(",;|\t()", r) })
	saysLeft := slices.ContainsFunc(pieces, func(piece string) bool {
		leaving, _ := leavingIn(fold(piece))
		return leaving != silent && stateWords[fold(piece)] != silent
	})
	var f finding
	f.add(max(t.floor, stateVerdicts[t.status]), "", "")
	if saysLeft && len(likely) == 1 {
		f.add(unsubscribed, "", "")
	}
	switch {
	case f.hasLeft() && (len(likely) == 1 || len(likely) > 1 && len(t.columns) == 1):
		var err error
		for _, a := range likely {
			err = errors.Join(err, t.take(row, mention{address: a}, f))
		}
		return err
	case len(likely) == 0:
		return t.rejectDoubtful(row.Line, problem, t.email.in(row))
	}
	return t.reject(row.Line, problem, row.Cells...)
}
