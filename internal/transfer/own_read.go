package transfer

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/field"
	"github.com/assent-mail/assent/internal/transfer/sheet"
)

var errLedger = errors.New("it is an export of the ledger, which cannot be imported; import the export of subscribers")

// ownExport is Assent's export of subscribers. Columns that were added to it are read as in any other file.
type ownExport struct {
	isJSON  bool
	columns map[string]*column
}

func (o *ownExport) has(c *column) bool { return o != nil && o.columns[c.key] == c }

// ownRow is a row of it, by the names of its fields.
type ownRow func(name string) string

func isJSONLines(s *sheet.Sheet) bool {
	for row, err := range s.Lines() {
		if err != nil || strings.TrimSpace(row.Cells[0]) != "" {
			return err == nil && strings.HasPrefix(strings.TrimSpace(row.Cells[0]), `{"`)
		}
	}
	return false
}

func (t *table) findOwnExport() error {
	if t.has("subscriberid", "position", "action") {
		return errLedger
	} else if !t.has("list", "unsubscribedglobally") {
		return nil
	}
	t.own = &ownExport{columns: map[string]*column{}}
	for _, name := range namesOf(subscriberFields) {
		i := slices.IndexFunc(t.columns, func(c *column) bool { return c.key == fold(name) })
		if i < 0 && (name == "email" || name == "status" || name == "suppressed") {
			return fmt.Errorf("it is an export from Assent that has lost its column %q; export again", name)
		} else if i >= 0 {
			c := t.columns[i]
			t.own.columns[name], t.own.columns[c.key] = c, c
			if name != "email" {
				c.role, c.mayShowOrder = RoleIgnore, name == "created_at"
			}
		}
	}
	return nil
}

func (t *table) readOwn() error {
	if t.List == "" {
		t.note("It is Assent's own export: each row goes to the list that it names.")
	}
	if t.own.isJSON {
		if role := t.roles["list"]; role != "" {
			t.file.Columns = []Column{{Name: "list", Role: role, Given: true}}
		}
		return t.readOwnJSON()
	}
	last := max(t.own.columns["suppressed"].index, t.own.columns["unsubscribed_globally"].index)
	return t.eachRow(func(row sheet.Row) error {
		if err := t.checkFit(row); err != nil {
			return t.reject(row.Line, err, row.Cells...)
		} else if len(row.Cells) <= last {
			return t.reject(row.Line, badRow("it ends before the column that says who left"), row.Cells...)
		}
		return t.takeOwn(row, t.fieldsIn(row), func(name string) string { return t.own.columns[name].in(row) })
	})
}

