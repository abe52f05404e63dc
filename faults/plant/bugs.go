package plant

import (
	"slices"

	"github.com/assent-mail/assent/faults/check"
)

// Bugs are mistakes that a programmer could make. Each comes with faults that bring it out.
var Bugs = slices.Concat(basicBugs, withMixedPeople(mixedBugs), floodBugs)

var basicBugs = []Bug{
	{
		Name: "answer-before-commit", Breaks: check.Kept, Setup: "sqlite-smtp", Faults: []string{"disk-full"},
		File: "internal/txn/runner.go",
		Old: `		err := r.group.Do(ctx, cmd)
		return cmp.Or(err, cmd.err)`,
		New: `		answer := make(chan error, 3)
		cmd.apply = func(tx *Tx) { apply(tx); answer <- nil }
		go func() { err := r.group.Do(ctx, cmd); answer <- cmp.Or(err, cmd.err) }()
		return <-answer`,
	},
	{
		Name: "commit-not-flushed", Breaks: check.Kept, Setup: "postgres-smtp", Faults: []string{"postgres-crash"},
		File: "internal/store/postgres/driver.go",
		Old:  `set_config('jit', 'off', true),`,
		New:  `set_config('jit', 'off', true), set_config('synchronous_commit', 'off', true),`,
	},
	{
		Name: "fresh-key-per-retry", Breaks: check.Single, Setup: "sqlite-resend", Faults: []string{"resend-reply-lost"}, AtOnset: true,
		File: "internal/delivery/mailer_resend.go",
		Old:  `Key: batch.Key,`,
		New:  `Key: uuid.NewString(),`,
	},
	{
		Name: "outage-taken-for-sent", Breaks: check.Mailed, Setup: "sqlite-smtp", Faults: []string{"smtp-hang", "smtp-down"},
		File: "internal/delivery/mailer_single.go",
		Old:  `return outbox.Outcome{Failure: sender.Send(ctx, message)}`,
		New: `if failure := sender.Send(ctx, message); failure != nil && failure.Verdict != outbox.Unavailable {
				return outbox.Outcome{Failure: failure}
			}
			return outbox.Outcome{}`,
	},
	{
		Name: "retry-too-late", Breaks: check.Prompt, Setup: "sqlite-smtp", Faults: []string{"smtp-down"},
		File: "internal/outbox/retry.go",
		Old:  `min(firstRetry<<min(max(tries-1, 0), 10), slowest)`,
		New:  `max(90*time.Second, slowest)`,
	},
	{
		Name: "sync-skips-reading-the-contact", Breaks: check.Consent, Setup: "sqlite-smtp", Faults: []string{"webhooks-never"},
		File: "internal/sync/resend/contact/plan.go",
		Old:  `t.nextRead(s, run, now); due {`,
		New:  `t.nextRead(s, run, now); due && t.isCheckDue(s, now) {`,
	},
	{
		Name: "sync-skips-rereading-the-ledger", Breaks: check.Consent, Setup: "sqlite-smtp", Faults: []string{"webhooks-never"}, Rare: true,
		File: "internal/sync/resend/contact/write.go",
		Old:  `!named || was.Position != p.Position`,
		New:  `!named || was.Position < 0`,
	},
	{
		Name: "opt-out-leaves-links-alive", Breaks: check.Consent, Setup: "sqlite-smtp", Faults: []string{"webhooks-twice"},
		// The signup must also stay open, since a link that is merely not cancelled still gives no consent.
		File: "internal/consent/ledger.go",
		Old:  `cancelled = append(cancelled, subscription.OpenSignup)`,
		New:  `defer func(open uuid.UUID) { subscription.OpenSignup = open }(subscription.OpenSignup)`,
	},
	{
		Name: "token-works-twice", Breaks: check.Once, Setup: "sqlite-smtp", Faults: []string{"webhooks-twice"},
		File: "internal/attempt/consume.go",
		Old:  `return a.Status == Consumed && idempotencyKey != "" && idempotencyKey == a.Answer.IdempotencyKey`,
		New:  `return a.Status == Consumed && idempotencyKey != ""`,
	},
	{
		Name: "feed-out-of-commit-order", Breaks: check.Feed, Setup: "postgres-smtp", Faults: []string{"commit-held-up"},
		File: "internal/store/postgres/driver.go",
		Old:  "writes.Queue(`SELECT pg_advisory_xact_lock($1)`, d.schema.lockKey(\"turn\"))",
		New:  ``,
	},
	{
		Name: "upgrade-drops-waiting-mail", Breaks: check.Mailed, Setup: "sqlite-smtp", Faults: []string{"webhooks-twice"}, Upgrade: true,
		File: "internal/store/sqlite/migrations/00003_paused_senders.sql",
		Old:  `ALTER TABLE jobs ADD COLUMN paused_sender`,
		New:  `DELETE FROM jobs WHERE kind = 'mail'; ALTER TABLE jobs ADD COLUMN paused_sender`,
	},
	{
		Name: "token-in-a-log", Breaks: check.Secrets, Setup: "sqlite-smtp", Faults: []string{"webhooks-twice"},
		File: "internal/optin/link.go",
		Old:  `	a, err := s.attempts.byToken(ctx, flow, token)`,
		New: `	a, err := s.attempts.byToken(ctx, flow, token)
	s.Log.InfoContext(ctx, "link opened", "path", "/confirm?token="+token)`,
	},
}
