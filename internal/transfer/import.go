package transfer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// Importer carries lists over from files.
type Importer struct {
	Store        Store
	Keys         *secret.Keys
	Commits      *txn.Runner
	Lists        *lists.Catalog
	Subscribers  *optin.Subscribers
	Topics       Topics
	RestoreGuard *store.RestoreGuard
	Log          *slog.Logger
}

// Topics is a provider where imported readers may have left a list that the file shows them on.
type Topics interface {
	HasTopic(list string) bool
	ApproveImported(tx *txn.Tx, subscriber *consent.Subscriber, list string) bool
	IsUnclear(tx *txn.Tx, subscriber *consent.Subscriber, list string) bool
}

// ErrNeedsConsentSource stops an import that has active readers and does not say where they agreed.
var ErrNeedsConsentSource = errors.New(`an import creates no consent: say where its active readers agreed, as in --consent-source "signup form on example.org", ` +
	`or take them as not yet confirmed with --status pending`)

// ImportOptions are the operator's choices for one import.
type ImportOptions struct {
	Options
	// ConsentSource is where the active readers agreed. It goes into the ledger.
	ConsentSource string
	// JoinTopic says that the files show everyone who has left the list's
	// topic at Resend, so that an opt_out there is only its default.
	JoinTopic bool
	DryRun    bool
	// Progress, if set, is called often, on the caller's goroutine.
	Progress func(ImportProgress)
}

// ImportProgress counts rows. Total is zero while the files are being read, which comes first.
type ImportProgress struct{ Done, Total int }

// ImportReport is what an import did, or in a dry run would do. Its counts up to Duplicates, and Bad, add up to Rows.
type ImportReport struct {
	DryRun bool `json:"dry_run"`
	Survey
	// Lists are those that the rows go into.
	Lists []string `json:"-"`
	// ToResend and ToListmonk say where those lists are synced to.
	ToResend, ToListmonk bool `json:"-"`

	Imported     int `json:"imported" doc:"Carried over as confirmed."`
	Pending      int `json:"pending"`
	Unsubscribed int `json:"unsubscribed"`
	Bounced      int `json:"bounced"`
	Complained   int `json:"complained"`
	Unchanged    int `json:"unchanged" doc:"Already so here."`
	KeptOut      int `json:"kept_out" doc:"Opted out or suppressed, here or by another row."`
	Erased       int `json:"erased" doc:"Erased here, and not stored again."`
	Outdated     int `json:"outdated" doc:"Opt-outs and bounces from before the reader confirmed here."`
	Duplicates   int `json:"duplicates" doc:"Rows that say the same as another."`

	People []ImportedPerson `json:"people,omitempty" doc:"In a dry run, the first hundred behind each of the counts above but the erased and the duplicates."`

	FieldsAdded int `json:"fields_added,omitempty" doc:"Of the unchanged, imported readers who got a field that they lacked."`

	Syncing int `json:"syncing,omitempty" doc:"Of the rows above, active ones that this import sends on to Resend or listmonk, in the background."`
	Unclear int `json:"unclear_at_resend,omitempty" doc:"Of the unchanged, those who get no broadcast, since they may have left the topic at Resend. See join_topic."`
}

// Providers names those to which the readers in Syncing go.
func (r *ImportReport) Providers() string {
	switch {
	case r.ToResend && r.ToListmonk:
		return "Resend and listmonk"
	case r.ToListmonk:
		return "listmonk"
	}
	return "Resend"
}

// ImportedPerson is someone whom a dry run counted.
type ImportedPerson struct {
	Email   string `json:"email"`
	Outcome string `json:"outcome" enum:"imported,pending,unsubscribed,bounced,complained,unchanged,kept_out,outdated" doc:"The count that they are in."`
	Reason  string `json:"reason,omitempty" doc:"What in the files keeps them from being subscribed."`
}

const maxImportedPeople = 100

