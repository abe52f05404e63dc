package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/assent-mail/assent/internal/doctor"
	"github.com/assent-mail/assent/internal/setup"
)

type initCommand struct {
	setup.Answers
}

func (c initCommand) Run(ctx context.Context, root *commands, process *Process) error {
	result, err := setup.Run(ctx, setup.Options{
		Answers: c.Answers, Asker: newPrompter(process), Environ: process.Environ, Version: version(), Log: warnings(process),
		Examine: func(ctx context.Context, environ map[string]string) doctor.Report {
			return new(doctorCommand).examine(ctx, &Process{Environ: environ})
		},
	})
	if err != nil {
		for _, change := range result.Changes {
			fmt.Fprintln(process.Stderr, change)
		}
		return err
	}
	if err := root.print(process, result, describeSetup(result)); err != nil {
		return err
	}
	if unexpected(result).Count(doctor.Failed) > 0 {
		return errors.New("the settings are written, but a failed check would stop mail or consent")
	}
	return nil
}

// unexpected leaves out the checks that passed, and the domain's while its records are still to be added.
func unexpected(result setup.Result) doctor.Report {
	return slices.DeleteFunc(slices.Clone(result.Findings), func(finding doctor.Finding) bool {
		return finding.Fix == "" || finding.Check == doctor.CheckDomain && len(result.MissingRecords) > 0
	})
}

func describeSetup(result setup.Result) string {
	text := "\n" + strings.Join(result.Changes, "\n") + "\n"
	if len(result.Changes) == 0 {
		text = "Everything was set up already.\n"
	}
	if findings := unexpected(result); len(findings) > 0 {
		text += "\n" + describeFindings(findings)
	} else {
		text += "The settings pass the doctor's checks.\n"
	}
	start, restart := "assent serve", "If it is running already, restart it."
	if result.ForService {
		start, restart = "sudo systemctl enable --now assent", "If it is running already: sudo systemctl restart assent"
	}
	if result.NeedsRestart {
		text += "\nStart the server:\n\n  " + start + "\n\n" + restart + "\n"
	}
	if len(result.MissingRecords) > 0 {
		rows := [][]string{{"  TYPE", "NAME", "PRIORITY", "VALUE"}}
		for _, record := range result.MissingRecords {
			priority := ""
			if record.Type == "MX" {
				priority = strconv.Itoa(record.Priority)
			}
			rows = append(rows, []string{"  " + record.Type, record.Name, priority, record.Value})
		}
		text += "\nResend sends no mail from " + result.Domain + " until it finds these DNS records:\n\n" + columns(rows, "")
	}
	text += "\nSign in to the console. This link works once, within a day:\n\n  " + result.SignInLink + "\n"
	if result.Form != "" {
		where := "your website, once you have allowed that site in the console"
		if len(result.FormSites) > 0 {
			where = strings.Join(result.FormSites, " or ")
		}
		text += fmt.Sprintf("\nReaders sign up at %s. Or paste this form into %s:\n\n  %s\n", result.SignupPage, where, result.Form)
	}
	return text
}
