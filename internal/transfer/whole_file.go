package transfer

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

// wholeFile is what a file's tool, its name and the operator say of all its rows.
type wholeFile struct {
	// knownTool says that the columns are a tool's own, of which none has a meaning that Assent does not know.
	knownTool bool
	toolWords map[string]verdict
	// floor is what the file as a whole says of every row, and why completes "since".
	floor verdict
	why   string
	// hasState says that some column can show a row to be active, and saysNo that one has a "no" for those who stayed.
	hasState, saysNo bool
	// stateIsGiven says that only the operator's answers show the state, so the other columns are no better known.
	stateIsGiven bool
	// markedByHand says that those who left have a mark, where a program would write a date.
	markedByHand bool
	// warned says that its name or title may speak of leaving, and namedLeft that it plainly does.
	warned    bool
	namedLeft verdict
	// status is the operator's word on it. Withheld says that their "confirmed" may have been meant for another file.
	status   State
	withheld bool
}

// tally counts what became of a file's rows.
type tally struct {
	activeRows, undecidedRows, leftRows int
	// heading is the last line that may start another part of the list, and lastLine that of the row before.
	heading  string
	lastLine int
	// pastHeader says that another header has come, under which the columns may mean anything.
	pastHeader bool
	// unreadDates has the columns whose dates a note already tells of.
	unreadDates map[string]bool
}

// mixedName is a file's name such as "unsubscribed_removed".
var mixedName = regexp.MustCompile(`removed|excluded|filtered|active|[^n]subscribed`)

func (t *table) readWholeFile() {
	showsReaders := slices.ContainsFunc(t.deciding, (*column).showsReaders)
	t.saysNo = slices.ContainsFunc(t.deciding, func(c *column) bool { return c.showsWhoLeft() && c.noes > 0 })
	states := t.where(func(c *column) bool { return c.showsReaders() || c.showsWhoLeft() })
	t.markedByHand = slices.ContainsFunc(states, func(c *column) bool { return !c.isDated })
	t.hasState = len(states) > 0
	t.stateIsGiven = t.hasState && !slices.ContainsFunc(states, func(c *column) bool { return !c.given })

	name := fold(path.Base(t.file.Name))
	switch {
	case t.own != nil:
		t.knownTool, t.floor = true, joined
		return
	case t.has("optintime", "confirmtime") && (t.has("memberrating") || t.has("euid")):
		t.knownTool = true
		t.readMailchimp(name)
	case t.has("subscribertype") && (t.has("secondaryid") || t.has("creationdate")):
		t.toolWords = buttondownWords
	case t.has("uuid", "attributes"):
		t.toolWords = listmonkWords
	}
	if t.floor != silent {
		return
	}
	labels := append([]string{t.file.Name, t.title, t.email.name}, t.sheet.OtherNames...)
	t.warned = slices.ContainsFunc(labels, titleWarns)
	if leaving, first := leavingIn(strings.Replace(name, "unsubs", "unsubscrib", 1)); first && !mixedName.MatchString(name) {
		t.warned, t.namedLeft = true, leaving
		if !showsReaders && !t.saysNo {
			t.floor, t.why = leaving, "its name says so"
		}
	}
}

func (t *table) readMailchimp(name string) {
	switch merged := t.has("lastchanged"); {
	case t.has("cleantime") && !merged && !t.has("unsubtime"):
		t.floor, t.why = bounced, "it is Mailchimp's file of cleaned contacts"
	case t.has("unsubtime") && !merged && !t.has("cleantime"):
		t.floor, t.why = unsubscribed, "it is Mailchimp's file of unsubscribed contacts"
	case strings.HasPrefix(name, "nonsubscribed"):
		t.floor, t.why = pending, "it is Mailchimp's file of contacts who never subscribed"
	case strings.HasPrefix(name, "subscribed"):
		t.floor, t.why = joined, "it is Mailchimp's file of subscribed contacts"
	}
}

// shareStatus gives each file the operator's word on it. A plain "confirmed" counts only where it can mean one file alone.
func (r *reading) shareStatus(tables []*table) {
	candidates := 0
	for _, t := range tables {
		if r.statuses[t.survey.Name] == "" && t.floor < pending {
			candidates++
		}
	}
	forAll := r.statuses[""]
	for _, t := range tables {
		t.status = r.statuses[t.survey.Name]
		// A name is weaker than the operator's word on that file, and is asked about if their only word contradicts it.
		if t.namedLeft != silent && (t.status != "" || forAll == Confirmed && len(tables) == 1) {
			t.floor, t.why = silent, ""
		}
		t.withheld = t.status == "" && forAll == Confirmed && (candidates > 1 || t.warned)
		if t.status == "" && !t.withheld {
			t.status = forAll
		}
	}
}

// askStatus asks what a file's rows are, if they cannot show it or its name speaks against them.
func (t *table) askStatus() {
	given := t.statuses[t.file.Name]
	why := "It does not show who is subscribed and who has left. If it mixes both, export it again with their status."
	switch against := t.warned && t.status != Confirmed; {
	case against && (t.undecidedRows > 0 || t.activeRows > 0 && (t.namedLeft != silent || t.leftRows == 0)):
		why = "Its name or title speaks of people who left or never confirmed."
	case given != "":
		why = ""
	case t.undecidedRows > 0 && t.activeRows > 0 && t.withheld:
		why = fmt.Sprintf("%d of its rows show no state. Any answer but “Subscribed” is for all its rows.", t.undecidedRows)
	case t.undecidedRows > 0 && t.activeRows > 0:
		t.note(fmt.Sprintf("Rows that show no state, and so stay pending: %d. --status says what they are.", t.undecidedRows))
		return
	case t.undecidedRows == 0:
		return
	}
	t.ask(OptionStatus, t.file.Name, "", func() Question {
		q := questionOn(t.file.Name, given, StateMeanings, []State{Pending, Unsubscribed, Bounced, Confirmed},
			"Who are the people in "+t.file.Name+"?")
		q.Why = why
		if t.shape != nil && t.headerLine > 0 {
			q.Samples = []string{quotable(t.title + strings.Join(t.names, ", "))}
		}
		return q
	})
}

func (t *table) noteFloor() {
	for state, meaning := range stateVerdicts {
		if t.why != "" && (meaning == t.floor || meaning == active && t.floor == joined) {
			t.note(fmt.Sprintf("Its rows are taken as %s: %s.", state, t.why))
		}
	}
}
