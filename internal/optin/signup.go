package optin

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// Signups mails confirmation links for the newsletters.
type Signups struct{ *shared }

// Signup is a request to join lists, which anybody can make for any address.
type Signup struct {
	Email     string
	Consent   bool
	FirstName string
	Source    string
	// Fields are the lists' extra fields by key, and Offer is the key of a download that the form promised.
	Fields map[string]string
	Offer  string
	// Replaces is the old address, in a change of address. Only a caller who may opt that out can set it.
	Replaces string
	lists.Form
	Visitor
}

// Subscribe mails a confirmation link, if one is due. Only a LinkHolder learns whether one was, by a NotSentError,
// because that reveals what is known of the address. The Hold is nil unless the allowance holds the mail back.
func (s *Signups) Subscribe(ctx context.Context, signup Signup) (*Hold, error) {
	to, err := parseReachable(ctx, signup.Email)
	if err != nil {
		return nil, err
	}
	if !signup.Consent {
		return nil, input.Invalid("consent", "Consent is required: tick the box to agree.")
	}
	request := attempt.Request{Origin: attempt.FromSignup, Address: to, Locale: s.Lists.Language(signup.Form)}
	if signup.Trust == Operator {
		request.Origin = attempt.FromOperator
	}
	if err := s.addSignup(ctx, &request, &signup); err != nil {
		return nil, err
	}
	return s.requestMail(ctx, &mailRequest{Request: request, isSignup: true, visitor: signup.Visitor})
}

// addSignup checks a signup's fields, and adds them to a request that already has its language.
func (s *Signups) addSignup(ctx context.Context, request *attempt.Request, signup *Signup) error {
	request.RequestIP = s.evidence(signup.IP)
	request.Source, request.FirstName = input.Label(signup.Source), strings.TrimSpace(signup.FirstName)
	err := cmp.Or(
		input.CheckText("first_name", request.FirstName, input.MaxText),
		input.CheckText("locale", signup.Locale, input.MaxText),
		input.CheckText("source", signup.Source, input.MaxText),
		input.CheckText("form_version", signup.FormVersion, input.MaxText))
	if err != nil {
		return err
	}
	asked, err := s.Lists.Requested(signup.Lists)
	if err != nil {
		return err
	}
	var badField, badOffer error
	request.Fields, badField = checkFields(asked, signup)
	request.Offers, badOffer = findOffer(asked, signup.Offer)
	request.MovedFrom, err = s.subscriberToReplace(ctx, signup.Replaces, request.Address)
	if err := cmp.Or(badField, badOffer, err); err != nil {
		return err
	}
	request.Lists, err = s.Lists.WordingsShown(ctx, signup.Form, request.Locale)
	return err
}

// mailRequest is a signup, a resend or a renewal on its way to a mail.
type mailRequest struct {
	attempt.Request
	visitor Visitor
	// isSignup says that the request is whole. Any other repeats earlier signups.
	isSignup bool
	// renews is the attempt whose link a renewal replaces.
	renews *attempt.Attempt
}

// outcome is what became of a mailRequest that the allowance let in. It has either a skip or an attempt.
type outcome struct {
	admitted admitted
	skip     consent.Skip
	issued   *attempt.Attempt
}

// requestMail runs every signup, resend and renewal. It always commits a write and takes
// the same time, so that neither reveals what is known of the address.
func (s *Signups) requestMail(ctx context.Context, asked *mailRequest) (*Hold, error) {
	timer := s.signupTime.start()
	defer timer.finish()

	to, draft := asked.Address, s.attempts.newDraft()
	counted := s.allowance.beginCount(asked.visitor, to, draft.id)
	scope := txn.Join(s.attempts.mailingScope(to), s.allowance.gateScope(asked.visitor, to, counted))
	if asked.renews != nil {
		scope.Add(txn.Attempts(asked.renews))
	}
	asked.KeyName = audit.AuthorOf(ctx).KeyName
	result, err := txn.Run(ctx, s.Commits, scope, func(tx *txn.Tx) (outcome, error) {
		admitted, err := s.allowance.gate(tx, asked.visitor, to, counted)
		if err != nil {
			return outcome{admitted: admitted}, err
		}
		return s.issueOrSkip(tx, asked, draft, admitted)
	})
	s.allowance.endCount(counted, result.admitted)
	timer.wasCostly = result.issued != nil

	switch {
	case result.skip != "":
		s.Log.InfoContext(ctx, "signup skipped", "address", s.Keys.Fingerprint(to.Key), "reason", result.skip)
	case errors.Is(err, ErrChallengeDue):
		s.Observe(funnel.Count{Step: funnel.Challenged, Flow: attempt.Newsletter})
	case err != nil:
	case result.issued.Mail.Delivery == attempt.Held:
		s.Log.InfoContext(ctx, "signup held", s.attempts.LogAttrs(result.issued))
	default:
		s.Log.InfoContext(ctx, "signup accepted", s.attempts.LogAttrs(result.issued))
	}
	if err != nil {
		return nil, err
	}
	return s.allowance.holdOf(to, result.admitted), nil
}

// issueOrSkip issues the attempt and queues its mail, or records why there is none.
func (s *Signups) issueOrSkip(tx *txn.Tx, asked *mailRequest, d *draft, admitted admitted) (outcome, error) {
	request, skip := s.complete(tx, asked)
	if skip == "" {
		skip = s.admit(tx, &request, asked.visitor, admitted.state)
	}
	countRequest(tx, attempt.Newsletter, &request, skip)
	if skip != "" {
		recordRefusal(tx, store.SignupSkipped, asked.Address, string(skip))
		if skip == consent.SkipSurge {
			admitted.replaces = mailedSignup(tx, &request)
		}
		return outcome{admitted: admitted, skip: skip}, s.explainSkip(tx, &request, asked.visitor, skip)
	}
	request.Admission = admitted.admission.String()
	a := openSignup(tx, d, request, s.Lists.LinkLifetime(request.Lists))
	if admitted.state != store.Ready {
		tx.Job(a.Mail.EventID).State, a.Mail.Delivery = admitted.state, attempt.Held
	}
	if isReal(a.Address) { // A test run's mails are counted, and nobody would confirm a second.
		tx.Subscriber(a.Address.Key).PlanReminder(a, s.remindAfter)
	}
	chargeTestRun(tx, a)
	return outcome{admitted: admitted, issued: new(*a)}, nil
}

// complete returns the whole request. A signup brings its own, and a resend or renewal repeats earlier signups.
func (s *Signups) complete(tx *txn.Tx, asked *mailRequest) (attempt.Request, consent.Skip) {
	to := asked.Address
	switch {
	case admitToTestRun(tx, to) != nil:
		return attempt.Request{Address: to}, consent.SkipTestRun
	case s.subscribers.keptSuppression(tx, to).IsInForce(): // An erased address must not be stored again.
		return attempt.Request{Address: to}, consent.SkipSuppressed
	case asked.isSignup:
		tx.EnsureSubscriber(to)
		return asked.Request, ""
	default:
		return s.repeat(tx, asked, signupsToRepeat(tx, asked)...)
	}
}
