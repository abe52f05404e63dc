package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"
	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/server"
	"github.com/assent-mail/assent/internal/store"
)

// A command gets its audit line as soon as withTools has opened the database, unless it or its group has the
// tag "audit" with one of these.
const (
	// auditWrites is for a command that hands out no bulk data. It gets a line only if it writes.
	auditWrites = "writes"
	// auditNever is for the server, whose work is not that of the account that started it.
	auditNever = "never"
)

// beginAudit starts the command's line. It notes the options that cannot hold personal data.
func beginAudit(ctx context.Context, process *Process, command *kong.Context) context.Context {
	var rule string
	var words []string
	for node := command.Selected(); node.Parent != nil; node = node.Parent {
		rule, words = cmp.Or(rule, node.Tag.Get("audit")), slices.Insert(words, 0, node.Name)
	}
	if rule == auditNever {
		return ctx
	}
	process.auditsAtStart = rule != auditWrites
	account := cmp.Or(process.Environ["SUDO_USER"], process.Environ["USER"], process.Environ["USERNAME"], "command line")
	author := audit.Author{KeyName: strings.ToValidUTF8(account, "?"), Via: audit.CLI}
	ctx = audit.Begin(ctx, author, strings.Join(words, "-"), "assent "+strings.Join(words, " "))
	for _, option := range command.Selected().Values() {
		isChoice := option.Enum != "" || option.IsBool()
		if !option.Target.IsZero() && (isChoice || option.Name == "list") {
			audit.Note(ctx, option.Name, fmt.Sprint(option.Target))
		}
	}
	return ctx
}

// auditRescue records a backup or the start of a restore. Those go ahead even without their line: they are
// what an operator needs most when the database takes no more writes.
func auditRescue(ctx context.Context, process *Process, cfg *config.Config) {
	if err := server.StoreAuditLine(ctx, cfg); err != nil {
		fmt.Fprintf(process.Stderr, "This is not in the audit, because its line could not be stored: %v\n", err)
	}
}

type auditCommand struct {
	KeyName    string    `placeholder:"NAME" help:"Only what this key did. For the command line, give the system account."`
	Via        string    `enum:",api,cli,console,reader,sql" default:"" placeholder:"api|cli|console|reader|sql" help:"Only what came this way."`
	Action     string    `placeholder:"NAME" help:"Only this action, such as erase or export."`
	Subscriber uuid.UUID `placeholder:"ID" help:"Only what was done to this subscriber."`
	Since      time.Time `format:"2006-01-02" placeholder:"YYYY-MM-DD" help:"From the start of this day on, in UTC."`
	Until      time.Time `format:"2006-01-02" placeholder:"YYYY-MM-DD" help:"Before the start of this day, in UTC."`
	Limit      uint16    `default:"100" help:"How many lines to show."`
	After      uuid.UUID `placeholder:"ID" help:"Go on after this line."`
}

// shownAuditLine is a line as --json prints it.
type shownAuditLine struct {
	ID           uuid.UUID `json:"id"`
	OccurredAt   time.Time `json:"occurred_at"`
	KeyName      string    `json:"key_name"`
	Via          audit.Via `json:"via"`
	Action       string    `json:"action"`
	Detail       string    `json:"detail"`
	SubscriberID uuid.UUID `json:"subscriber_id,omitzero"`
}

func (c auditCommand) Run(ctx context.Context, root *commands, process *Process) error {
	filter := audit.Filter{
		Author: audit.Author{KeyName: c.KeyName, Via: audit.Via(c.Via)}, Action: c.Action, SubscriberID: c.Subscriber,
		Since: c.Since, Until: c.Until, NewestFirst: true,
	}
	return withTools(ctx, process, func(_ *config.Config, tools *server.Tools) error {
		limit := max(int(c.Limit), 1)
		lines, err := tools.Audit.Lines(ctx, filter, store.Page{After: c.After, Limit: limit + 1})
		if err != nil {
			return err
		}
		if len(lines) > limit {
			lines = lines[:limit]
			fmt.Fprintf(process.Stderr, "There are older lines. For those, add --after %s\n", lines[limit-1].ID)
		}
		shown, rows := []shownAuditLine{}, [][]string{{"WHEN", "WHO", "VIA", "ACTION", "DETAIL"}}
		for _, l := range lines {
			shown = append(shown, shownAuditLine{l.ID, l.OccurredAt, l.KeyName, l.Via, l.Action, l.Detail, l.SubscriberID})
			if l.SubscriberID != uuid.Nil {
				l.Detail += ", subscriber " + l.SubscriberID.String()
			}
			rows = append(rows, []string{moment(l.OccurredAt), l.KeyName, string(l.Via), l.Action, l.Detail})
		}
		return root.print(process, shown, columns(rows, "No line matches."))
	})
}
