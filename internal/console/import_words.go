package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/service"
	"github.com/assent-mail/assent/internal/transfer"
	"github.com/assent-mail/assent/internal/web"
)

// importOutcome is a report, or what stands in its way.
type importOutcome struct {
	Problem string
	// CutOff says that some rows may have gone in before the problem.
	CutOff bool
	// StartsOver drops the answers given so far, as one of them may be the problem.
	StartsOver bool
	Questions  []question

	Report *service.ImportReport
	// Changes says that some row changes something.
	Changes bool
	// Unclear tells of those who may have left the topic at Resend, if there are any.
	Unclear string
	Counts  []tally
	Files   []fileReading
}

// question is something that only the operator can know of a file.
type question struct {
	Field, Text string
	Answers     []option
}

// fileReading is how a file was understood.
type fileReading struct {
	*transfer.FileSurvey
	Read, Unread string
}

// inFormWords puts the form's words for the options in place of the command line's.
var inFormWords = strings.NewReplacer(
	"--status confirmed", "“They are all subscribed”", "--status pending", "“They have not confirmed”", "--status unsubscribed", "“They have all left”",
	"--status", "“Who is in the file?”", "--timezone", "“Time zone”", "--date-order", "“Order of dates”",
	"--map", "Your answer", "--column", "Your answer", "consent_source", "“Where did they agree?”", "Pass ", "Choose ",
)

var stateNames = []option{
	{string(transfer.Confirmed), "Subscribed"}, {string(transfer.Pending), "Not confirmed"}, {string(transfer.Unsubscribed), "Unsubscribed"},
	{string(transfer.Bounced), "Mail bounced"}, {string(transfer.Complained), "Reported spam"},
}

func stateName(state transfer.State) string {
	return stateNames[slices.IndexFunc(stateNames, func(s option) bool { return s.Key == string(state) })].Name
}

var roleNames = map[transfer.Role]string{
	transfer.RoleEmail: "the address", transfer.RoleFirstName: "the first name", transfer.RoleFullName: "the name",
	transfer.RoleStatus: "whether they are subscribed, in words", transfer.RoleSubscribed: "who is subscribed", transfer.RoleConfirmed: "who confirmed",
	transfer.RoleUnsubscribed: "who unsubscribed", transfer.RoleBounced: "whose mail bounced", transfer.RoleComplained: "who reported spam",
	transfer.RoleRemarks: "notes that may say who left", transfer.RoleConsentDate: "when they agreed", transfer.RoleEvidence: "evidence of consent",
	transfer.RoleIgnore: "nothing that matters",
}

func (c *Console) outcomeOfImport(ctx context.Context, r *service.ImportReport, err error) importOutcome {
	if err != nil {
		outcome := c.obstacle(ctx, err)
		outcome.CutOff = r != nil && !r.DryRun
		return outcome
	}
	outcome := importOutcome{Report: r, Changes: r.Imported+r.Pending+r.Unsubscribed+r.Bounced+r.Complained+r.Syncing > 0}
	if r.Unclear > 0 {
		outcome.Unclear = prose("No broadcasts go to "+counted(r.Unclear, "reader")+" from this import.", whyUnclear, settleUnclear)
	}
	outcome.Counts = slices.DeleteFunc([]tally{
		{r.Imported, "carried over as subscribed"},
		{r.Pending, "noted as not confirmed, and not mailed"},
		{r.Unsubscribed, "noted as unsubscribed"},
		{r.Bounced, "noted as bounced"},
		{r.Complained, "noted as having reported spam"},
		{r.Unchanged, "already on record like this"},
		{r.KeptOut, "kept out, because they left or bounced"},
		{r.Erased, "kept out, because they were erased"},
		{r.Outdated, "marked as gone, but confirmed here since"},
		{r.Duplicates, "repeated from another row"},
		{r.Bad, "unreadable, and left out"},
	}, func(t tally) bool { return t.Count == 0 })
	for _, file := range r.Files {
		var read, unread []string
		for _, column := range file.Columns {
			if column.Role == transfer.RoleIgnore {
				unread = append(unread, "“"+column.Name+"”")
			} else {
				read = append(read, "“"+column.Name+"” as "+cmp.Or(roleNames[column.Role], string(column.Role)))
			}
		}
		for i, note := range file.Notes {
			file.Notes[i] = inFormWords.Replace(note)
		}
		outcome.Files = append(outcome.Files, fileReading{file, strings.Join(read, "; "), and(unread)})
	}
	return outcome
}

func (c *Console) obstacle(ctx context.Context, err error) (outcome importOutcome) {
	file, ofFile := errors.AsType[*transfer.FileError](err)
	words, ofWords := errors.AsType[*transfer.UnknownWordsError](err)
	column, ofColumn := errors.AsType[*transfer.UnclearColumnError](err)
	switch {
	case errors.Is(err, service.ErrNeedsConsentSource):
		outcome.Problem = "There are subscribed readers in this, so fill in “Where did they agree?”. If they never agreed, choose “They have not confirmed”."
	case errors.Is(err, service.ErrRestoring):
		outcome.Problem = restoring
	case ofFile && errors.Is(err, transfer.ErrNeedsStatus):
		outcome.Problem = file.File + " does not show who is subscribed and who has left. Export it again with a status column, " +
			"or export each group on its own and answer “Who is in the file?”."
	case ofFile && errors.Is(err, transfer.ErrNeedsDateOrder):
		outcome.Problem = "The dates in " + file.File + " could have the day or the month first. Under “Dates”, choose the order."
	case ofFile && ofWords:
		outcome.Problem, outcome.Questions = file.File+" has words that Assent does not know, and it never guesses who is subscribed.", askAboutWords(words)
	case ofFile && ofColumn:
		outcome.Problem = fmt.Sprintf("In %s, the column “%s” %s.", file.File, column.Column, column.Why)
		outcome.Questions = []question{askAboutColumn(column)}
	case ofFile, errors.As(err, new(*transfer.OptionError)):
		outcome.Problem, outcome.StartsOver = strings.TrimSuffix(inFormWords.Replace(err.Error()), ".")+".", true
	default:
		outcome.Problem = inFormWords.Replace(web.ProblemOf(ctx, c.Log, err).Detail)
	}
	return outcome
}

func askAboutWords(unknown *transfer.UnknownWordsError) (questions []question) {
	for _, word := range unknown.Words {
		q := question{Field: "map", Text: fmt.Sprintf("What does “%s” mean in the column “%s” (%s)?", word.Word, word.Column, counted(word.Rows, "row"))}
		for _, state := range stateNames {
			q.Answers = append(q.Answers, option{word.Word + "=" + state.Key, state.Name})
		}
		questions = append(questions, q)
	}
	column := unknown.Words[0].Column
	return append(questions, question{"column", "Or is the column “" + column + "” about something else?",
		[]option{{column + "=" + string(transfer.RoleIgnore), "Yes: it does not say who has left, so ignore it"}}})
}

func askAboutColumn(unclear *transfer.UnclearColumnError) question {
	q := question{Field: "column", Text: "What is in the column “" + unclear.Column + "”?"}
	for _, role := range unclear.Roles {
		q.Answers = append(q.Answers, option{unclear.Column + "=" + string(role), strings.TrimSuffix(sentence(roleNames[role]), ".")})
	}
	return q
}
