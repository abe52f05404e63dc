package transfer

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/transfer/dates"
	"github.com/assent-mail/assent/internal/transfer/sheet"
)

// finding is all that a row says of its person. A suppression is kept apart, as it says nothing of the subscription.
type finding struct {
	standing, suppression verdict
	// where and cell are what decided it. Where is empty if that was the file as a whole.
	where, cell string
	// left are the columns that say that the person left.
	left []*column
}

func (f *finding) add(v verdict, where, cell string) {
	if v > f.gravest() {
		f.where, f.cell = where, cell
	}
	if v > unsubscribed {
		f.suppression = max(f.suppression, v)
	} else {
		f.standing = max(f.standing, v)
	}
}

func (f *finding) gravest() verdict { return max(f.standing, f.suppression) }
func (f *finding) hasLeft() bool    { return f.gravest() >= unsubscribed }
func (f *finding) isActive() bool   { return f.gravest() == active || f.gravest() == joined }

// reason says in a few words why the row makes nobody mailable.
func (f *finding) reason(file string) string {
	switch {
	case f.gravest() <= undecided:
		return "the row shows no state"
	case f.where == "":
		return "they are in " + file
	case f.cell == "":
		return f.where + " is empty"
	}
	return f.where + ": " + quotable(f.cell)
}

// judgeRow reads the columns that decide, and then looks for anything else in the row that could speak against it.
func (t *table) judgeRow(row sheet.Row) (f finding, err error) {
	f.add(t.floor, "", "")
	if t.status != Confirmed {
		f.add(stateVerdicts[t.status], "", "")
	}
	for _, c := range t.deciding {
		v := t.judge(c, c.in(row))
		f.add(v, c.name, c.in(row))
		if v >= unsubscribed {
			f.left = append(f.left, c)
		}
		if c.index >= len(row.Cells) && c.showsWhoLeft() && t.wholeRows*2 > t.rows {
			err = badRow("it ends before the column that says who left")
		}
	}
	// In a file whose name speaks of leaving, a row that is not marked may only lack its date.
	unmarked := f.standing == notLeft && !t.saysNo
	if f.standing == notLeft && (!t.warned || t.saysNo) {
		f.standing = active
	}
	if !f.hasLeft() {
		t.doubtRow(row, &f, unmarked)
	}
	switch {
	case f.hasLeft():
		return f, nil
	case f.standing == unclear:
		return f, badRow(fmt.Sprintf("its note “%s” in “%s” is not understood, and may say that they left",
			quotable(f.cell), f.where))
	case f.standing <= undecided && t.status == Confirmed:
		f.standing = active
	}
	return f, err
}

// judge says what a cell means in its column.
func (t *table) judge(c *column, cell string) verdict {
	cell = c.unwrap(cell)
	switch {
	case c.role == RoleUnsure:
		return pending
	case isBlank(cell):
		return t.whenBlank(c)
	case c.role == RoleRemarks:
		return t.judgeRemark(c, cell)
	case c.role == RoleStatus:
		return t.judgeWord(c, cell)
	case c.dates > 0 && dates.Is(cell):
		return c.whenYes()
	}
	switch word := fold(cell); {
	case yesWords[word]:
		return c.whenYes()
	case noWords[word]:
		return c.whenNo()
	case t.meaningOf(word) == silent && t.countsAsMark(c, cell):
		return c.whenYes()
	case c.role == RoleSubscribed:
		return t.judgeWord(c, cell)
	case c.role == RoleConfirmed:
		return unlessActive(t.judgeWord(c, cell))
	}
	return t.judgeLeaving(c, cell)
}

// countsAsMark says whether an unknown cell stands for yes: a date that cannot be read does, and so does
// the only mark in a column that the operator has explained.
func (t *table) countsAsMark(c *column, cell string) bool {
	switch {
	case c.given && (!c.varies && c.filled < t.rows || hasDigit(cell) && leavingRoles[c.role] != silent):
		return true
	case c.role == RoleConfirmed:
		return c.isDated && (t.hasState || hasDigit(cell)) && !warnsOfLeaving(cell, false)
	}
	return c.isDated && leavingRoles[c.role] != silent
}

// judgeLeaving reads a word in a column that marks who left, where it is often the reason.
func (t *table) judgeLeaving(c *column, cell string) verdict {
	word, leaving := fold(cell), leavingRoles[c.role]
	switch meaning := t.meaningOf(word); {
	case meaning == undecided: // a soft bounce
		return silent
	case c.isReason && (meaning == complained || meaning == bounced && c.isRemoval):
		return meaning
	case c.isReason && t.words[word] == "":
		return leaving
	case leaving > unsubscribed: // a count that --map calls harmless
		return unlessActive(t.judgeWord(c, cell))
	}
	return t.judgeWord(c, cell)
}

