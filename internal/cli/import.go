package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/server"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/transfer"
	"github.com/assent-mail/assent/internal/transfer/dates"
	"github.com/assent-mail/assent/internal/transfer/sheet"
)

type importCommand struct {
	Files []string `arg:"" name:"file" help:"CSV files, Excel workbooks, zips of them as downloaded, or Assent's own export."`

	List          string   `placeholder:"KEY" help:"The list to import into. It can be left out if there is only one."`
	ConsentSource string   `placeholder:"TEXT" help:"Where the active readers agreed. Without it, none is carried over."`
	Status        []string `sep:"none" placeholder:"[FILE=]STATE" help:"The state of rows that show none: confirmed, pending, unsubscribed, bounced or complained. All but the first also apply to active rows; nothing overrides an opt-out. Repeat it with FILE= for each of several files."`
	Map           []string `sep:"none" placeholder:"WORD=STATE" help:"What a status word or a note means: confirmed, pending, unsubscribed, bounced or complained. Repeatable."`
	Column        []string `sep:"none" placeholder:"NAME=ROLE" help:"What a column means: email, first-name, full-name, status, subscribed, confirmed, unsubscribed, bounced, complained, remarks, unsure, consent-date, evidence or ignore. With field:KEY it is kept as the list's field. Repeatable."`
	Timezone      string   `placeholder:"ZONE" help:"The zone of times that have none, such as Europe/Berlin. The default is UTC."`
	DateOrder     string   `placeholder:"day-first|month-first" help:"How to read 03/04/2024, if no date in the file settles it."`
	Encoding      string   `placeholder:"NAME" help:"The encoding of files that are not UTF-8, such as windows-1252."`
	JoinTopic     bool     `help:"The files show everyone who has left the list's topic at Resend, so opt the others in even where it reads opt_out."`
	DryRun        bool     `help:"Report how the files are read and what would happen, and change nothing."`
}

func (c importCommand) Run(ctx context.Context, root *commands, process *Process) error {
	var files []transfer.File
	for _, path := range c.Files {
		content, size, err := openSeekable(path)
		if err != nil {
			return err
		}
		defer content.Close()
		files = append(files, transfer.File{Name: c.nameOf(path), Content: content, Size: size})
	}
	return withTools(ctx, process, func(_ *config.Config, tools *server.Tools) error {
		bar := progress(process, "Reading rows", -1)
		report, err := tools.Importer.Import(ctx, files, transfer.ImportOptions{
			Options: transfer.Options{
				List: c.List, Status: c.statuses(), Map: c.Map, Columns: c.Column,
				Timezone: c.Timezone, DateOrder: dates.Order(c.DateOrder), Encoding: c.Encoding,
			},
			ConsentSource: c.ConsentSource, JoinTopic: c.JoinTopic, DryRun: c.DryRun,
			Progress: func(at transfer.ImportProgress) {
				if at.Total > 0 && bar.GetMax() != at.Total {
					_ = bar.Finish()
					bar = progress(process, "Importing", at.Total)
				}
				_ = bar.Set(at.Done)
			},
		})
		_ = bar.Finish()
		switch {
		case err != nil && report == nil:
			return fmt.Errorf("nothing was imported: %w", err)
		case err != nil:
			return fmt.Errorf("the import was cut off; run it again to finish: %w", err)
		}
		if err := root.print(process, report, describeImport(report)); err != nil ||
			report.Bad < report.Rows || report.Rows == 0 {
			return err
		}
		return errors.New("no row could be imported")
	})
}

// nameOf leaves out a file's folder, unless another file has the same name.
func (c importCommand) nameOf(path string) string {
	if slices.ContainsFunc(c.Files,
		func(other string) bool { return other != path && filepath.Base(other) == filepath.Base(path) }) {
		return filepath.ToSlash(path)
	}
	return filepath.Base(path)
}

// statuses lets --status name a file by the path that it was given with.
func (c importCommand) statuses() []string {
	statuses := slices.Clone(c.Status)
	for i, status := range statuses {
		for _, path := range c.Files {
			if state, found := strings.CutPrefix(status, path+"="); found {
				statuses[i] = c.nameOf(path) + "=" + state
			}
		}
	}
	return statuses
}

