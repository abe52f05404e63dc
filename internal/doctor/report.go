package doctor

import (
	"fmt"
	"strings"
)

// Status is how a check came out.
type Status string

const (
	// OK needs nothing done.
	OK Status = "ok"
	// Warning is unwise or could not be found out, and stops nothing.
	Warning Status = "warning"
	// Failed would stop mail or consent.
	Failed Status = "failed"
	// Skipped was not checked, and the message says why.
	Skipped Status = "skipped"
)

// Check names what a finding is about. Programs may depend on the names.
type Check string

// The checks of this package. A caller may have more.
const (
	CheckSettings      Check = "settings"
	CheckDatabase      Check = "database"
	CheckMigrations    Check = "migrations"
	CheckSecretKey     Check = "secret_key"
	CheckRestore       Check = "restore"
	CheckEntries       Check = "entries"
	CheckOrigin        Check = "origin"
	CheckProxies       Check = "proxies"
	CheckWording       Check = "wording"
	CheckForm          Check = "form"
	CheckMail          Check = "mail"
	CheckSMTP          Check = "smtp"
	CheckResendKey     Check = "resend_key"
	CheckPlan          Check = "plan"
	CheckDomain        Check = "domain"
	CheckClickTracking Check = "click_tracking"
	CheckTopic         Check = "topic"
	CheckSegment       Check = "segment"
	CheckWebhook       Check = "webhook"
	CheckTrial         Check = "resend_trial"
	CheckTestMail      Check = "test_mail"
)

// Finding is one result of a check. It holds no secret and no reader's address.
type Finding struct {
	Check   Check  `json:"check"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	// Fix says what to do. Every warning and failure has one.
	Fix string `json:"fix,omitempty"`
}

// Pass is a finding that all is well.
func (c Check) Pass(format string, args ...any) Finding { return c.finding(OK, format, args) }

// Skip is a finding that nothing was checked.
func (c Check) Skip(format string, args ...any) Finding { return c.finding(Skipped, format, args) }

// Warn returns a warning. Add its fix with WithFix.
func (c Check) Warn(format string, args ...any) Finding { return c.finding(Warning, format, args) }

// Fail returns a failure. Add its fix with WithFix.
func (c Check) Fail(format string, args ...any) Finding { return c.finding(Failed, format, args) }

func (c Check) finding(status Status, format string, args []any) Finding {
	// Drivers' errors can run over several lines.
	return Finding{Check: c, Status: status, Message: strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " ")}
}

// WithFix adds what to do.
func (f Finding) WithFix(format string, args ...any) Finding {
	f.Fix = fmt.Sprintf(format, args...)
	return f
}

// Report is findings in the order in which they are shown. A caller appends its own.
type Report []Finding

// Count is how many findings have that status.
func (r Report) Count(status Status) (n int) {
	for _, finding := range r {
		if finding.Status == status {
			n++
		}
	}
	return n
}
