package transfer

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/transfer/sheet"
)

var companyAside = lazily(`^[^(]*\(\p{Lu}[^ ]*(?: \p{Lu}[^ ]*)*\)$`)

// read takes the table's rows into the batch.
func (t *table) read() error {
	t.unreadDates = map[string]bool{}
	defer t.askStatus()
	if t.own != nil {
		return t.readOwn()
	}
	t.noteFloor()
	t.lastLine = t.headerLine
	return t.eachRow(func(row sheet.Row) error {
		err := t.convert(row)
		t.noteHeading(row)
		t.lastLine = row.Line
		return err
	})
}

// convert sets aside the rows that cannot be judged by their columns.
func (t *table) convert(row sheet.Row) error {
	if err := t.checkFit(row); err != nil {
		return t.salvage(row, err)
	}
	cell := t.email.in(row)
	mentions, stray := mentionsIn(cell)
	isCommentedOut := strings.IndexAny(cell, "#*~-/!") == 0 && strings.Contains(cell, "@")
	if len(t.columns) == 1 && (stray || isCommentedOut) {
		return t.salvage(row, badRow("it has words or marks that belong to no address, and may say that someone left"))
	}
	// A heading, a total or a contact with only a phone number is about nobody who could be mailed.
	if !strings.ContainsAny(cell, "@.") && !hasAddress(row) {
		return t.reject(row.Line, badRow("no valid address: "+mentions[0].err.Error()))
	}
	return t.takeRow(row, mentions, stray)
}

// takeRow judges a row, and gives that state to the addresses in its cell.
func (t *table) takeRow(row sheet.Row, mentions []mention, stray bool) error {
	cell := t.email.in(row)
	f, err := t.judgeRow(row)
	switch {
	case err != nil:
		return t.rejectDoubtful(row.Line, err, cell)
	case !f.isActive() && !strings.Contains(cell, "@") && hasAddress(row):
		return t.reject(row.Line, badRow("its address is in another column"), row.Cells...)
	case f.hasLeft() && stray:
		return t.takeMistyped(row, mention{text: cell, err: address.ErrShape}, f)
	case f.hasLeft():
		if err := t.keepOutOtherAddresses(row); err != nil {
			return err
		}
	case row.InCell:
		return t.reject(row.Line, badRow("it stands between two quotation marks, and may be only text in a cell"), cell)
	case stray:
		return t.rejectDoubtful(row.Line, badRow("no valid address: its cell holds other words too"), cell)
	case f.isActive() && len(mentions) > 1 && len(t.columns) > 1:
		t.note("Where a cell has several addresses, only the first is subscribed.")
		mentions = mentions[:1]
	}
	for _, m := range mentions {
		if err := t.take(row, m, f); err != nil {
			return err
		}
	}
	return nil
}

// take adds what a row says of one address.
func (t *table) take(row sheet.Row, m mention, f finding) error {
	if m.err != nil {
		return t.takeMistyped(row, m, f)
	}
	if !f.hasLeft() {
		// A mail program's names have asides such as "(Acme)", so only one in small letters is always asked about.
		t.doubtText(&f, "a name", m.name, !hasAside(m.name),
			!t.hasState && hasAside(m.name) && !companyAside.MatchString(m.name))
	}
	e := entry{Claim: consent.Claim{Address: m.address, List: t.list(), FirstName: t.firstName(row, m)}}
	e.Fields = t.fieldsIn(row)
	f.applyTo(&e, t.file.Name)
	switch {
	case e.Withdraws():
		t.leftRows++
		// An address that starts oddly, as with a spreadsheet's apostrophe, can be valid and still not be the one meant.
		if first, _ := utf8.DecodeRuneInString(m.text); first == '\'' || norm.NFKC.String(m.text) != norm.NFC.String(m.text) {
			if err := t.suspect(m.text); err != nil {
				return err
			}
		}
		t.fillLeaving(&e.Claim, row, f.left)
	case e.Status == consent.Confirmed:
		t.activeRows++
		t.fillConsent(&e.Claim, row)
	case f.standing <= undecided:
		t.undecidedRows++
		if !t.hasState { // so that a question about its dates comes with the one about its state
			t.fillConsent(new(consent.Claim), row)
		}
	}
	return t.accept(row.Line, &e)
}

// applyTo sets a claim's state.
func (f *finding) applyTo(e *entry, file string) {
	switch {
	case f.isActive():
		e.Status = consent.Confirmed
		return
	case f.suppression == complained:
		e.Status, e.Suppressed, e.LeftAll = consent.Unsubscribed, consent.Complaint, true
	case f.standing == unsubscribed:
		e.Status = consent.Unsubscribed
	case f.suppression == silent:
		e.Status, e.objects = consent.Pending, f.standing == pending
	}
	if f.suppression == bounced {
		e.Suppressed = consent.Bounce
	}
	e.Reason = f.reason(file)
}

// firstName is empty where the name is damaged or too long, which is no reason to lose a reader.
func (t *table) firstName(row sheet.Row, m mention) string {
	name, isFull := t.name.in(row), t.name != nil && t.name.role == RoleFullName
	if isBlank(name) {
		name, isFull = m.name, true
	}
	name = norm.NFC.String(oneLine(name))
	if isFull && name != "" {
		name = firstNameIn(name, m.address)
	}
	if strings.ContainsRune(name, utf8.RuneError) || utf8.RuneCountInString(name) > maxName {
		t.note("Some first names are garbled or too long. Those readers are taken without one.")
		return ""
	}
	return name
}
