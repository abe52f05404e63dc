package transfer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/assent-mail/assent/internal/transfer/dates"
)

// settle gives each column its meaning, from its name and from what it holds.
func (t *table) settle() error {
	t.nameColumns()
	defer t.describeColumns()
	if err := t.findOwnExport(); err != nil {
		return err
	}
	if t.own == nil && t.list() == "" {
		return &OptionError{"list", "is required: it names the list to import into"}
	}
	if err := t.profile(); err != nil {
		return err
	}
	if err := t.findEmail(); err != nil {
		return err
	}
	free := t.where(func(c *column) bool {
		// A reader may have typed anything into a field, so in Assent's own export it says nothing of their state.
		isOwn := t.own.has(c) || t.own != nil && exportedField(c.name) != ""
		return !c.given && c != t.email && !isOwn
	})
	for _, c := range free {
		c.role = c.roleByCells()
	}
	t.deciding = t.where(func(c *column) bool { return c.role.givesVerdict() })
	for _, c := range free {
		if !c.role.givesVerdict() && c.topic != unrelated {
			c.topic = t.topicByCells(c)
			t.others = append(t.others, c)
		}
	}
	t.findName()
	t.kept = t.where(func(c *column) bool { return c.field != "" })
	t.findDates()
	t.readWholeFile()
	return nil
}

func (t *table) list() string { return cmp.Or(t.List, t.DefaultList) }

func (t *table) describeColumns() {
	for _, c := range t.columns {
		if c.field != "" {
			t.file.Columns = append(t.file.Columns, Column{c.name, FieldRole(c.field), true, c.samples})
		}
		if c.given || !t.own.has(c) && (c.field == "" || c.role != "") {
			t.file.Columns = append(t.file.Columns, Column{c.name, cmp.Or(c.role, RoleIgnore), c.given, c.samples})
		}
	}
}

// findEmail goes by the cells as well, since the column can have any name.
func (t *table) findEmail() error {
	for _, is := range []func(*column) bool{
		func(c *column) bool { return c.role == RoleEmail && c.given },
		func(c *column) bool { return c.role == RoleEmail && (c.addresses > 0 || t.rows == 0) },
		func(c *column) bool { return !c.given && c.addresses*2 > c.sampled && c.filled*2 > t.rows },
		func(c *column) bool { return c.role == RoleEmail },
		func(c *column) bool { return !c.given && (c.addresses > 0 || len(t.columns) == 1) },
	} {
		found := t.where(is)
		if len(found) == 0 {
			continue
		}
		t.email, found[0].role = found[0], RoleEmail
		if first := found[0]; len(found) > 1 && first.key != found[1].key {
			t.ask(OptionColumn, first.key, "", func() Question {
				q := questionOn(first.name, "", RoleMeanings, []Role{RoleEmail, RoleIgnore},
					"What is in the column “"+first.name+"”?")
				q.Why = fmt.Sprintf("It holds addresses, but so does “%s”.", found[1].name)
				return q
			})
		}
		return nil
	}
	return errNoAddresses
}

// roleByCells corrects the role that the name gave. It is empty for a column that is not read.
func (c *column) roleByCells() Role {
	mostlyDates, answers := c.dates*2 > c.filled, c.yeses+c.noes+c.words
	switch {
	case c.filled == 0 || c.role == RoleEmail:
		return ""
	case c.role == RoleStatus && c.words == 0 && stateName.MatchString(c.key):
		return ""
	case c.role == RoleSubscribed && (mostlyDates || answers == 0 && c.isDated):
		return RoleConsentDate
	case c.role.givesVerdict() && c.role != RoleStatus && c.addresses > 0: // such as a form's second field for the address
		return ""
	case c.role == RoleConsentDate && answers*2 > c.filled && consentDates[1].MatchString(c.key): // such as "Subscribe: yes"
		return RoleSubscribed
	case c.role == RoleConsentDate && answers*2 > c.filled:
		return RoleEvidence
	case c.role == RoleConsentDate && mostlyDates && consentDates[0].MatchString(c.key): // such as "Double opt-in date"
		return RoleConfirmed
	case c.role == RoleConsentDate && !c.isDated && !slices.ContainsFunc(c.samples, hasDigit):
		return ""
	}
	return c.role
}

func (t *table) findName() {
	names := t.where(func(c *column) bool { return c.role == RoleFirstName || c.role == RoleFullName })
	if len(names) == 0 {
		return
	}
	rank := func(c *column) int {
		return slices.Index([]bool{c.given && c.role == RoleFirstName, c.given, c.role == RoleFirstName, true}, true)
	}
	t.name = slices.MinFunc(names, func(a, b *column) int { return rank(a) - rank(b) })
	for _, c := range names {
		if c != t.name && !c.given {
			c.role = ""
		}
	}
	// Beside "Vorname", "Name" is the last name. Beside "Last name", it is the first.
	switch {
	case t.name.given:
	case t.name.role == RoleFullName && t.has("vorname"):
		t.name.role, t.name = "", nil
	case len(t.where(func(c *column) bool { return lastName.MatchString(c.key) })) > 0:
		t.name.role = RoleFirstName
	}
}

func (t *table) findDates() {
	t.dates = t.where(func(c *column) bool {
		return c.role == RoleConsentDate || c.role == RoleConfirmed && (c.dates > 0 || c.yeses+c.noes+c.words == 0)
	})
	rank := func(c *column) int {
		return slices.IndexFunc(consentDates, func(name pattern) bool { return !c.given && name.MatchString(c.key) })
	}
	slices.SortStableFunc(t.dates, func(a, b *column) int { return rank(a) - rank(b) })

	day, month := t.orders[dates.DayFirst], t.orders[dates.MonthFirst]
	switch {
	case day && month: // the operator is asked about any date that could be either
	case month:
		t.order = dates.MonthFirst
	case day || t.has("addedtime", "modifiedtime"): // Brevo
		t.order = dates.DayFirst
	}
}
