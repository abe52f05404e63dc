package console

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/doctor"
)

const (
	checkupMark = "console check-up"
	// checkupTimeout is how long a checkup may run before we assume that its replica has stopped.
	checkupTimeout = 2 * time.Minute
)

// checkup is the doctor's last report. It is in the database, so that every replica shows it.
type checkup struct {
	StartedAt time.Time     `json:"started_at"`
	EndedAt   time.Time     `json:"ended_at"`
	Report    doctor.Report `json:"report"`
}

func (c *Console) lastCheckup(ctx context.Context) (last checkup, err error) {
	err = c.Commits.LoadEntry(ctx, checkupMark, &last)
	return last, err
}

func (last *checkup) isRunning(now time.Time) bool {
	return last.StartedAt.After(last.EndedAt) && now.Sub(last.StartedAt).Abs() < checkupTimeout
}

type checkupPage struct {
	Running          bool
	EndedAt          time.Time
	Failed, Warnings int
	Findings         []finding
}

type finding struct {
	doctor.Finding
	Name, Verdict string
	Tone          tone
}

var checkNames = map[doctor.Check]string{
	doctor.CheckSettings: "Settings", doctor.CheckOrigin: "Web address", doctor.CheckProxies: "Telling visitors apart",
	doctor.CheckWording: "Consent wording", doctor.CheckMail: "Sending mail", doctor.CheckSMTP: "Mail server",
	doctor.CheckResendKey: "Access to Resend", doctor.CheckPlan: "Your Resend plan", doctor.CheckDomain: "Sender’s domain",
	doctor.CheckClickTracking: "Click tracking", doctor.CheckTopic: "Topic at Resend", doctor.CheckSegment: "Segment at Resend",
	doctor.CheckListmonk: "Access to listmonk", doctor.CheckListmonkList: "List at listmonk",
	doctor.CheckWebhook: "Reports from Resend", doctor.CheckBackups: "Backups", doctor.CheckForm: "Signup form",
	doctor.CheckRestore: "Restore",
}

var verdicts = map[doctor.Status]finding{
	doctor.Failed: {Verdict: "Fault", Tone: bad}, doctor.Warning: {Verdict: "Warning", Tone: wary},
	doctor.OK: {Verdict: "Fine", Tone: good}, doctor.Skipped: {Verdict: "Not checked", Tone: neutral},
}

func (c *Console) showCheckup(v *visit) error {
	last, err := c.lastCheckup(v.ctx)
	if err != nil {
		return err
	}
	page := checkupPage{
		Running: last.isRunning(c.Commits.Now()), EndedAt: last.EndedAt,
		Failed: last.Report.Count(doctor.Failed), Warnings: last.Report.Count(doctor.Warning),
	}
	for _, found := range last.Report {
		shown := verdicts[found.Status]
		shown.Finding, shown.Name = found, cmp.Or(checkNames[found.Check], string(found.Check))
		page.Findings = append(page.Findings, shown)
	}
	slices.SortStableFunc(page.Findings, func(a, b finding) int { return worstFirst(a.Tone, b.Tone) })
	return c.show(v, "checkup", page)
}

// runCheckup does not wait: the doctor talks to the mail server and to Resend, which may hang.
func (c *Console) runCheckup(v *visit) error {
	last, err := c.lastCheckup(v.ctx)
	if err != nil {
		return err
	}
	if !last.isRunning(c.Commits.Now()) {
		if err := c.record(v, "Run the check-up", uuid.Nil); err != nil {
			return err
		}
		last.StartedAt = c.Commits.Now()
		if err := c.Commits.SaveEntry(v.ctx, checkupMark, last); err != nil {
			return err
		}
		c.start(v.ctx, func(ctx context.Context) {
			last.Report = c.Doctor.Run(ctx)
			last.EndedAt = c.Commits.Now()
			if err := c.Commits.SaveEntry(ctx, checkupMark, last); err != nil {
				c.Log.WarnContext(ctx, "the check-up's report was not stored", "error", err)
			}
		})
	}
	return c.redirect(v, "/checkup", notice{})
}