// Import carries a list over, and sends no mail. It writes nothing until it has understood all the files:
// ErrNeedsConsentSource, a *FieldError, or an error of transfer.Read says what is missing.
// After any other error, the report, if there is one, counts what went in, and the import can be run again.
func (s *Importer) Import(ctx context.Context, files []File, options ImportOptions) (*ImportReport, error) {
	if err := input.CheckText("consent_source", options.ConsentSource, input.MaxText); err != nil {
		return nil, err
	}
	options.ConsentSource = input.Label(options.ConsentSource)
	if options.Progress == nil {
		options.Progress = func(ImportProgress) {}
	}
	if active := s.Lists.Current().Active; len(active) == 1 {
		options.DefaultList = active[0].Key
	}
	if options.List != "" && s.Lists.Get(options.List) == nil {
		return nil, input.Invalid("list", "There is no such list.")
	}
	if err := options.checkFieldKeys(fieldKeysOf(s.Lists.Current(), cmp.Or(options.List, options.DefaultList))); err != nil {
		return nil, err
	}
	// A restored database may not know who has left or was erased.
	if err := s.RestoreGuard.Check(ctx); err != nil {
		return nil, err
	}
	batch, err := Read(ctx, files, options.Options, s.Commits.Now(), func(rows int) {
		options.Progress(ImportProgress{Done: rows})
	})
	if asked, isOpen := errors.AsType[*QuestionsError](err); isOpen && asked.MayCarryOver() && options.ConsentSource == "" {
		return nil, fmt.Errorf("%w\n\nAlso, %w", err, ErrNeedsConsentSource)
	} else if err != nil {
		return nil, err
	}
	defer batch.Close()
	if err := s.checkImport(batch, &options); err != nil {
		return nil, err
	}

	run := &importRun{
		Importer: s, options: options, report: &ImportReport{DryRun: options.DryRun, Survey: batch.Survey, Lists: batch.Lists},
	}
	for _, list := range s.Lists.Current().Synced {
		if slices.Contains(batch.Lists, list.Key) {
			run.synced = append(run.synced, list.Key)
			run.report.ToResend = run.report.ToResend || list.SyncsToResend()
			run.report.ToListmonk = run.report.ToListmonk || list.ListmonkListID != 0
		}
	}
	if !options.DryRun {
		for _, file := range batch.Survey.Files {
			file.Samples = nil // a report may be logged
		}
		for i := range batch.Survey.BadRows {
			batch.Survey.BadRows[i].Email = ""
		}
	}
	if err := run.all(ctx, batch); err != nil {
		return run.report, err
	}
	s.Log.InfoContext(ctx, "imported", "dry_run", options.DryRun, "rows", run.report.Rows,
		"carried_over", run.report.Imported, "bad", run.report.Bad)
	return run.report, nil
}

func (s *Importer) checkImport(batch *Batch, options *ImportOptions) error {
	for _, list := range batch.Lists {
		if s.Lists.Get(list) == nil {
			return input.Invalid("list",
				fmt.Sprintf("The file has readers of the list %q: create it first.", input.Label(list)))
		}
	}
	if options.JoinTopic && !slices.ContainsFunc(batch.Lists, s.Topics.HasTopic) {
		return input.Invalid("join_topic", "No list of this import is synced to a topic at Resend.")
	}
	if batch.Active > 0 && options.ConsentSource == "" {
		return ErrNeedsConsentSource
	}
	return nil
}

func (r *ImportReport) count(c *consent.Claim, outcome consent.Outcome) {
	counter, name := r.counterFor(c, outcome)
	*counter++
	if r.DryRun && *counter <= maxImportedPeople {
		r.People = append(r.People, ImportedPerson{c.Address.Typed, name, c.Reason})
	}
}

func (r *ImportReport) counterFor(c *consent.Claim, outcome consent.Outcome) (counter *int, name string) {
	switch state := StateOf(c); {
	case outcome == consent.Unchanged:
		return &r.Unchanged, "unchanged"
	case outcome == consent.KeptOut:
		return &r.KeptOut, "kept_out"
	case outcome == consent.Outdated:
		return &r.Outdated, "outdated"
	case state == Confirmed:
		return &r.Imported, "imported"
	case state == Pending:
		return &r.Pending, "pending"
	case state == Unsubscribed:
		return &r.Unsubscribed, "unsubscribed"
	case state == Bounced:
		return &r.Bounced, "bounced"
	}
	return &r.Complained, "complained"
}
