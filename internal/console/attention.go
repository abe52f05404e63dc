package console

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/doctor"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/store"
)

// statement describes a situation in plain words, and says what to do about it.
type statement struct {
	Tone        tone
	Title, Text string
	// On is a time that ends the title.
	On time.Time
	// Path is a page of the console that helps, and Link its name.
	Path, Link string
	// URL takes the place of Path for a page on another site.
	URL string
}

func (s statement) see(path, link string) statement {
	s.Path, s.Link = path, link
	return s
}

func say(t tone, title string, sentences ...string) statement {
	return statement{Tone: t, Title: title, Text: prose(sentences...)}
}

const (
	askServer = "Pass this on to whoever looks after the server."
	restoring = "The records were brought back from a backup, which may not know who has unsubscribed since. " +
		"Whoever looks after the server finishes this with “assent restore finish”."
)

// attention finds what the operator should act on, worst first. rows cover at least a week.
func (c *Console) attention(ctx context.Context, rows []*store.Stat) (found []statement, counting bool, err error) {
	if found, err = c.mailBlockers(ctx); err != nil {
		return nil, false, err
	}
	found = append(found, c.backupWarnings()...)
	found = append(found, c.certificateWarnings()...)
	stopped, err := c.stoppedInvitations(ctx)
	if err != nil {
		return nil, false, err
	}
	found = append(found, stopped...)
	requests, err := c.snsRequests(ctx)
	if err != nil {
		return nil, false, err
	}
	found = append(found, requests...)
	surge, err := c.Allowance.Status(ctx)
	if err != nil {
		return nil, false, err
	}
	if surge.Holding {
		found = append(found, say(wary, "There is a rush of signups",
			"More people, or bots, are signing up than the hourly allowance lets through, so some confirmation mails are held.",
			"You need not do anything. Readers who stay on the page get theirs, and the rest go only if people are confirming.").see("/outbox?show=held", "Look at the held mails"))
	}
	last, err := c.lastCheckup(ctx)
	if err != nil {
		return nil, false, err
	}
	if failed := last.Report.Count(doctor.Failed); failed > 0 {
		found = append(found, say(bad, "The last check-up found "+counted(failed, "fault"),
			"It ran "+c.ago(last.EndedAt)+". Each fault comes with its fix. Run it again afterwards.").
			see("/checkup", "See the check-up"))
	}
	outbox, _, err := c.outboxCount(ctx)
	if outbox != nil {
		found = slices.Concat(found, c.backlogs(outbox), c.failingPolls(outbox))
	}
	week := periods[0]
	found = append(found, c.trends(sumUp(rows, "", week.since(c.Commits.Now()), week.days).total)...)
	slices.SortStableFunc(found, func(a, b statement) int { return worstFirst(a.Tone, b.Tone) })
	return found, outbox == nil, err
}

// mailBlockers lists the conditions that stop much or all mail.
func (c *Console) mailBlockers(ctx context.Context) (found []statement, err error) {
	if err := c.RestoreGuard.Check(ctx); errors.Is(err, store.ErrRestoring) {
		found = append(found, say(bad, "No mail goes out until the restore is finished", restoring))
	} else if err != nil {
		return nil, err
	}
	const goesByItself = "Mails wait, and go by themselves once it takes them again."
	mailer := c.Attempts.MailerStatus()
	if mailer.Pause != "" {
		found = append(found, say(bad, "Your mail service is taking no mail", sentence(mailer.Pause), goesByItself).
			see("/checkup", "Run a check-up"))
	}
	for _, pause := range slices.Compact(mailer.SenderPauses) {
		found = append(found, say(bad, "Your mail service is refusing mail", sentence(pause), goesByItself).
			see("/checkup", "Run a check-up"))
	}
	if mailer.RefusedRecipients != "" {
		found = append(found,
			say(bad, "Your mail service is refusing one reader after another", explainProblem(mailer.RefusedRecipients),
				"Bots may be entering made-up addresses. If the addresses look real, the fault is with your mail account.").
				see(failedTab.Path(), "Open the outbox"))
	}
	return found, nil
}

