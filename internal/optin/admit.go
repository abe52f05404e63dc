package optin

import (
	"cmp"
	"context"
	"time"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/sandbox"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// requestMail is the one road of every signup, resend and renewal. It always
// commits a write and takes the same time, so that neither tells anything.
// ask, which may look at the earlier attempts, returns nil if there is nothing to ask.
func (s *Signups) requestMail(ctx context.Context, to address.Address, visitor Visitor, earlier []*attempt.Attempt, ask func(*txn.Tx) *attempt.Request) error {
	var issued attempt.Attempt
	var skip consent.Skip
	var entered admitted
	var refusal error
	end := s.signupTime.begin()
	defer func() { end(issued.Status != "") }()

	scope, draft := s.attempts.mailingScope(to), s.attempts.NewDraft()
	scope.Add(s.allowance.gateScope(visitor, to))
	scope.Add(txn.Attempts(earlier...))
	counted := s.allowance.surgeRequest(visitor, to, draft.id)
	err := s.Commits.Do(ctx, scope, func(tx *txn.Tx) {
		skip = ""
		entered, refusal = s.allowance.gate(tx, visitor, to, counted)
		if refusal != nil {
			return
		}
		run, request := sandbox.TestRunOf(tx, to), &attempt.Request{Address: to}
		if run != nil && run.Admit(to, tx.Now) != nil {
			skip = consent.SkipTestRun
		} else if s.subscribers.keptSuppression(tx, to).IsInForce() { // before ask, which would store the address again
			skip = consent.SkipSuppressed
		} else if asked := ask(tx); asked == nil {
			skip = consent.SkipNothingToResend
		} else {
			request, skip = asked, s.admit(tx, asked, visitor, entered.state)
		}
		if countRequest(tx, attempt.Newsletter, request, skip); skip != "" {
			tx.AddEvent(store.SignupSkipped, to, string(skip))
			if skip == consent.SkipSurge {
				entered.replaces = mailedSignup(tx, request)
			}
			refusal = s.explainSkip(tx, request, visitor, skip)
			return
		}
		request.Admission = entered.admission.String()
		a := OpenSignup(tx, draft, *request, s.Lists.LinkLifetime(request.Lists))
		if entered.state != store.Ready {
			hold(tx, a, entered.state)
		}
		if issued = *a; run != nil {
			run.Spend(a)
		}
	})
	if err == nil && refusal == nil {
		s.allowance.reportHold(visitor, to, entered)
	}
	switch {
	case err != nil:
	case skip != "":
		s.Log.InfoContext(ctx, "signup skipped", "address", s.Keys.Fingerprint(to.Key), "reason", skip)
	case refusal != nil:
		s.Observe(funnel.Count{Step: funnel.Challenged, Flow: attempt.Newsletter})
	case issued.Mail.Delivery == attempt.Held:
		s.Log.InfoContext(ctx, "signup held", s.attempts.LogAttrs(&issued))
	default:
		s.Log.InfoContext(ctx, "signup accepted", s.attempts.LogAttrs(&issued))
	}
	return cmp.Or(err, refusal)
}

// admit narrows a request to the lists that are due and counts its mail, or says why it gets none.
func (s *Signups) admit(tx *txn.Tx, request *attempt.Request, visitor Visitor, start store.JobState) consent.Skip {
	cooldown := s.Cooldown
	// Held mail has bothered nobody, so a reader who comes back with a proof of work, or finds room, need not wait.
	overtakes := visitor.Solution != "" || start == store.Ready
	if visitor.Trust == APIClient || overtakes && repeatsHeld(tx, request) {
		cooldown = 0
	}
	if s.Blocked.Blocks(request.Address) {
		return consent.SkipBlocked
	}
	due, skip := tx.Subscriber(request.Address.Key).Due(request.Lists, cooldown, tx.Now)
	if skip != "" {
		return skip
	}
	request.Lists = due
	tally := s.tally(tx, request.Address, attempt.Newsletter)
	if tally.Wait(s.MailboxPerDay, tx.Now) > 0 {
		return consent.SkipMailboxLimit
	}
	if start != store.Ready {
		holdable := listsToHold(tx, request, start)
		if len(holdable) == 0 {
			return consent.SkipSurge
		}
		request.Lists = holdable
	}
	s.carryLists(tx, request)
	tally.Add(tx.Now)
	return ""
}

// OpenSignup issues a signup's attempt, in place of those that share a list with it.
func OpenSignup(tx *txn.Tx, d *draft, request attempt.Request, lifetime time.Duration) *attempt.Attempt {
	if !request.RequestedAt.IsZero() {
		request.Lists = stillWaiting(tx, &request)
	}
	a := issue(tx, d, attempt.Newsletter, request, lifetime)
	tx.EndSignups(tx.Subscriber(a.Address.Key).Open(a), attempt.Replaced)
	return a
}

// countRequest counts a request for a mail, and why it got none, if so.
func countRequest(tx *txn.Tx, flow attempt.Flow, request *attempt.Request, skip consent.Skip) {
	if request.Address.TestRun() != "" {
		return
	}
	count := funnel.Count{Step: funnel.Requested, Flow: flow, Lists: request.ListKeys(), Source: request.Source}
	if tx.Count(count); skip != "" {
		if count.Step, count.Detail = funnel.Skipped, string(skip); skip.IsThrottle() {
			count.Step = funnel.Throttled
		}
		tx.Count(count)
	}
}