// judgeWord asks about a word that is not known.
func (t *table) judgeWord(c *column, cell string) verdict {
	word := fold(cell)
	if meaning := t.meaningOf(word); meaning != silent && t.words[word] == "" {
		return meaning
	}
	return t.askWord(c.name, cell, false)
}

// judgeRemark never makes a row active: a note that the operator calls harmless leaves it to the other columns.
func (t *table) judgeRemark(c *column, cell string) verdict {
	word := fold(cell)
	if t.words[word] == "" {
		if meaning := t.meaningOf(word); meaning >= active {
			return unlessActive(meaning)
		} else if leaving, _ := leavingIn(word); leaving != silent && !strings.Contains(cell, "://") {
			return leaving
		}
	}
	return unlessActive(t.askWord(c.name, cell, true))
}

func unlessActive(v verdict) verdict {
	if v == active {
		return silent
	}
	return v
}

// askWord returns the operator's answer. Until there is one, the row is not subscribed.
func (t *table) askWord(where, cell string, optional bool) verdict {
	word := fold(cell)
	if t.words[word] == "" {
		word = fold(quotable(cell)) // the operator is shown this, and answers to it
	}
	given := t.words[word]
	t.ask(OptionMap, word, "", func() Question {
		states := slices.DeleteFunc([]State{Pending, Unsubscribed, Bounced, Complained, Confirmed}, func(s State) bool {
			return !canMean(word, s)
		})
		q := questionOn(quotable(cell), given, StateMeanings, states,
			fmt.Sprintf("What does “%s” mean in “%s”?", quotable(cell), where))
		q.Optional = optional
		named := t.where(func(c *column) bool { return c.name == where })
		if len(named) > 0 && named[0] != t.email {
			q.Column = where
		}
		if harmless := &q.Answers[len(q.Answers)-1]; canMean(word, Confirmed) &&
			(len(named) == 0 || named[0].role == RoleRemarks || !named[0].role.givesVerdict()) {
			harmless.Meaning = "Nothing against mailing them"
		}
		return q
	})
	switch {
	case given != "":
		return stateVerdicts[given]
	case optional:
		return unclear
	}
	// The same word may have been asked about as a note first.
	if q := t.questions[questionKey{OptionMap, word}]; q != nil {
		q.Optional = false
	}
	return pending
}

func (t *table) meaningOf(word string) verdict {
	if state := t.words[word]; state != "" {
		return stateVerdicts[state]
	} else if meaning := t.toolWords[word]; meaning != silent {
		return meaning
	}
	return stateWords[word]
}

// Klaviyo writes each suppression as a JSON object.
var reasonInJSON = regexp.MustCompile(`^\[\{.*?["']reason["']: *["']([^"']+)`)

// unwrap takes what matters out of the cells that some tools fill with lists.
func (c *column) unwrap(cell string) string {
	if !strings.HasPrefix(cell, "[") || c.role == RoleRemarks {
		return cell
	}
	// Brevo lists channels, as in ['email_marketing'|'sms_marketing'], and Klaviyo as in ["email","sms"].
	switch reason := reasonInJSON.FindStringSubmatch(cell); {
	case reason != nil:
		return reason[1]
	case strings.Contains(cell, "'email_marketing'") || strings.Contains(cell, `"email"`):
		return "yes"
	case strings.Contains(cell, "_marketing'") || strings.Contains(cell, "transactional") || strings.Contains(cell, `"sms"`):
		return ""
	}
	return cell
}

func (c *column) whenYes() verdict {
	if c.role == RoleSubscribed {
		return joined
	}
	return leavingRoles[c.role]
}

func (c *column) whenNo() verdict {
	switch {
	case c.role == RoleSubscribed:
		return unsubscribed
	case c.role == RoleConfirmed:
		return pending
	case c.showsWhoLeft():
		return notLeft
	}
	return silent
}

func (t *table) whenBlank(c *column) verdict {
	asksToJoin := c.role == RoleSubscribed || c.role == RoleConfirmed && !t.knownTool
	switch {
	case asksToJoin && c.given, (asksToJoin || c.role == RoleStatus) && c.yeses == c.filled:
		return unticked
	case asksToJoin:
		return notJoined
	case c.role == RoleStatus, c.role == RoleConfirmed:
		return undecided
	case c.showsWhoLeft() && (c.noes > 0 || c.words > 0): // the others were given an answer, and this one was not
		return undecided
	case c.showsWhoLeft():
		return notLeft
	}
	return silent
}

func (c *column) showsReaders() bool { return c.role == RoleStatus || c.role == RoleSubscribed }

func (c *column) showsWhoLeft() bool {
	return c.role == RoleUnsubscribed && (c.given || !c.isReason && !c.isRemoval)
}