func (c *Console) backlogs(outbox *outboxCount) (found []statement) {
	mails := []store.JobKind{store.MailJob, store.BatchJob, store.WelcomeJob, store.DataLinkJob}
	webhooks := []store.JobKind{store.WebhookJob}
	for _, rule := range append(syncRules(), []backlogRule{
		{failedTab, mails, 0, bad, "mail", "%s could not be sent",
			"Assent has stopped trying. See why, then retry or discard. A signup that you retry gets a fresh link."},
		{failedTab, []store.JobKind{store.InvitationJob}, 0, wary, "invitation", "%s could not be sent",
			"An old list often has addresses that no longer exist. See why, then retry or discard."},
		{failedTab, webhooks, 0, wary, "message", "%s never reached your app",
			"Assent tried its webhook for three days. " + askServer},
		{heldTab, mails, 0, wary, "mail", "%s held back",
			"It goes by itself if a sample of it is confirmed, and is otherwise dropped after a day. Release it only if you know that the addresses are real."},
		{waitingTab, mails, 5 * time.Minute, bad, "mail", "%s waiting to be sent",
			"Mail should go within seconds, so your mail service may be down. Assent keeps trying."},
		{waitingTab, webhooks, 10 * time.Minute, wary, "message", "%s waiting to reach your app",
			"Its webhook is failing. Assent keeps trying for three days. " + askServer},
	}...) {
		jobs, oldest := outbox.sum(rule.tab.states, rule.kinds...)
		if rule.tab == failedTab && slices.Contains(rule.kinds, store.MailJob) {
			jobs -= outbox.answered
		}
		if age := c.Commits.Now().Sub(oldest); jobs > 0 && (rule.after == 0 || age > rule.after) {
			found = append(found, say(rule.tone, fmt.Sprintf(rule.title, counted(jobs, rule.noun)),
				"The oldest is from "+c.ago(oldest)+".", rule.text).
				see(rule.tab.Path(), "Open the outbox"))
		}
	}
	if readers, _ := outbox.sum(failedTab.states, store.UnclearJob); readers > 0 {
		found = append(found,
			say(wary, "No broadcasts go to "+counted(readers, "imported reader")+" until you decide", whyUnclear, settleUnclear,
				"If you are not sure, leave it: they can sign up again themselves. The outbox lists them under “Failed”.").
				see("/import", "Go to the import"))
	}
	return found
}

// minSample is the smallest sample that may raise an alarm, so that chance in a quiet week does not.
const minSample = 50

func (c *Console) trends(week steps) (found []statement) {
	mailed := week[funnel.Mailed]
	if tried := max(mailed, week[funnel.Undelivered]); tried >= minSample && 10*week[funnel.Undelivered] > tried {
		found = append(found, say(wary, "Many mails are not arriving",
			percent(week[funnel.Undelivered], tried)+" of the last week’s could not be delivered.",
			"Bots may be entering made-up addresses, which can get your mail account suspended. Look for a source that you do not know, below."))
	}
	if mailed < minSample {
		return found
	}
	if 10*week[funnel.Confirmed] < 3*mailed {
		found = append(found, say(wary, "Few people are confirming",
			"Only "+percent(week[funnel.Confirmed], mailed)+" of the last week’s mails were confirmed.",
			"They may be landing in spam, or bots may be filling in your form. Sign up yourself, and see where the mail arrives.").see("/checkup", "Run a check-up"))
	}
	if c.Config.Sender == config.SenderResend && c.Config.Resend.WebhookSecret != "" && week[funnel.Delivered] == 0 {
		found = append(found, say(wary, "Resend is not reporting back",
			"It has reported no delivery in a week, so Assent may also be missing bounces and spam reports.").
			see("/checkup", "Run a check-up"))
	}
	return found
}
