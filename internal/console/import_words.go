package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/transfer"
)

// importOutcome is a report, or what stands in its way.
type importOutcome struct {
	Problem string
	// CutOff says that some rows may have gone in before the problem.
	CutOff bool
	// KeepsAnswers says that the files were not read, and that the answers given so far are not the cause.
	KeepsAnswers bool
	importQuestions
	// survey is nil unless the form can ask about the files.
	survey *transfer.Survey

	Report *transfer.ImportReport
	// Changes says that some row changes something, and Into names the lists.
	Changes bool
	Into    string
	// Unclear tells of those who may have left the topic at Resend, if there are any.
	Unclear string
	Groups  []importGroup
	Files   []fileReading
}

// importGroup is the rows that have one outcome, and in a preview the first of them.
type importGroup struct {
	tally
	People []transfer.ImportedPerson
}

// fileReading is how a file was understood.
type fileReading struct {
	*transfer.FileSurvey
	Read, Unread string
}

// inFormWords puts the form's words for the options in place of the command line's.
var inFormWords = strings.NewReplacer(
	"--status", "“Who is in the file?”", "--timezone", "“Time zone”", "--map", "Your answer", "--column", "Your answer",
	"--encoding", "Your answer", "--date-order", "Your answer", "consent_source", "“Where did they agree?”",
	"do not choose one with --list", "choose “The lists named in the file” above", "--list", "“Into which list?”",
)

func stateName(state transfer.State) string {
	name, _, _ := strings.Cut(transfer.StateMeanings[state], ":")
	return name
}

var roleNames = map[transfer.Role]string{
	transfer.RoleEmail: "the address", transfer.RoleFirstName: "the first name", transfer.RoleFullName: "the name",
	transfer.RoleStatus: "their status", transfer.RoleSubscribed: "who is subscribed", transfer.RoleConfirmed: "who confirmed",
	transfer.RoleUnsubscribed: "who unsubscribed", transfer.RoleBounced: "whose mail bounced",
	transfer.RoleComplained: "who reported spam",
	transfer.RoleRemarks:    "notes that may say who left", transfer.RoleUnsure: "something that may say who left",
	transfer.RoleConsentDate: "when they agreed", transfer.RoleEvidence: "evidence of consent",
}

func (c *Console) outcomeOfImport(ctx context.Context, r *transfer.ImportReport, err error) importOutcome {
	if err != nil {
		outcome := c.obstacle(ctx, err)
		outcome.CutOff = r != nil && !r.DryRun
		return outcome
	}
	outcome := importOutcome{
		Report: r, Changes: r.Imported+r.Pending+r.Unsubscribed+r.Bounced+r.Complained+r.Syncing+r.FieldsAdded > 0,
		Groups: groupsOf(r),
	}
	if r.DryRun {
		outcome.importQuestions, outcome.survey = questionsIn(&r.Survey), &r.Survey
	}
	if r.Unclear > 0 {
		outcome.Unclear = prose("No broadcasts go to "+counted(r.Unclear, "reader")+" from this import.",
			whyUnclear, settleUnclear)
	}
	var lists []string
	for _, key := range r.Lists {
		lists = append(lists, c.listName(key))
	}
	outcome.Into = cmp.Or(and(lists), "Assent")
	for _, file := range r.Files {
		outcome.Files = append(outcome.Files, readingOf(file))
	}
	return outcome
}

func groupsOf(r *transfer.ImportReport) []importGroup {
	group := func(count int, outcome, what string) importGroup {
		people := slices.DeleteFunc(slices.Clone(r.People), func(p transfer.ImportedPerson) bool {
			return p.Outcome != outcome
		})
		return importGroup{tally{count, what}, people}
	}
	bad := importGroup{tally: tally{r.Bad, "not understood, and left out"}}
	for _, row := range r.BadRows {
		where := fmt.Sprintf("%s, line %d", row.File, row.Line)
		if row.Email != "" {
			where = row.Email + " (" + where + ")"
		}
		bad.People = append(bad.People, transfer.ImportedPerson{Email: where, Reason: row.Reason})
	}
	return slices.DeleteFunc([]importGroup{
		group(r.Imported, "imported", "carried over as subscribed"),
		group(r.Pending, "pending", "noted as not confirmed, and not mailed"),
		group(r.Unsubscribed, "unsubscribed", "noted as unsubscribed"),
		group(r.Bounced, "bounced", "noted as bounced"),
		group(r.Complained, "complained", "noted as having reported spam"),
		group(r.Unchanged, "unchanged", "already on record like this"),
		group(r.KeptOut, "kept_out", "kept out, because they left or bounced, or may have"),
		group(r.Erased, "", "kept out, because they were erased"),
		group(r.Outdated, "outdated", "marked as gone, but confirmed here since"),
		group(r.Duplicates, "", "repeated from another row"),
		bad,
	}, func(g importGroup) bool { return g.Count == 0 })
}

func readingOf(file *transfer.FileSurvey) fileReading {
	var read, unread []string
	for _, column := range file.Columns {
		if column.Role == transfer.RoleIgnore {
			unread = append(unread, "“"+column.Name+"”")
		} else if key := column.Role.FieldKey(); key != "" {
			read = append(read, "“"+column.Name+"” as the field "+key)
		} else {
			read = append(read, "“"+column.Name+"” as "+roleNames[column.Role])
		}
	}
	for i, note := range file.Notes {
		file.Notes[i] = inFormWords.Replace(note)
	}
	return fileReading{file, strings.Join(read, "; "), and(unread)}
}

func (c *Console) obstacle(ctx context.Context, err error) (outcome importOutcome) {
	asked, isOpen := errors.AsType[*transfer.QuestionsError](err)
	option, ofOption := errors.AsType[*transfer.OptionError](err)
	outcome.KeepsAnswers = !isOpen
	switch {
	case isOpen:
		outcome.importQuestions, outcome.survey = questionsIn(&asked.Survey), &asked.Survey
		if errors.Is(err, transfer.ErrNeedsConsentSource) {
			outcome.Problem = "If anyone is to be subscribed, also fill in “Where did they agree?” above."
		}
	case errors.Is(err, transfer.ErrNeedsConsentSource):
		outcome.Problem = "There are subscribed readers in this, so fill in “Where did they agree?”. " +
			"If they never agreed, choose “They have not confirmed”."
	case errors.Is(err, store.ErrRestoring):
		outcome.Problem = restoring
	case ofOption, errors.As(err, new(*transfer.FileError)):
		outcome.Problem = strings.TrimSuffix(inFormWords.Replace(err.Error()), ".") + "."
		outcome.KeepsAnswers = ofOption && (option.Option == "timezone" || option.Option == "list")
	default:
		outcome.Problem = inFormWords.Replace(httperror.Of(ctx, c.Log, err).Detail)
	}
	return outcome
}
