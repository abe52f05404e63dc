package service

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/store"
)

// requestMail is the one road of every signup, resend and renewal. It always
// commits a write and takes the same time, so that neither tells anything.
// ask, which may look at the earlier attempts, returns nil if there is nothing to ask.
func (s *Service) requestMail(ctx context.Context, to address.Address, visitor Visitor, earlier []uuid.UUID, ask func(*state) *attempt.Request) error {
	var issued attempt.Attempt
	var skip consent.Skip
	var entered entry
	var refusal error
	end := s.signupTime.begin()
	defer func() { end(issued.Status != "") }()

	scope, draft := s.mailingScope(to), s.newDraft()
	scope.Add(new(s.gateScope(visitor, to)))
	scope.Attempts = earlier
	counted := s.surgeRequest(visitor, to, draft.id)
	err := s.commits.run(ctx, scope, func(st *state) {
		skip = ""
		entered, refusal = s.gate(st, visitor, to, counted)
		if refusal != nil {
			return
		}
		run, request := st.testRunOf(to), &attempt.Request{Address: to}
		if run != nil && run.admit(to, st.Now) != nil {
			skip = consent.SkipTestRun
		} else if s.keptSuppression(st, to).IsInForce() { // before ask, which would store the address again
			skip = consent.SkipSuppressed
		} else if asked := ask(st); asked == nil {
			skip = consent.SkipNothingToResend
		} else {
			request, skip = asked, s.admit(st, asked, visitor, entered.state)
		}
		if st.countRequest(attempt.Newsletter, request, skip); skip != "" {
			st.note(store.SignupSkipped, to, string(skip))
			refusal = s.explainSkip(st, request, visitor, skip)
			return
		}
		request.Admission = entered.admission.String()
		a := st.openSignup(draft, *request, s.lifetime(request.Lists))
		if entered.state != store.Ready {
			st.hold(a, entered.state)
		}
		if issued = *a; run != nil {
			run.spend(a)
		}
	})
	if err == nil && refusal == nil {
		s.reportHold(visitor, to, entered)
	}
	switch {
	case err != nil:
	case skip != "":
		s.log.InfoContext(ctx, "signup skipped", "address", s.keys.Fingerprint(to.Key), "reason", skip)
	case refusal != nil:
		s.Observe(funnel.Count{Step: funnel.Challenged, Flow: attempt.Newsletter})
	case issued.Mail.Delivery == attempt.Held:
		s.log.InfoContext(ctx, "signup held", s.about(&issued))
	default:
		s.log.InfoContext(ctx, "signup accepted", s.about(&issued))
	}
	return cmp.Or(err, refusal)
}

// admit narrows a request to the lists that are due and counts its mail, or says why it gets none.
func (s *Service) admit(st *state, request *attempt.Request, visitor Visitor, start store.JobState) consent.Skip {
	cooldown := s.settings.Cooldown
	// Held mail has bothered nobody, so a reader who comes back with a proof of work, or finds room, need not wait.
	overtakes := visitor.Solution != "" || start == store.Ready
	if visitor.Trust == OwnServer || overtakes && st.repeatsHeld(request) {
		cooldown = 0
	}
	if s.settings.Blocked.Blocks(request.Address) {
		return consent.SkipBlocked
	}
	due, skip := st.Subscribers[request.Address.Key].Due(request.Lists, cooldown, st.Now)
	if skip != "" {
		return skip
	}
	request.Lists = due
	tally := st.tally(request.Address, attempt.Newsletter)
	if tally.Wait(s.settings.MailboxPerDay, st.Now) > 0 {
		return consent.SkipMailboxLimit
	}
	if start != store.Ready {
		holdable := st.listsToHold(request, start)
		if len(holdable) == 0 {
			return consent.SkipSurge
		}
		request.Lists = holdable
	}
	s.carryLists(st, request)
	tally.Add(st.Now)
	return ""
}

// openSignup issues a signup's attempt, in place of those that share a list with it.
func (st *state) openSignup(d *draft, request attempt.Request, lifetime time.Duration) *attempt.Attempt {
	if !request.RequestedAt.IsZero() {
		request.Lists = st.stillWaiting(&request)
	}
	a := st.issue(d, attempt.Newsletter, request, lifetime)
	st.endSignups(st.Subscribers[a.Address.Key].Open(a), attempt.Replaced)
	return a
}
