package transfer

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// settle gives each column its meaning, from its name and from what it holds.
func (t *table) settle() error {
	if err := t.findEmail(); err != nil {
		return err
	}
	for _, c := range t.columns {
		if !c.givenByOperator && c != t.email {
			if err := t.settleColumn(c); err != nil {
				return err
			}
		}
	}
	t.deciding = t.where(func(c *column) bool { return c.role.givesVerdict() })
	t.saysNo = slices.ContainsFunc(t.deciding, func(c *column) bool { return c.showsWhoLeft() && c.noes > 0 })
	t.findName()
	t.findDates()
	t.knowTool()
	for _, c := range t.columns {
		t.file.Columns = append(t.file.Columns, Column{c.name, c.role})
	}
	if day, month := t.orderLine[DayFirst], t.orderLine[MonthFirst]; t.DateOrder != "" {
		t.order = t.DateOrder
	} else if day != 0 && month != 0 {
		return fmt.Errorf("line %d has a date with the day first, and line %d one with the month first; mend them, or %w", day, month, ErrNeedsDateOrder)
	} else if day != 0 {
		t.order = DayFirst
	} else if month != 0 {
		t.order = MonthFirst
	}
	return nil
}

func (t *table) where(is func(*column) bool) (found []*column) {
	for _, c := range t.columns {
		if is(c) {
			found = append(found, c)
		}
	}
	return found
}

// findEmail goes by the cells as well, since the column can have any name.
func (t *table) findEmail() error {
	holdsAddresses := func(c *column) bool { return !c.givenByOperator && c.addresses*2 > c.sampled }
	for _, is := range []func(*column) bool{
		func(c *column) bool { return c.role == RoleEmail && c.givenByOperator },
		func(c *column) bool { return c.role == RoleEmail && (c.addresses > 0 || t.rows == 0) },
		func(c *column) bool { return holdsAddresses(c) && c.filled*2 > t.rows },
		func(c *column) bool { return c.role == RoleEmail },
		func(c *column) bool { return !c.givenByOperator && c.addresses > 0 },
	} {
		switch found := t.where(is); {
		case len(found) == 1, len(found) > 1 && found[0].key == found[1].key:
			t.email, found[0].role = found[0], RoleEmail
			return nil
		case len(found) > 1:
			return &UnclearColumnError{found[0].name, fmt.Sprintf("holds addresses, but so does %q", found[1].name), []Role{RoleEmail, RoleIgnore}}
		}
	}
	return errNoAddresses
}

func (t *table) settleColumn(c *column) error {
	mostlyDates, answers := c.dates*2 > c.filled, c.yeses+c.noes+c.words
	switch {
	case c.filled == 0 || c.role == RoleEmail:
		c.role = RoleIgnore
	case c.role == roleUnclear && (c.noes < c.filled || negatedName.MatchString(c.key)), c.mayBeWish && (c.yeses+c.noes)*2 > c.filled:
		return &UnclearColumnError{c.name, "looks as if it says who left, and is not understood", []Role{RoleUnsubscribed, RoleBounced, RoleSubscribed, RoleConfirmed, RoleStatus, RoleIgnore}}
	case c.varies && listName.MatchString(c.key):
		return &UnclearColumnError{c.name, "names several lists, and a reader of one has not agreed to another. Import each list's rows on their own, unless all agreed to this list", []Role{RoleIgnore}}
	case c.role == RoleStatus && stateName.MatchString(c.key) && c.words == 0 && t.isRegion(c):
		c.role = ""
	case c.role == RoleSubscribed && (mostlyDates || answers == 0 && datedName.MatchString(c.key)):
		c.role = RoleConsentDate
	case c.role == RoleConfirmed && c.addresses > 0: // a form's second field for the address
		c.role = RoleIgnore
	case c.role == RoleConsentDate && answers*2 > c.filled: // such as "Subscribe: yes"
		if c.role = RoleSubscribed; consentDates[0].MatchString(c.key) || consentDates[2].MatchString(c.key) {
			c.role = RoleEvidence
		}
	case c.role == RoleConsentDate && c.dates == 0 && !datedName.MatchString(c.key):
		c.role = ""
	}
	if c.remarkLine != 0 && !c.role.givesVerdict() {
		return &UnclearColumnError{c.name, fmt.Sprintf("seems to say on line %d that someone left", c.remarkLine), []Role{RoleRemarks, RoleStatus, RoleIgnore}}
	}
	if c.role == "" || c.role == roleUnclear {
		c.role = RoleIgnore
	}
	return nil
}

