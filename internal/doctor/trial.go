package doctor

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
)

const (
	// trialPoll is the time between two reads of something that Resend has yet to show.
	trialPoll = 500 * time.Millisecond
	// slowPatience is how long the trial waits for an import or an event, for which Resend promises no time.
	slowPatience = 90 * time.Second

	reportFix = "Please report this line to Assent's developers."
)

// trial tries what Assent assumes of Resend, with things of its own making. No reader's contact, and no list's topic
// or segment, is touched.
type trial struct {
	Doctor
	// label is in the name of all that the trial makes.
	label string
	began time.Time

	topic, otherTopic, segment, contact string
	wasFlagged                          bool
	// importID is set while Resend may still be working on the trial's file.
	importID         string
	importUnanswered bool
	// expected are the events that the steps so far should have caused.
	expected []expectedEvent
}

// assumption is one step of the trial.
type assumption struct {
	// claim is a sentence that says what Assent relies on.
	claim string
	// without says what happens if Assent can do without it. If it is empty, Assent cannot.
	without string
	try     func(context.Context) error
}

// skipped is the error of a step that could not be tried.
type skipped string

func (s skipped) Error() string { return string(s) }

// TryResend tries each of Assent's assumptions on the operator's own account, and then deletes what it has made,
// even if ctx has ended. It sends three mails, to Resend's test addresses.
func (d Doctor) TryResend(ctx context.Context) (report Report) {
	if d.Config.Resend.APIKey == "" {
		return Report{CheckTrial.Fail("Nothing was tried: ASSENT_RESEND_API_KEY is not set.").WithFix(keyFix)}
	}
	switch onlySends, failure := Ask(ctx, d, (*resend.Turn).KeyOnlySends); {
	case failure != nil:
		return Report{CheckTrial.Fail("Nothing was tried: %v", failure).WithFix("Fix that, and run this again.")}
	case onlySends:
		return Report{CheckTrial.Fail("Nothing was tried: the key can only send.").WithFix("Use one with full access.")}
	}
	t := &trial{Doctor: d, label: "assent-trial-" + strings.ToLower(rand.Text()[:8]), began: time.Now()}
	for _, step := range t.assumptions() {
		if ctx.Err() == nil {
			report = append(report, step.judge(step.try(ctx)))
		}
	}
	return append(report, t.cleanUp(context.WithoutCancel(ctx)))
}

func (t *trial) assumptions() []assumption {
	return []assumption{
		{claim: "A missing contact is told from a missing route, and one that is created can be read.", try: t.create},
		{claim: "A contact is in no topic until it is opted in.", try: t.startOutside},
		{claim: "A change of one topic shows within five seconds, and leaves the others alone.", try: t.changeTopics},
		{claim: "A contact can be put in a segment and taken out, and a repeat of either does no harm.", try: t.changeSegment},
		{claim: "Being unsubscribed from everything shows within five seconds, and outlasts other changes.", try: t.setFlag},
		{claim: "The list of contacts has the newest first, with its time.", try: t.listContacts},
		{claim: "An import makes new contacts with their topic, and leaves an unsubscribed one unsubscribed.", try: t.importFile},
		{claim: "A contact can be subscribed again, and deleted.", try: t.liftAndDelete},
		{claim: "A mail that is repeated with its idempotency key gets the first answer.", try: t.repeatMail},
		{claim: "A batch of mails gets an ID for each.", try: t.sendBatch},
		{
			claim: "The suppression list can be read and changed.", try: t.changeSuppression,
			without: "Lift a suppression both here and in Resend's dashboard.",
		},
		{
			claim: "The webhook's event log has each opt-out, bounce and complaint, with its time.", try: t.readLog,
			without: "An event whose webhook does not come waits for the next reconciliation.",
		},
	}
}

func (a assumption) judge(err error) Finding {
	why, isSkipped := errors.AsType[skipped](err)
	failure, isFailure := errors.AsType[*outbox.Failure](err)
	switch {
	case err == nil:
		return CheckTrial.Pass("%s", a.claim)
	case isSkipped:
		return CheckTrial.Skip("%s Not tried: %s", a.claim, why)
	case isFailure && !resend.IsDenial(failure) && !failure.IsFinal():
		return CheckTrial.Warn("%s Could not be tried: %v", a.claim, err).WithFix("Run this again.")
	case a.without != "":
		return CheckTrial.Warn("%s Not so: %v.", a.claim, err).WithFix("%s %s", a.without, reportFix)
	}
	return CheckTrial.Fail("%s Not so: %v.", a.claim, err).WithFix("Do not rely on Assent for this. " + reportFix)
}

// address is one of Resend's test addresses, whose role says what becomes of a mail to it.
func (t *trial) address(role string) string { return role + "+" + t.label + "@" + resend.TestDomain }

// importedAddress is the contact that the trial's file makes.
func (t *trial) importedAddress() string {
	return "delivered+" + t.label + "-file@" + resend.TestDomain
}

// call makes requests in one turn, and repeats them after a rate limit.
func (t *trial) call(ctx context.Context, do func(context.Context, *resend.Turn) *outbox.Failure) error {
	_, failure := Ask(ctx, t.Doctor, func(turn *resend.Turn, ctx context.Context) (struct{}, *outbox.Failure) {
		return struct{}{}, do(ctx, turn)
	})
	if failure != nil {
		return failure
	}
	return nil
}

// await reads until something shows. It gives up once a read that began after the deadline does not show it.
func (t *trial) await(
	ctx context.Context, deadline time.Time, what string, shows func(context.Context, *resend.Turn) (bool, *outbox.Failure),
) error {
	for {
		var shown, late bool
		err := t.call(ctx, func(ctx context.Context, turn *resend.Turn) (failure *outbox.Failure) {
			late = time.Now().After(deadline)
			shown, failure = shows(ctx, turn)
			return failure
		})
		switch {
		case err != nil || shown:
			return err
		case late:
			return fmt.Errorf("%s did not show in time", what)
		case !outbox.Sleep(ctx, trialPoll):
			return skipped("the trial was stopped.")
		}
	}
}

// inOrder runs steps until one fails.
func inOrder(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}
