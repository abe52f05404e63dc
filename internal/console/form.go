package console

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/assent-mail/assent/internal/lists"
)

// settingsForm is a form that edits settings. It keeps what was typed, and says what is wrong beside each control.
type settingsForm struct {
	Groups []*group
	// Revision is the one that the edit began from.
	Revision int
	// Problems repeats those of the controls, for the top of the form.
	Problems []*control
	// Conflict is set if somebody else has saved meanwhile. Differences has their values, where those are not ours.
	Conflict    bool
	Differences []*control
}

// group is a card of controls. A folded one opens by itself if it holds a problem.
type group struct {
	Title, Hint string
	Folded      bool
	Controls    []*control
}

type controlKind string

const (
	lineControl   controlKind = "line"
	textControl   controlKind = "text"
	tickControl   controlKind = "tick"
	choiceControl controlKind = "choice"
)

// control is one input. Its name is the setting's, as a lists.Problem has it.
type control struct {
	Kind                           controlKind
	Name, Label, Hint, Placeholder string
	Options                        []option
	Required, Locked               bool
	// Language is that of the text, if it is for readers.
	Language string

	Value, Problem string
}

// Choices has the control's value even if that is no longer an option, so that a save does not change it unseen.
func (c *control) Choices() []option {
	if slices.ContainsFunc(c.Options, func(o option) bool { return o.Key == c.Value }) {
		return c.Options
	}
	return append(slices.Clone(c.Options), option{c.Value, c.Value})
}

// ticked is the value of a tickControl.
func ticked(on bool) string {
	if on {
		return "yes"
	}
	return ""
}

func newSettingsForm(values url.Values, revision int, groups ...*group) *settingsForm {
	f := &settingsForm{Groups: groups, Revision: revision}
	for _, c := range f.controls() {
		c.Value = values.Get(c.Name)
	}
	return f
}

func (f *settingsForm) controls() (all []*control) {
	for _, g := range f.Groups {
		all = append(all, g.Controls...)
	}
	return all
}

// control is nil if the form has none with that name.
func (f *settingsForm) control(name string) *control {
	all := f.controls()
	if i := slices.IndexFunc(all, func(c *control) bool { return c.Name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

// showProblems puts each at its control. One about a whole translation goes to its consent text.
func (f *settingsForm) showProblems(problems lists.Problems) {
	for _, problem := range problems {
		at := cmp.Or(f.control(problem.Field), f.control(problem.Field+".consent_text"), &control{Label: problem.Field})
		at.Problem = problem.Message
		f.Problems = append(f.Problems, at)
	}
	for _, g := range f.Groups {
		g.Folded = g.Folded && !slices.ContainsFunc(g.Controls, func(c *control) bool { return c.Problem != "" })
	}
}

// showConflict lists what the saved form has otherwise. The operator has then seen it, so the next save may replace it.
func (f *settingsForm) showConflict(saved *settingsForm) {
	f.Conflict, f.Revision = true, saved.Revision
	for _, theirs := range saved.controls() {
		ours := cmp.Or(f.control(theirs.Name), &control{})
		typed := strings.TrimSpace(strings.ReplaceAll(ours.Value, "\r\n", "\n"))
		if typed != theirs.Value && !theirs.Locked {
			f.Differences = append(f.Differences, theirs)
		}
	}
}

// revision reads the one that a form began from. A damaged one matches no list.
func (v *visit) revision() int {
	revision, err := strconv.Atoi(v.field("revision"))
	if err != nil {
		return -1
	}
	return revision
}
