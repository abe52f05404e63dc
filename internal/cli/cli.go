// Package cli is the command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/assent-mail/assent/internal/setup"
)

// Process is what a command gets from the operating system.
type Process struct {
	Args           []string
	Environ        map[string]string
	Stdout, Stderr io.Writer
	// Stdin has the answers to init's questions. It may be nil.
	Stdin io.Reader

	// auditsAtStart says that the command gets an audit line even if it writes nothing.
	auditsAtStart bool
}

type commands struct {
	JSON bool `help:"Print JSON, for programs."`

	Init      initCommand      `cmd:"" audit:"writes" help:"Set up a server and its first list. Run again, it adds only what is missing, and prints a new sign-in link."`
	Serve     serveCommand     `cmd:"" audit:"never" help:"Run the server. With nothing set, it uses SQLite and catches mail in a local inbox."`
	Doctor    doctorCommand    `cmd:"" help:"Check the database, the settings and the mail provider, and say how to fix what is wrong."`
	Import    importCommand    `cmd:"" help:"Carry a list over from another tool's export. It sends no mail."`
	Export    exportCommand    `cmd:"" help:"Write the subscribers or the ledger as CSV or JSON Lines."`
	Invite    inviteCommands   `cmd:"" audit:"writes" help:"Invite readers to confirm, after a new policy version or an import."`
	Outbox    outboxCommands   `cmd:"" audit:"writes" help:"List, retry, release and discard the jobs that wait."`
	Keys      keysCommands     `cmd:"" audit:"writes" help:"Make, list and revoke API keys with scopes."`
	Backup    backupCommand    `cmd:"" help:"Take a consistent copy of the SQLite database, also while the server runs."`
	Restore   restoreCommands  `cmd:"" audit:"writes" help:"Bring back opt-outs and erasures after a restore, before anything is sent."`
	Copy      copyCommand      `cmd:"" help:"Move everything from SQLite to an empty PostgreSQL database."`
	Smoke     smokeCommand     `cmd:"" help:"Drive both flows against a live deployment in a test run, and write the receipt."`
	Proof     proofCommand     `cmd:"" help:"Print the proof of an address's consent."`
	Access    accessCommand    `cmd:"" audit:"writes" help:"Print everything that is stored about a person."`
	Move      moveCommand      `cmd:"" audit:"writes" help:"Change a reader's address. The new one gets a mail, and takes over their lists once it confirms."`
	Erase     eraseCommand     `cmd:"" audit:"writes" help:"Erase a person here and at Resend or listmonk, and print a receipt."`
	Audit     auditCommand     `cmd:"" audit:"writes" help:"List who changed or exported what, newest first."`
	Ledger    ledgerCommands   `cmd:"" audit:"writes" help:"Work with the consent ledger."`
	Repair    repairCommand    `cmd:"" audit:"writes" help:"Show, replace or reset a stored entry that cannot be decoded."`
	Reconcile reconcileCommand `cmd:"" audit:"writes" help:"Compare Resend and listmonk with the ledger, and fix what differs."`
	Templates templatesCommand `cmd:"" help:"Write the built-in pages, mails and languages into a folder, for editing. It overwrites nothing."`
	Version   versionCommand   `cmd:"" help:"Print the version."`
}

// Run runs one command and returns the exit code: 1 if it failed, 2 if it was misused.
func Run(ctx context.Context, process Process) int {
	var root commands
	helped := false
	parser := kong.Must(&root,
		kong.Name("assent"),
		kong.Description("Newsletter double opt-in and email verification. Settings come from ASSENT_* variables and assent.toml."),
		kong.Writers(process.Stdout, process.Stderr),
		kong.Exit(func(int) { helped = true }),
		kong.Bind(&process))
	if len(process.Args) == 0 {
		process.Args = []string{"--help"}
	}
	command, err := parser.Parse(process.Args)
	if helped {
		return 0
	}
	if err != nil {
		fmt.Fprintf(process.Stderr, "assent: %v; see %s --help\n", err, misused(err))
		return 2
	}
	command.BindTo(beginAudit(ctx, &process, command), (*context.Context)(nil))
	if err := command.Run(); err != nil {
		fmt.Fprintf(process.Stderr, "assent: %v\n", err)
		if hint := setup.PackageHint(process.Environ, err); hint != "" {
			fmt.Fprintf(process.Stderr, "\n%s\n", hint)
		}
		return 1
	}
	return 0
}

// misused reports a usage error. It names the subcommand that was parsed, since only that one's help lists its flags.
func misused(err error) string {
	words := []string{"assent"}
	if parse, ok := errors.AsType[*kong.ParseError](err); ok {
		for _, step := range parse.Context.Path {
			if step.Command != nil && step.Command != step.Command.Parent.DefaultCmd {
				words = append(words, step.Command.Name)
			}
		}
	}
	return strings.Join(words, " ")
}
