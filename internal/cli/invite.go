package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/invite"
	"github.com/assent-mail/assent/internal/server"
)

type inviteCommands struct {
	Send        sendInvitationsCommand `cmd:"" default:"withargs" help:"Invite one audience of a list. This is what assent invite does by itself."`
	Status      inviteStatusCommand    `cmd:"" help:"Show who is under which policy version, and the answers so far."`
	Stop        stopInvitationsCommand `cmd:"" help:"Stop a list's invitations. Whoever was not mailed is in the next run."`
	Unsubscribe unansweredCommand      `cmd:"" help:"Unsubscribe the readers who let their invitation's week pass."`
}

type listFlag struct {
	List string `required:"" placeholder:"KEY" help:"The list."`
}

type runFlags struct {
	listFlag
	DryRun bool `help:"Only count."`
}

type sendInvitationsCommand struct {
	runFlags
	Audience string `required:"" enum:"outdated,pending" placeholder:"outdated|pending" help:"outdated: confirmed under another policy_version, or imported. pending: imported and unconfirmed."`
}

func (c sendInvitationsCommand) Run(ctx context.Context, root *commands, process *Process) error {
	return c.start(ctx, root, process, invite.Kind(c.Audience), "To be invited")
}

type unansweredCommand struct{ runFlags }

func (c unansweredCommand) Run(ctx context.Context, root *commands, process *Process) error {
	return c.start(ctx, root, process, invite.RemoveUnanswered, "To be unsubscribed")
}

func (f runFlags) start(ctx context.Context, root *commands, process *Process, kind invite.Kind, label string) error {
	return withTools(ctx, process, func(_ *config.Config, tools *server.Tools) error {
		run := tools.Invitations.Start
		next := "The server does this, now or when it next runs. To follow it: assent invite status --list " + f.List
		if f.DryRun {
			run, next = tools.Invitations.Count, "This was a dry run, and changed nothing."
		}
		count, err := run(ctx, f.List, kind)
		if err != nil {
			return err
		}
		text := fmt.Sprintf("%s: %d.\n%s\n", label, count, next)
		if count == 0 {
			text = kind.Nobody() + "\n"
		}
		return root.print(process, map[string]int{"count": count}, text)
	})
}

type stopInvitationsCommand struct{ listFlag }

func (c stopInvitationsCommand) Run(ctx context.Context, root *commands, process *Process) error {
	return withTools(ctx, process, func(_ *config.Config, tools *server.Tools) error {
		stopped, err := tools.Invitations.Stop(ctx, c.List)
		if err != nil {
			return err
		}
		text := "Stopped. Only the few mails that were being sent still go.\n"
		if stopped == 0 {
			text = "Nothing was running for this list.\n"
		}
		return root.print(process, map[string]int{"stopped": stopped}, text)
	})
}

type inviteStatusCommand struct{ listFlag }

func (c inviteStatusCommand) Run(ctx context.Context, root *commands, process *Process) error {
	return withTools(ctx, process, func(_ *config.Config, tools *server.Tools) error {
		overview, err := tools.Invitations.Overview(ctx, c.List)
		if err != nil {
			return err
		}
		return root.print(process, overview, describeVersions(overview)+"\n"+describeAnswers(overview)+describeRuns(overview))
	})
}

func describeVersions(overview *invite.Overview) string {
	rows := [][]string{{"POLICY VERSION", "READERS"}}
	for _, version := range overview.Versions {
		rows = append(rows, []string{version.PolicyVersion, strconv.Itoa(version.Readers)})
	}
	rows[1][0] += " (present)"
	return columns(append(rows,
		[]string{"imported", strconv.Itoa(overview.Imported)},
		[]string{"imported as unconfirmed", strconv.Itoa(overview.Unconfirmed)}), "")
}

func describeAnswers(overview *invite.Overview) string {
	rows := [][]string{{"INVITATIONS", "OUTDATED", "PENDING"}}
	for _, row := range overview.AnswerRows() {
		rows = append(rows, []string{row.Label, strconv.Itoa(row.Outdated), strconv.Itoa(row.Pending)})
	}
	return columns(rows, "")
}

func describeRuns(overview *invite.Overview) string {
	var text strings.Builder
	for _, run := range overview.Runs {
		line := fmt.Sprintf("Run for the %s, started %s: %s at %d of %d. %s",
			run.Kind, moment(run.StartedAt), run.State, run.Done, run.Count, run.Reason.Explain())
		text.WriteString("\n" + strings.TrimSpace(line) + "\n")
	}
	return text.String()
}
