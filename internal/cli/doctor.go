package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/doctor"
	"github.com/assent-mail/assent/internal/server"
)

type doctorCommand struct {
	SendTo    *string `placeholder:"ADDRESS" help:"Also send one real test mail to this address."`
	TryResend bool    `help:"Also try each assumption about Resend on your account, with test contacts that are deleted afterwards."`

	recipient address.Address
}

func (c *doctorCommand) Validate() (err error) {
	if c.SendTo == nil {
		return nil
	}
	if c.recipient, err = address.Parse(*c.SendTo); err != nil {
		return fmt.Errorf("--send-to is not an email address: %w", err)
	}
	return nil
}

func (c *doctorCommand) Run(ctx context.Context, root *commands, process *Process) error {
	report := c.examine(ctx, process)
	if ctx.Err() != nil {
		if last := report[len(report)-1]; last.Check == doctor.CheckTrial { // It says whether anything is left at Resend.
			return errors.New(strings.TrimSpace("stopped. " + last.Message + " " + last.Fix))
		}
		return errors.New("stopped")
	}
	result := struct {
		OK       bool          `json:"ok"`
		Findings doctor.Report `json:"findings"`
	}{report.Count(doctor.Failed) == 0, report}
	if err := root.print(process, result, describeFindings(report)); err != nil || result.OK {
		return err
	}
	return errors.New("a failed check would stop mail or consent")
}

func (c *doctorCommand) examine(ctx context.Context, process *Process) doctor.Report {
	cfg, report := doctor.Settings(process.Environ)
	if cfg == nil {
		return report
	}
	client := server.NewToolClient(cfg, version())
	defer client.Close()
	d := doctor.Doctor{Config: cfg, Resend: client, CheckSignupForm: server.SignupFormCheck(cfg)}
	report = append(d.Storage(ctx), d.Run(ctx)...)
	if err := server.CheckTemplates(cfg); err != nil {
		report = append(report,
			doctor.Check("templates").Fail("%v", err).WithFix("Fix that file: the server does not start with it."))
	}
	if c.SendTo != nil {
		report = append(report, d.SendTest(ctx, c.recipient))
	}
	if c.TryResend && ctx.Err() == nil {
		fmt.Fprintln(process.Stderr, "Trying Resend. This takes about a minute.")
		report = append(report, d.TryResend(ctx)...)
	}
	return report
}

func describeFindings(report doctor.Report) string {
	var text strings.Builder
	for _, finding := range report {
		status := string(finding.Status)
		if finding.Status == doctor.Failed {
			status = strings.ToUpper(status)
		}
		fmt.Fprintf(&text, "%-8s %-15s %s\n", status, finding.Check, finding.Message)
		if finding.Fix != "" {
			fmt.Fprintf(&text, "%24s Fix: %s\n", "", finding.Fix)
		}
	}
	fmt.Fprintf(&text, "\nFailed: %d. Warnings: %d.\n", report.Count(doctor.Failed), report.Count(doctor.Warning))
	return text.String()
}