type seekable interface {
	io.ReaderAt
	io.Closer
}

// openSeekable keeps a copy of what comes through a pipe, since a file is read more than once.
func openSeekable(path string) (seekable, int64, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() {
		return file, info.Size(), nil
	}
	defer file.Close()
	if err == nil && info.IsDir() {
		return nil, 0, fmt.Errorf("%s is a folder; name the files in it", path)
	}
	return sheet.Hold(file)
}

func describeImport(r *transfer.ImportReport) string {
	var text strings.Builder
	for _, file := range r.Files {
		describeFile(&text, file)
	}
	for _, person := range r.People {
		if person.Outcome == "kept_out" && person.Reason != "" {
			fmt.Fprintf(&text, "%s is kept out: %s\n", person.Email, person.Reason)
		}
	}
	for _, bad := range r.BadRows {
		fmt.Fprintf(&text, "%s, line %d: %s\n", bad.File, bad.Line, bad.Reason)
	}
	if more := r.Bad - len(r.BadRows); more > 0 {
		fmt.Fprintf(&text, "And %d more bad rows.\n", more)
	}
	fmt.Fprintf(&text, `
Rows:                             %d
Carried over as confirmed:        %d
Pending:                          %d
Unsubscribed:                     %d
Bounced:                          %d
Complained:                       %d
Already so:                       %d
Kept out, since they left:        %d
Kept out, since they were erased: %d
Left, but confirmed here since:   %d
Duplicates:                       %d
Bad rows, left out:               %d
`, r.Rows, r.Imported, r.Pending, r.Unsubscribed, r.Bounced, r.Complained, r.Unchanged, r.KeptOut, r.Erased, r.Outdated, r.Duplicates, r.Bad)
	if r.FieldsAdded > 0 {
		fmt.Fprintf(&text, "Imported before, and now given fields that they lacked: %d.\n", r.FieldsAdded)
	}
	if r.Syncing > 0 {
		fmt.Fprintf(&text, "To be synced to %s by the server: %d.\n", r.Providers(), r.Syncing)
	}
	if r.Syncing > 0 && r.ToResend {
		fmt.Fprintf(&text, "Any who may have left the topic at Resend will show in assent outbox as %s.\n", store.UnclearJob)
	}
	if r.Unclear > 0 {
		fmt.Fprintf(&text,
			"Getting no broadcast, since they may have left the topic at Resend: %d. If the files show everyone who has, run this again with --join-topic.\n", r.Unclear)
	}
	if r.DryRun {
		text.WriteString("This was a dry run: nothing was changed.\n")
	}
	return text.String()
}

func describeFile(text *strings.Builder, file *transfer.FileSurvey) {
	if file.Skipped != "" {
		fmt.Fprintf(text, "%s: skipped, since %s\n", file.Name, file.Skipped)
		return
	}
	var used, ignored []string
	for _, column := range file.Columns {
		if column.Role == transfer.RoleIgnore {
			ignored = append(ignored, column.Name)
		} else {
			used = append(used, fmt.Sprintf("%s as %s", column.Name, column.Role))
		}
	}
	fmt.Fprintf(text, "%s (rows: %d)\n", file.Name, file.Rows)
	if len(used) > 0 {
		fmt.Fprintf(text, "  Read: %s\n", strings.Join(used, ", "))
	}
	if len(ignored) > 0 {
		fmt.Fprintf(text, "  Not read: %s\n", strings.Join(ignored, ", "))
	}
	for _, note := range file.Notes {
		fmt.Fprintf(text, "  %s\n", note)
	}
	table := tabwriter.NewWriter(text, 0, 0, 2, ' ', 0)
	for _, sample := range file.Samples {
		date := "no date"
		if !sample.Date.IsZero() {
			date = sample.Date.Format(time.RFC3339)
		}
		fmt.Fprintf(table, "  line %d\t%s\t%s\t%s\t%s\n", sample.Line, sample.Email, sample.FirstName, sample.State, date)
	}
	_ = table.Flush() // into memory
}
