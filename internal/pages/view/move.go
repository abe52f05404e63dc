package view

// MovePath follows the preference page's path.
const MovePath = "/move"

// Move is where a reader changes their address. It shows nothing that is stored of the new one.
type Move struct {
	// Path is the page's own, where its form posts, and BackPath is the preference page. Both are without Site.Base.
	Path, BackPath string
	// Email is the old address, masked. NewEmail is what the reader typed, if that is known.
	Email, NewEmail string
	// Lists are those that would move. Without any, there is no form.
	Lists []List
	// Problem says what is wrong with NewEmail.
	Problem string
	// Sent is set once the form has been taken.
	Sent  bool
	Delay Delay
}

func (Move) file() string { return "move.html" }

func (d document) checkMove(base string, page Move) error {
	if page.Sent || len(page.Lists) == 0 {
		return nil
	}
	return d.checkFirstForm(base+page.Path, nil, "email")
}

func moveStates(several []List) []State {
	state := func(name string, page Move) State {
		page.Path, page.BackPath, page.Email = "/u/sample"+MovePath, "/u/sample", "r•••@example.org"
		return State{name, page}
	}
	return []State{
		state("change-address", Move{Lists: several}),
		state("change-address-sent", Move{Lists: several, Sent: true, NewEmail: sampleEmail}),
		state("change-address-delayed", Move{Lists: several, Sent: true, Delay: Unsolved}),
		state("change-address-without-list", Move{}),
	}
}
