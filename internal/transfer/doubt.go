package transfer

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/assent-mail/assent/internal/transfer/dates"
	"github.com/assent-mail/assent/internal/transfer/sheet"
)

// doubtRow asks about whatever else could say that a row's person left or never confirmed.
//
// A row that the file itself shows as active is doubted where a name or a word gives cause, since an ordinary
// export has many columns about other things. A row that would be subscribed only on the operator's word is
// doubted wherever anything is not understood. One that is active only for being unmarked has its notes doubted so too,
// and in a list that is kept by hand its unknown columns.
func (t *table) doubtRow(row sheet.Row, f *finding, unmarked bool) {
	onTheirWord := f.standing <= undecided && (t.status == Confirmed || t.withheld || !t.hasState)
	unproven := (onTheirWord || t.stateIsGiven) && !t.knownTool
	for _, c := range t.others {
		cell := c.in(row)
		if cell == "" || c.isStreet && !unproven {
			continue
		}
		why := c.doubtByName(cell)
		if why == "" && (unproven || unmarked && (c.topic == notes || c.topic == unknown && t.markedByHand)) {
			why = t.doubtByContent(c, cell)
		}
		if why != "" {
			t.askColumn(c, cell, why)
			continue
		}
		aside := c.holdsNames && hasAside(cell)
		t.doubtText(f, c.name, cell, c.topic == particulars && !aside, unproven && aside)
	}
	t.doubtText(f, "a heading", t.heading, false, unproven || t.pastHeader)
	t.doubtText(f, "the row's formatting or comment", row.Mark, false, unproven && t.marksVary)
}

// doubtText asks what some words say of their row, if they warn of leaving or if every text is in doubt.
func (t *table) doubtText(f *finding, where, text string, amidNames, always bool) {
	if text != "" && (always || warnsOfLeaving(text, amidNames)) {
		f.add(unlessActive(t.askWord(where, text, false)), where, text)
	}
}

// hasAside finds a note that is written after a name.
func hasAside(name string) bool {
	return strings.ContainsAny(name, "([*†–—") || strings.Contains(name, " - ") || strings.Contains(name, " / ")
}

// doubtByName completes a sentence about the column, or is empty if its name and this cell give no cause.
func (c *column) doubtByName(cell string) string {
	// Most cells are of these kinds, and passing them over early keeps a large import fast.
	if c.topic == particulars || c.topic == labels && len(cell) > 1 && hasDigit(cell[:1]) {
		return ""
	}
	word := fold(cell)
	if isBlank(cell) && (c.topic != ofMail || word != "none") {
		return ""
	}
	if c.speaksAgainst(word) {
		return doubts[c.topic]
	}
	// A word that is not known is doubted too if it stands among status words.
	if stateWords[word] >= pending || c.topic == unknown && c.words*2 > c.filled && stateWords[word] == silent {
		return "holds status words"
	}
	return ""
}

var doubts = map[topic]string{
	unknown:   "holds yes and no, or marks",
	labels:    "may say who never confirmed",
	ofMail:    "may say who wants mail",
	ofStatus:  "may be another status",
	ofLeaving: "looks as if it says who left",
	ofLists:   "names several lists, and a reader of one has not agreed to another",
	garbled:   "has a garbled name, so the file may be in another encoding",
}

// speaksAgainst reports whether a folded cell could keep its row from mail, given the column's topic.
func (c *column) speaksAgainst(word string) bool {
	switch c.topic {
	case unknown:
		return handWritten[word] && (c.holdsFlags() || !c.varies)
	case labels:
		return noWords[word] &&
			(c.role == RoleConsentDate && word != "0" || c.role == RoleEvidence && consentDates[0].MatchString(c.key))
	case ofMail:
		isPlainYes := yesWords[word] || hasDigit(word) || stateWords[word] == active || stateWords[word] == undecided
		if c.varies && !isPlainYes && permissionName.MatchString(c.key) {
			return true
		}
		return word == "none" || word == "never" || c.holdsFlags() && (noWords[word] || !verifiedName.MatchString(c.key))
	case ofStatus:
		return stateWords[word] != active && stateWords[word] != undecided
	case ofLeaving:
		return !noWords[word] || negatedName.MatchString(c.key)
	}
	return c.topic == garbled || c.topic == ofLists
}

