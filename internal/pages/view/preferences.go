package view

import "slices"

// Preferences is where a reader leaves lists, or asks to join others. Its forms post to Path.
type Preferences struct {
	// Path is the page's own, without Site.Base.
	Path string
	// Email is masked, since newsletters get forwarded. It is empty if nothing is stored of the reader.
	Email string
	// Own is the list that the link is for. It is empty in a link for all lists.
	Own List
	// Subscribed lists can be left, and Open ones joined.
	Subscribed, Open []List
	// Unconfirmed says that the reader is not on that list, and has not declined it. Invited says that they were invited.
	Unconfirmed, Invited bool
	// Forgotten says that retention has deleted the unconfirmed reader, who can now only decline.
	Forgotten bool
	// LeftAll is the global opt-out.
	LeftAll bool
	// Done is what the reader has just done, and DoneList is to which list.
	Done     Change
	DoneList List
}

// Change is a form's "action". All but LeaveAll come with a "list".
type Change string

// The changes.
const (
	Leave    Change = "leave"
	LeaveAll Change = "leave_all"
	// Join also needs "consent", and is only a signup: a mail follows.
	Join Change = "join"
)

// Topic is what the page's heading and first lines are about.
func (p Preferences) Topic() string {
	switch {
	case p.Email == "":
		return "nothing stored"
	case p.Done == Join && !includes(p.Subscribed, p.DoneList):
		return "asked to join"
	case p.Done == Join:
		return "had joined"
	case p.LeftAll:
		return "left all"
	case p.Done == Leave:
		return "left"
	case p.Own.Key == "":
		return "leave all?"
	case p.Unconfirmed || includes(p.Subscribed, p.Own):
		return "leave?"
	default:
		return "had left"
	}
}

// Leavable are the lists to leave below the heading, which has a button of its own for the link's list.
func (p Preferences) Leavable() []List {
	if p.Topic() == "leave?" {
		return without(p.Subscribed, p.Own)
	}
	return p.Subscribed
}

// Joinable leaves out a list that was just asked for, as asking again would end the link on its way.
func (p Preferences) Joinable() []List {
	if p.Done == Join {
		return without(p.Open, p.DoneList)
	}
	return p.Open
}

func includes(lists []List, wanted List) bool { return slices.ContainsFunc(lists, wanted.is) }

func without(lists []List, unwanted List) []List {
	return slices.DeleteFunc(slices.Clone(lists), unwanted.is)
}

func (l List) is(other List) bool { return l.Key == other.Key }
