package transfer

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
)

var errLedger = errors.New("it is an export of the ledger, which cannot be imported; import the export of subscribers")

// ownRow is a row of Assent's export of subscribers, by the names of its fields.
type ownRow func(name string) string

func (t *table) readOwn() error {
	byName := map[string]*column{}
	for _, name := range namesOf(subscriberFields) {
		found := t.where(func(c *column) bool { return c.key == fold(name) })
		if len(found) > 0 {
			byName[name] = found[0]
		} else if name == "email" || name == "status" || name == "suppressed" {
			return fmt.Errorf("it is an export from Assent that has lost its column %q; export again", name)
		}
	}
	t.noteOwn()
	return t.eachRow(func(row record) error {
		var c consent.Claim
		err := t.checkFit(row)
		if err == nil && len(row.cells) <= max(byName["suppressed"].index, byName["unsubscribed_globally"].index) {
			err = badRow("it ends before the column that says who left")
		}
		if err == nil {
			err = t.fillOwn(&c, func(name string) string { return byName[name].in(row) })
		}
		return t.take(row.line, &c, err)
	})
}

func (r *reading) readOwnJSON(text *lines) error {
	r.noteOwn()
	for next, ok := text.next(); ok; next, ok = text.next() {
		var c consent.Claim
		var object map[string]any
		var err error
		switch {
		case strings.TrimSpace(next.text) == "":
			continue
		case next.text == cutShort:
			return errCutShort
		case json.Unmarshal([]byte(next.text), &object) != nil:
			err = badRow("it is not a JSON object")
		case object["position"] != nil:
			return errLedger
		case object["unsubscribed_globally"] == nil:
			return fmt.Errorf("line %d is not from Assent's export, and no other JSON can be read; use CSV", next.number)
		default:
			err = r.fillOwn(&c, func(name string) string {
				if object[name] == nil {
					return ""
				}
				return fmt.Sprint(object[name])
			})
		}
		if err := r.take(next.number, &c, err); err != nil {
			return err
		}
	}
	return nil
}

func (r *reading) noteOwn() {
	r.note("It is Assent's own export: each row goes to the list that it names.")
}

func (r *reading) fillOwn(c *consent.Claim, cell ownRow) (err error) {
	if c.Address, err = address.Parse(cell("email")); err != nil {
		return badRow("no valid address: " + err.Error())
	}
	c.List, c.Status = clip(oneLine(cell("list")), maxName), consent.Status(strings.ToLower(cell("status")))
	c.Suppressed, c.LeftAll = consent.Suppression(strings.ToLower(cell("suppressed"))), yesWords[fold(cell("unsubscribed_globally"))]
	for name, known := range map[string]bool{
		"status":                c.Status == consent.Confirmed || c.Status == consent.Pending || c.Status == consent.Unsubscribed || c.Status == "" && c.List == "",
		"suppressed":            c.Suppressed == "" || c.Suppressed == consent.Bounce || c.Suppressed == consent.Complaint,
		"unsubscribed_globally": c.LeftAll || noWords[fold(cell("unsubscribed_globally"))],
	} {
		if !known {
			return fmt.Errorf("it is an export from Assent, but no export has %q in %s", quotable(cell(name)), name)
		}
	}
	if c.Status != "" && c.List == "" {
		return errors.New("it is an export from Assent, but a row has a status and no list")
	}
	if r.Status == Unsubscribed && c.Status != "" || r.Status == Pending && c.Status == consent.Confirmed {
		c.Status = consent.Status(r.Status)
	}

	c.Evidence = clip(oneLine(cell("evidence")), maxEvidence)
	if cell("basis") == consent.DoubleOptIn {
		c.Evidence = "double opt-in at another Assent, as its subscriber " + quotable(cell("subscriber_id"))
	}
	var problem error
	if name := oneLine(cell("first_name")); strings.ContainsRune(name, utf8.RuneError) {
		problem = errNotUTF8
	} else {
		c.FirstName = clip(name, maxName)
	}
	for i, name := range [...]string{"created_at", "confirmed_at", "opted_out_at", "unsubscribed_globally_at"} {
		if text := cell(name); text != "" {
			problem = cmp.Or(problem, r.ownTime(timesOf(c)[i], name, text))
		}
	}
	if c.LeftAll {
		c.LeftBy = c.LeftAllAt
	}
	if c.Status == consent.Unsubscribed && c.OptedOutAt.After(c.LeftBy) {
		c.LeftBy = c.OptedOutAt
	}
	if c.Withdraws() {
		return nil
	}
	return problem
}

func (r *reading) ownTime(into *time.Time, name, text string) error {
	at, err := time.Parse(time.RFC3339Nano, text)
	if err != nil { // a spreadsheet has saved it again
		var m moment
		m, err = parseDate(text, r.DateOrder, r.zone)
		at = m.at
	}
	if err != nil || at.After(r.now.Add(maxZoneError)) {
		return badRow(fmt.Sprintf("%q in %s is not a date that can be read, or is in the future", quotable(text), name))
	}
	*into = at.UTC()
	return nil
}