func (t *table) readOwnJSON() error {
	for row, err := range t.sheet.Lines() {
		if err != nil {
			return err
		}
		var object map[string]any
		switch line := row.Cells[0]; {
		case strings.TrimSpace(line) == "":
		case line == cutShort:
			err = errCutShort
		case json.Unmarshal([]byte(line), &object) != nil:
			err = t.reject(row.Line, badRow("it is not a JSON object"), line)
		case object["position"] != nil:
			err = errLedger
		case object["unsubscribed_globally"] == nil:
			err = fmt.Errorf("line %d is not from Assent's export, and no other JSON can be read; use CSV", row.Line)
		default:
			err = t.takeOwn(row, t.fieldsOfObject(object), func(name string) string {
				if object[name] == nil {
					return ""
				}
				return fmt.Sprint(object[name])
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *table) takeOwn(row sheet.Row, fields field.Values, cell ownRow) error {
	e, err := ownEntry(cell)
	if err != nil {
		return err
	}
	if e.Address, err = address.Parse(cell("email")); err != nil {
		return t.rejectDoubtful(row.Line, badRow("no valid address: "+err.Error()), cell("email"))
	}
	e.Fields = fields
	t.chooseList(&e.Claim)
	t.fillOwnDates(&e.Claim, cell)
	if e.Status != "" && e.Status != consent.Unsubscribed {
		// The operator's --status, and the columns that were added, can only lower the row.
		f, err := t.judgeRow(row)
		if err != nil && !e.Withdraws() {
			return t.reject(row.Line, err, cell("email"))
		} else if !f.isActive() {
			f.applyTo(&e, t.file.Name)
		}
	}
	return t.accept(row.Line, &e)
}

// chooseList asks before it moves a row to another list than the one that it names, since consent is to one list.
func (t *table) chooseList(c *consent.Claim) {
	if t.List == "" || c.List == "" || c.List == t.List {
		return
	}
	t.ask(OptionColumn, "list", c.List, func() Question {
		meanings := map[Role]string{RoleIgnore: fmt.Sprintf("They all agreed to “%s”: import them into it", t.List)}
		q := questionOn("list", t.roles["list"], meanings, []Role{RoleIgnore},
			fmt.Sprintf("Did all these readers agree to “%s”?", t.List))
		q.Why = fmt.Sprintf("It is Assent's own export, and has readers of other lists than “%s”. "+
			"To put each into the list that the file names, do not choose one with --list.", t.List)
		return q
	})
	c.List = t.List
}

func ownEntry(cell ownRow) (e entry, err error) {
	e.List, e.Status = clip(oneLine(cell("list")), maxName), consent.Status(strings.ToLower(cell("status")))
	e.Suppressed, e.LeftAll = consent.Suppression(strings.ToLower(cell("suppressed"))),
		yesWords[fold(cell("unsubscribed_globally"))]
	unknown := ""
	switch {
	case !slices.Contains([]consent.Status{"", consent.Confirmed, consent.Pending, consent.Unsubscribed}, e.Status),
		e.Status == "" && e.List != "":
		unknown = "status"
	case e.Status != "" && e.List == "":
		unknown = "list"
	case !slices.Contains([]consent.Suppression{"", consent.Bounce, consent.Complaint}, e.Suppressed):
		unknown = "suppressed"
	case !e.LeftAll && !noWords[fold(cell("unsubscribed_globally"))]:
		unknown = "unsubscribed_globally"
	}
	if unknown != "" {
		return e, fmt.Errorf("it is an export from Assent, but no export has %q in %s", quotable(cell(unknown)), unknown)
	}
	// Only an edit by hand makes a confirmed reader unmailable for no reason.
	if e.Status == consent.Confirmed && !e.Withdraws() && noWords[fold(cell("mailable"))] {
		e.Status = consent.Pending
	}
	e.objects = e.Status == consent.Pending
	e.Evidence = clip(oneLine(cell("evidence")), maxEvidence)
	if cell("basis") == consent.DoubleOptIn {
		e.Evidence = "double opt-in at another Assent, as its subscriber " + quotable(cell("subscriber_id"))
	}
	if name := oneLine(cell("first_name")); !strings.ContainsRune(name, utf8.RuneError) {
		e.FirstName = clip(name, maxName)
	}
	return e, nil
}

func (t *table) fillOwnDates(c *consent.Claim, cell ownRow) {
	isDated := true
	for i, name := range [...]string{"created_at", "confirmed_at", "opted_out_at", "unsubscribed_globally_at"} {
		text := cell(name)
		if at, err := time.Parse(time.RFC3339Nano, text); err == nil && !at.After(t.now.Add(maxZoneError)) {
			*timesOf(c)[i] = at.UTC()
		} else if text != "" { // a spreadsheet has saved it again
			date, ok := t.date(name, text)
			*timesOf(c)[i], isDated = date.At, isDated && (ok || i < 2)
			if !ok && name == "confirmed_at" {
				c.Evidence = clip(strings.TrimPrefix(c.Evidence+"; confirmed_at: "+oneLine(text), "; "), maxEvidence)
			}
		}
	}
	if c.LeftAll && isDated {
		c.LeftBy = c.LeftAllAt
	}
	if c.Status == consent.Unsubscribed && isDated && c.OptedOutAt.After(c.LeftBy) {
		c.LeftBy = c.OptedOutAt
	}
}
