package transfer

import (
	"fmt"
	"slices"
	"strings"
)

// The options that answer questions.
const (
	OptionEncoding  = "encoding"
	OptionColumn    = "column"
	OptionMap       = "map"
	OptionStatus    = "status"
	OptionDateOrder = "date-order"
)

// questionOrder puts first the questions whose answers can make later ones needless.
var questionOrder = []string{OptionEncoding, OptionColumn, OptionMap, OptionStatus, OptionDateOrder}

// maxWordQuestions keeps a column of free text from asking without end. The rest are asked once these are answered.
const maxWordQuestions = 30

// Question is something that only the operator can know of a file. It quotes no address.
type Question struct {
	Option  string   `json:"option" enum:"encoding,column,map,status,date-order" doc:"What takes the answer. As a parameter, it has _ for -."`
	File    string   `json:"file" doc:"The first file that raised it."`
	Text    string   `json:"text"`
	Why     string   `json:"why,omitempty" doc:"What raised it, if the text does not say."`
	Column  string   `json:"column,omitempty" doc:"For a word, its column. Giving that the role ignore also settles it."`
	Samples []string `json:"samples,omitempty" doc:"Cells that raised it."`
	Answers []Answer `json:"answers" doc:"The safe one is first."`

	// Subject is the column, word or file, and Given the option's value if it has been answered.
	Subject string `json:"-"`
	Given   string `json:"-"`
	// Optional says that the import can go on without an answer, by leaving rows out.
	Optional bool `json:"-"`
}

// Answer is a value for a question's option.
type Answer struct {
	Value   string `json:"value"`
	Meaning string `json:"meaning"`
}

// IsOpen reports whether the question stops the import.
func (q *Question) IsOpen() bool { return q.Given == "" && !q.Optional }

type questionKey struct{ option, subject string }

// ask adds a question, unless it has been asked, and adds a sample to it. Describe is called only for a new one.
func (r *reading) ask(option, subject, sample string, describe func() Question) {
	key := questionKey{option, subject}
	q := r.questions[key]
	if q == nil {
		q = new(describe())
		q.Option, q.File = option, r.file.Name
		if option == OptionMap && q.Given == "" && !r.hasRoomFor(q) {
			return
		}
		r.questions[key], r.batch.Survey.Questions = q, append(r.batch.Survey.Questions, q)
	}
	if sample != "" && len(q.Samples) < maxSamples && !slices.Contains(q.Samples, quotable(sample)) {
		q.Samples = append(q.Samples, quotable(sample))
	}
}

// hasRoomFor counts optional questions apart, so that they never crowd out one that must stop the import.
func (r *reading) hasRoomFor(q *Question) bool {
	asked := &r.openWords
	if q.Optional {
		asked = &r.optionalWords
	}
	*asked++
	return *asked <= maxWordQuestions
}

// questionOn is a question whose answers have the form SUBJECT=VALUE.
func questionOn[Value ~string](subject string, given Value, meanings map[Value]string, values []Value, text string) Question {
	q := Question{Subject: subject, Text: text}
	if given != "" {
		q.Given = subject + "=" + string(given)
		if !slices.Contains(values, given) {
			values = append(slices.Clone(values), given)
		}
	}
	for _, value := range values {
		q.Answers = append(q.Answers, Answer{subject + "=" + string(value), meanings[value]})
	}
	return q
}

// StateMeanings and RoleMeanings put the answers into a publisher's words.
var (
	StateMeanings = map[State]string{
		Pending: "Not confirmed: do not mail", Unsubscribed: "Unsubscribed", Bounced: "Their mail bounced",
		Complained: "They reported spam", Confirmed: "Subscribed",
	}
	RoleMeanings = map[Role]string{
		RoleEmail: "The address", RoleFirstName: "The first name", RoleFullName: "The name",
		RoleStatus:       "Their status, in words",
		RoleSubscribed:   "Yes or a mark: subscribed",
		RoleConfirmed:    "Yes or a mark: confirmed",
		RoleUnsubscribed: "Yes or a mark: unsubscribed",
		RoleBounced:      "Yes or a mark: bounced",
		RoleComplained:   "Yes or a mark: reported spam",
		RoleRemarks:      "Notes: keep those rows out",
		RoleUnsure:       "Not sure: subscribe nobody",
		RoleConsentDate:  "When they agreed", RoleEvidence: "Evidence of consent",
		RoleIgnore: "Not about mail: ignore it",
	}
)

// QuestionsError stops an import that has open questions. Its survey has them, and how far the files were understood.
type QuestionsError struct{ Survey Survey }

// Open returns the questions that must be answered.
func (e *QuestionsError) Open() []*Question {
	return slices.DeleteFunc(slices.Clone(e.Survey.Questions), func(q *Question) bool { return !q.IsOpen() })
}

// MayCarryOver reports whether some rows are active, or could be once the questions are answered.
func (e *QuestionsError) MayCarryOver() bool {
	return e.Survey.States[Confirmed]+e.Survey.States[Pending] > 0
}

func (e *QuestionsError) Error() string {
	var text strings.Builder
	text.WriteString("some things in the files are not clear. Run it again with one answer to each question; the first is the safe one.\n")
	for i, q := range e.Open() {
		fmt.Fprintf(&text, "\n%d. %s: %s\n", i+1, q.File, q.Text)
		if q.Why != "" {
			fmt.Fprintf(&text, "   %s\n", q.Why)
		}
		if len(q.Samples) > 0 {
			fmt.Fprintf(&text, "   Such as: “%s”\n", strings.Join(q.Samples, "”, “"))
		}
		for _, answer := range q.Answers {
			fmt.Fprintf(&text, "     %s  # %s\n", asArgument(q.Option, answer.Value), answer.Meaning)
		}
		if q.Column != "" {
			fmt.Fprintf(&text, "     %s  # %s\n", asArgument(OptionColumn, q.Column+"="+string(RoleIgnore)),
				RoleMeanings[RoleIgnore])
		}
	}
	return strings.TrimSuffix(text.String(), "\n")
}

// asArgument quotes a value for a shell. It comes from a cell, which a stranger may have typed.
func asArgument(option, value string) string {
	between := " "
	if strings.HasPrefix(value, "-") {
		between = "="
	}
	switch {
	case strings.ContainsAny(value, "\"$`\\!"):
		value = "'" + strings.ReplaceAll(value, "'", `'\''`) + "'"
	case strings.Contains(value, "="):
		value = `"` + value + `"`
	}
	return "--" + option + between + value
}

// openQuestions returns nil if the import can go on.
func (r *reading) openQuestions() error {
	survey := &r.batch.Survey
	rank := func(q *Question) int {
		if q.Optional {
			return len(questionOrder)
		}
		return slices.Index(questionOrder, q.Option)
	}
	slices.SortStableFunc(survey.Questions, func(a, b *Question) int { return rank(a) - rank(b) })
	if !slices.ContainsFunc(survey.Questions, (*Question).IsOpen) {
		return nil
	}
	return &QuestionsError{*survey}
}