// isRegion judges a column called "state" that has no known word in it.
func (t *table) isRegion(c *column) bool {
	return slices.ContainsFunc(t.columns, func(other *column) bool {
		return other != c && (other.role.givesVerdict() || addressParts[other.key])
	}) || c.yeses+c.noes == 0 && t.Status != Confirmed
}

// mixedName is a file's name such as "unsubscribed_removed".
var mixedName = regexp.MustCompile(`removed|excluded|filtered|active|[^n]subscribed`)

var addressParts = setOf(`city country zip zipcode postcode postalcode address street ciudad pais ville pays`)

func (t *table) findName() {
	for _, role := range []Role{RoleFirstName, RoleFullName} {
		for _, c := range t.where(func(c *column) bool { return c.role == role }) {
			if t.name == nil || c.givenByOperator && !t.name.givenByOperator {
				t.name = c
			}
		}
	}
	for _, c := range t.where(func(c *column) bool { return c.role == RoleFirstName || c.role == RoleFullName }) {
		// Beside "Vorname", "Name" is the last name. Beside "Last name", it is the first.
		if c != t.name || !c.givenByOperator && c.role == RoleFullName && t.has("vorname") {
			c.role = RoleIgnore
		} else if !c.givenByOperator && len(t.where(func(c *column) bool { return lastName.MatchString(c.key) })) > 0 {
			c.role = RoleFirstName
		}
	}
}

func (t *table) findDates() {
	t.dates = t.where(func(c *column) bool {
		return c.role == RoleConsentDate || c.role == RoleConfirmed && (c.dates > 0 || c.yeses+c.noes+c.words == 0)
	})
	rank := func(c *column) int {
		for i, name := range consentDates {
			if !c.givenByOperator && name.MatchString(c.key) {
				return i
			}
		}
		return -1
	}
	slices.SortStableFunc(t.dates, func(a, b *column) int { return rank(a) - rank(b) })
}

// knowTool adds what only a tool's habits or the file's name can tell.
func (t *table) knowTool() {
	name := fold(path.Base(t.part.name))
	var startsSo bool
	if t.hint, startsSo = leavingIn(strings.Replace(name, "unsubs", "unsubscrib", 1)); t.hint == silent {
		t.hint, _ = leavingIn(fold(t.title + t.email.name))
	}
	switch {
	case t.has("optintime", "confirmtime") && (t.has("memberrating") || t.has("euid")):
		t.knowMailchimp(name)
		return
	case t.has("subscribertype") && (t.has("secondaryid") || t.has("creationdate")):
		t.toolWords = buttondownWords
	case t.has("uuid", "attributes"):
		t.toolWords = listmonkWords
	case t.has("addedtime", "modifiedtime"): // Brevo
		t.order = DayFirst
	}
	// Beside other files, --status is meant for those. Alone, a name that contradicts it stops the import.
	showsReaders := t.saysNo || slices.ContainsFunc(t.deciding, func(c *column) bool { return c.role == RoleStatus || c.role == RoleSubscribed })
	if t.namedLeft = startsSo && !mixedName.MatchString(name); t.namedLeft && !showsReaders && (t.Status == "" || t.part.zipped) {
		t.wholeFileIs(t.hint, "its name says so")
	}
}

func (t *table) knowMailchimp(name string) {
	switch merged := t.has("lastchanged"); {
	case t.has("cleantime") && !merged && !t.has("unsubtime"):
		t.wholeFileIs(bounced, "it is Mailchimp's file of cleaned contacts")
	case t.has("unsubtime") && !merged && !t.has("cleantime"):
		t.wholeFileIs(unsubscribed, "it is Mailchimp's file of unsubscribed contacts")
	case strings.HasPrefix(name, "nonsubscribed"):
		t.wholeFileIs(pending, "it is Mailchimp's file of contacts who never subscribed")
	case strings.HasPrefix(name, "subscribed"):
		t.wholeFileIs(active, "it is Mailchimp's file of subscribed contacts")
	}
}

func (t *table) wholeFileIs(floor verdict, why string) {
	t.floor = floor
	for state, meaning := range stateVerdicts {
		if meaning == floor {
			t.note(fmt.Sprintf("Its rows are taken as %s: %s.", state, why))
		}
	}
}
