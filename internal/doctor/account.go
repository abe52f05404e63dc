package doctor

import (
	"context"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
)

const keyFix = "Create an API key at Resend, with full access if a list is synced, and put it in ASSENT_RESEND_API_KEY."

// account checks the key, and then whatever of Resend this deployment uses and the key may read.
func (d Doctor) account(ctx context.Context) Report {
	mails, syncs := d.resendCarriesMail(), d.syncs()
	if d.Config.Resend.APIKey == "" || !mails && !syncs {
		return nil
	}
	onlySends, failure := Ask(ctx, d, (*resend.Turn).KeyOnlySends)
	key := d.judgeKey(onlySends, failure)

	var examinations []examination
	add := func(applies, needsFullAccess bool, check Check, examine examination) {
		skip := func(why string) examination {
			return func(context.Context) Report { return Report{check.Skip("%s", why)} }
		}
		switch {
		case !applies:
			return
		case failure != nil:
			examine = skip("Resend cannot be asked.")
		case onlySends && needsFullAccess:
			examine = skip("A sending key cannot read this, so look at Resend's dashboard.")
		}
		examinations = append(examinations, examine)
	}
	add(true, false, CheckPlan, d.plan)
	add(mails, true, CheckDomain, d.domains)
	add(mails && (onlySends || failure != nil), true, CheckClickTracking, nil) // otherwise part of domains
	add(len(d.listsWith(topicID)) > 0, true, CheckTopic, d.topics)
	add(len(d.listsWith(segmentID)) > 0, true, CheckSegment, d.segments)
	add(true, true, CheckWebhook, d.webhook)
	return append(Report{key}, together(ctx, examinations...)...)
}

func (d Doctor) judgeKey(onlySends bool, failure *outbox.Failure) Finding {
	// Over SMTP, Resend takes mail without this key.
	needed := d.Config.Sender == config.SenderResend || d.syncs()
	switch {
	case failure != nil && (!needed || failure.Verdict == outbox.Throttled):
		return unread(CheckResendKey, failure)
	case failure != nil && failure.Verdict == outbox.Paused:
		return CheckResendKey.Fail("%v", failure).WithFix("%s Leave ASSENT_RESEND_BASE_URL unset.", keyFix)
	case failure != nil:
		return CheckResendKey.Fail("%v", failure).WithFix("Check that this machine can reach %s, and Resend's status page.",
			d.Config.Resend.BaseURL)
	case onlySends && d.syncs():
		return CheckResendKey.Fail("The key can only send, so no confirmation or opt-out reaches Resend's contacts.").
			WithFix(keyFix)
	case onlySends:
		return CheckResendKey.Pass("The key can only send, which is enough while no list is synced.")
	}
	return CheckResendKey.Pass("The key has full access.")
}

// unread reports a check that could not read from Resend. That is no failure, as nothing is known to be wrong.
func unread(check Check, failure *outbox.Failure) Finding {
	return check.Warn("Could not be checked: %v", failure).WithFix("Run this again, or look at Resend's dashboard.")
}

// Ask makes a call to Resend at the lowest priority, and waits out the rate limit.
func Ask[T any](
	ctx context.Context, d Doctor, read func(*resend.Turn, context.Context) (T, *outbox.Failure),
) (T, *outbox.Failure) {
	return withRetries(ctx, d, func(ctx context.Context) (none T, _ *outbox.Failure) {
		turn, err := d.Resend.Turn(ctx, resend.ForReconciliation)
		if err != nil {
			return none, &outbox.Failure{Verdict: outbox.Throttled, Reason: "Resend's rate limit left no turn in time"}
		}
		return read(turn, ctx)
	})
}

// withRetries tries again when it hits the rate limit, which a busy server may be using up. The client waits as long
// as Resend asks.
func withRetries[T any](ctx context.Context, d Doctor, try func(context.Context) (T, *outbox.Failure)) (T, *outbox.Failure) {
	ctx, cancel := d.bounded(ctx)
	defer cancel()
	for {
		result, failure := try(ctx)
		if failure == nil || failure.Verdict != outbox.Throttled || ctx.Err() != nil {
			return result, failure
		}
	}
}
