package transfer

import (
	"errors"
	"slices"
	"strings"
	"time"
)

// judge says what a cell means in its column.
func (t *table) judge(c *column, cell string, line int) verdict {
	// Brevo lists channels, as in ['email_marketing'|'sms_marketing'].
	if strings.HasPrefix(cell, "['") && c.role != RoleRemarks && (strings.Contains(cell, "_marketing'") || strings.Contains(cell, "transactional")) {
		if strings.Contains(cell, "'email_marketing'") {
			cell = "yes"
		} else {
			cell = ""
		}
	}
	if isBlank(cell) {
		return c.whenBlank()
	}
	if c.role == RoleRemarks {
		return remarkIn(cell)
	}
	leaving := leavingRoles[c.role]
	if c.dates > 0 && c.role != RoleStatus {
		if _, err := parseDate(cell, "", time.UTC); !errors.Is(err, errNotADate) {
			return c.whenYes()
		}
	}
	if leaving != silent && strings.HasPrefix(cell, "[{") {
		if reason := reasonInJSON.FindStringSubmatch(cell); reason != nil {
			cell = reason[1]
		}
	}
	word := fold(cell)
	switch meaning := t.meaningOf(word); {
	case c.role != RoleStatus && yesWords[word]:
		return c.whenYes()
	case c.role != RoleStatus && noWords[word]:
		return c.whenNo()
	case c.role == RoleConfirmed && meaning == active:
		return silent
	case leaving != silent && meaning == undecided: // a soft bounce
		return silent
	case leaving != silent && meaning > unsubscribed && c.isReason && (meaning == complained || c.isRemoval):
		return meaning
	case leaving != silent && c.isReason && t.words[word] == silent:
		return leaving
	case leaving > unsubscribed && meaning == active: // a count that --map calls harmless
		return silent
	case meaning != silent:
		return meaning
	case c.role == RoleConfirmed && slices.Contains(t.dates, c): // a bad date, which is reported as that
		return silent
	}
	t.noteUnknown(c, cell, word, line)
	return pending
}

func (t *table) meaningOf(word string) verdict {
	for _, words := range []map[string]verdict{t.words, t.toolWords, stateWords} {
		if meaning := words[word]; meaning != silent {
			return meaning
		}
	}
	return silent
}

func (c *column) whenYes() verdict {
	if c.role == RoleSubscribed {
		return active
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

func (c *column) whenBlank() verdict {
	switch {
	case c.role == RoleSubscribed:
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

func (c *column) showsWhoLeft() bool {
	return c.role == RoleUnsubscribed && (c.givenByOperator || !c.isReason && !c.isRemoval)
}

func (t *table) noteUnknown(c *column, cell, word string, line int) {
	for i := range t.unknown {
		if known := &t.unknown[i]; known.Column == c.name && (fold(known.Word) == word || known.Word == quotable(cell)) {
			known.Rows++
			return
		}
	}
	if len(t.unknown) < maxWords {
		t.unknown = append(t.unknown, UnknownWord{quotable(cell), c.name, line, 1})
	}
}
