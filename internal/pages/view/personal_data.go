package view

import (
	"errors"
	"net/url"
	"slices"
)

// The paths of a reader's own data.
const (
	// AskForDataPath follows the path of the preference page.
	AskForDataPath = "/data"
	DataPath       = "/my-data"
	DataReportPath = DataPath + "/report"
	DataErasePath  = DataPath + "/erase"
)

// PersonalData is where a reader asks for a link to their data, and where that link leads.
type PersonalData struct {
	Step DataStep
	// Email is masked until the reader has opened the mailed link.
	Email string
	// Back is the path of the preference page, in the steps before the mailed link.
	Back string
	// ReaderID is set in the step "open". Its forms send it as "id".
	ReaderID string
}

// DataStep is how far a reader has got.
type DataStep string

// The steps.
const (
	DataAsk DataStep = "ask"
	// DataExpired offers a new link to the holder of an old one.
	DataExpired DataStep = "expired"
	DataMailed  DataStep = "mailed"
	DataOpen    DataStep = "open"
	DataErased  DataStep = "erased"
	// DataLocked is for a damaged link, and for a browser whose cookie is missing or has run out.
	DataLocked DataStep = "locked"
)

func (PersonalData) file() string { return "personal_data.html" }

func personalDataStates() (states []State) {
	for _, step := range []DataStep{DataAsk, DataExpired, DataMailed} {
		page := PersonalData{Step: step, Email: "r•••@example.org", Back: "/u/sample"}
		states = append(states, State{"data-" + string(step), page})
	}
	return append(states,
		State{"data-open", PersonalData{Step: DataOpen, Email: sampleEmail, ReaderID: sampleID}},
		State{"data-erased", PersonalData{Step: DataErased}},
		State{"data-locked", PersonalData{Step: DataLocked}})
}

func (d document) checkPersonalData(base string, page PersonalData) error {
	switch page.Step {
	case DataAsk, DataExpired:
		return d.checkFirstForm(base+page.Back+AskForDataPath, nil)
	case DataOpen:
		erase := slices.IndexFunc(d.forms, func(f form) bool { return f.action == base+DataErasePath })
		if erase < 0 || d.forms[erase].untouched.Has("sure") || d.refreshes {
			return errors.New("the page must have no refresh, and a form for the erasure whose box sure is not ticked")
		}
		id := url.Values{"id": {page.ReaderID}}
		return errors.Join(d.checkFirstForm(base+DataReportPath, id), d.forms[erase].check(id, "sure"))
	default:
		return nil
	}
}