func (c *column) holdsFlags() bool { return (c.yeses+c.noes)*2 > c.filled }

// doubtByContent passes only what cannot be a mark or a note, in whatever language.
func (t *table) doubtByContent(c *column, cell string) string {
	switch {
	case isBlank(cell):
		if cell == "-" && c.filled == 0 && c.empty > 0 {
			return "marks some rows"
		}
	case c.holdsFlags() && c.codes == 0 && (c.topic != particulars || c.varies || c.yeses > 0):
		return "holds yes and no, or marks"
	case (c.topic == unknown || c.topic == notes) && countAddresses(cell) > 0:
		return "holds other addresses"
	case c.topic == particulars || c.topic == labels || c.topic == ofLists || isIdentifier(cell):
	case !isNumberOrDate(cell):
		return "is not understood, and may say who left"
	case c.filled < t.rows || c.codes == c.filled:
		return "marks some rows"
	}
	return ""
}

// isIdentifier finds links, addresses and long codes.
func isIdentifier(cell string) bool {
	if strings.Contains(cell, " ") {
		return countAddresses(cell) > 0
	}
	digits := len(cell) - len(strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}, cell))
	return strings.Contains(cell, "://") || isAddress(cell) || digits > 6 && !strings.ContainsAny(cell, "/_") && !dates.Is(cell)
}

func isNumberOrDate(cell string) bool {
	return hasDigit(cell) && (!strings.ContainsFunc(cell, unicode.IsLetter) || dates.Is(cell))
}

func (t *table) askColumn(c *column, cell, why string) {
	t.ask(OptionColumn, c.key, cell, func() Question {
		roles := []Role{RoleRemarks, RoleStatus, RoleUnsubscribed, RoleIgnore}
		isMark := isNumberOrDate(cell) || utf8.RuneCountInString(cell) == 1
		switch {
		case c.topic == ofLists:
			roles = []Role{RoleUnsure, RoleIgnore}
			why += ". Import each list's rows on their own, or ignore it if all agreed to this list"
		case c.addresses > 0:
			roles = []Role{RoleUnsure, RoleIgnore}
			why += ". If its addresses are of people who left, put them in a file of their own"
		case c.holdsFlags() || isMark || c.topic == ofMail || c.topic == garbled ||
			!c.varies && c.topic != notes && c.words == 0:
			// Which way round such a column is meant cannot be seen, so no other answer is safe.
			roles = []Role{
				RoleUnsure, RoleSubscribed, RoleConfirmed, RoleUnsubscribed, RoleBounced, RoleStatus, RoleRemarks, RoleIgnore,
			}
		}
		q := questionOn(c.name, "", RoleMeanings, roles, "What is in the column “"+c.name+"”?")
		q.Why, q.Samples = "It "+why+".", slices.Clone(c.samples)
		return q
	})
}

// noteHeading remembers a line that may start another part of the list, as "No longer wanted:" does.
func (t *table) noteHeading(row sheet.Row) {
	if slices.ContainsFunc(row.Cells, func(cell string) bool { return strings.Contains(cell, "@") }) {
		return
	}
	text := strings.TrimSpace(strings.Join(row.Cells, " "))
	if !strings.ContainsFunc(text, unicode.IsLetter) || fold(text) == fold(strings.Join(t.names, " ")) {
		return
	}
	isAlone, followsGap := slices.Contains(row.Cells, text), row.Line > t.lastLine+1
	_, isHeader := knownNames(row.Cells)
	switch {
	case (isAlone || followsGap) && warnsOfLeaving(text, false),
		!t.hasState && (followsGap || isAlone && t.looksLikeHeading(text)):
		t.heading = text
	case isHeader && t.headerLine > 0 && t.heading == "":
		t.heading, t.pastHeader = text, true
	}
}

// looksLikeHeading tells one from a mistyped address, and from the name of somebody who has none.
func (t *table) looksLikeHeading(text string) bool {
	isStyled := strings.HasSuffix(text, ":") || strings.ContainsAny(text[:1], "#-=*[") || text == strings.ToUpper(text)
	first, _ := utf8.DecodeRuneInString(text)
	last := text[strings.LastIndexByte(text, ' ')+1:]
	isPhrase := unicode.IsUpper(first) && !strings.Contains(last, ".") && (len(t.columns) == 1 || last == strings.ToLower(last))
	return isStyled || isPhrase
}
