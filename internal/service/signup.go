package service

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// Signup is a request to join lists, which anybody can make for any address.
type Signup struct {
	Email     string
	Consent   bool
	Lists     []string
	FirstName string
	Locale    string
	Source    string
	IP        string
	// Trusted signups come from the operator's own server, and have no cooldown.
	Trusted bool
}

// Subscribe mails a confirmation link, where one is due. Like Resend and Renew,
// it does not say whether one was: that would tell what is known of the address.
func (s *Service) Subscribe(ctx context.Context, signup Signup) error {
	to, err := ParseEmail(signup.Email)
	if err != nil {
		return err
	}
	if !signup.Consent {
		return &FieldError{"consent", "Consent is required: tick the box to agree."}
	}
	lists, err := s.wordings(signup.Lists)
	request := attempt.Request{
		Address: to, RequestIP: s.evidence(signup.IP), Locale: signup.Locale,
		Lists: lists, Source: label(signup.Source), FirstName: strings.TrimSpace(signup.FirstName),
	}
	if err := cmp.Or(err, checkText("first_name", request.FirstName, maxText),
		checkText("locale", signup.Locale, maxText), checkText("source", signup.Source, maxText)); err != nil {
		return err
	}
	cooldown := s.settings.Cooldown
	if signup.Trusted {
		cooldown = 0
	}
	return s.requestMail(ctx, to, s.mailingScope(to), cooldown, func(st *state) *attempt.Request {
		st.ensureSubscriber(to)
		return new(request)
	})
}

// Resend mails a new link for an unconfirmed signup to any of the lists, and ends the old link.
func (s *Service) Resend(ctx context.Context, email string, lists []string, ip string) error {
	to, err := ParseEmail(email)
	if err != nil {
		return err
	}
	asked, err := s.wordings(lists)
	if err != nil {
		return err
	}
	return s.requestMail(ctx, to, s.mailingScope(to), s.settings.Cooldown, func(st *state) *attempt.Request {
		subscriber := st.Subscribers[to.Key]
		if subscriber == nil {
			return nil
		}
		var open []*attempt.Attempt
		for _, wording := range asked {
			if subscription := subscriber.Subscription(wording.List); subscription != nil && st.Attempts[subscription.OpenSignup] != nil {
				open = append(open, st.Attempts[subscription.OpenSignup])
			}
		}
		return s.repeat(subscriber, open, ip)
	})
}

// Renew mails a new link in place of one that ended unused. The caller has
// shown that it holds the old one.
func (s *Service) Renew(ctx context.Context, id uuid.UUID, ip string) (*Link, error) {
	link, err := s.LinkByID(ctx, attempt.Newsletter, id)
	if err != nil || link.Standing != consent.Renewable {
		return link, err
	}
	to := link.Attempt.Address
	scope := s.mailingScope(to)
	scope.Attempts = []uuid.UUID{id}
	return link, s.requestMail(ctx, to, scope, s.settings.Cooldown, func(st *state) *attempt.Request {
		subscriber, old := st.Subscribers[to.Key], st.Attempts[id]
		if old == nil || subscriber.StandingOf(old, st.Now) != consent.Renewable {
			return nil
		}
		return s.repeat(subscriber, []*attempt.Attempt{old}, ip)
	})
}

// repeat asks again, in one request, what earlier signups asked, in the words that they showed.
func (s *Service) repeat(subscriber *consent.Subscriber, earlier []*attempt.Attempt, ip string) *attempt.Request {
	slices.SortFunc(earlier, func(a, b *attempt.Attempt) int { return b.CreatedAt.Compare(a.CreatedAt) })
	var request attempt.Request
	for _, signup := range earlier {
		for _, wording := range subscriber.Unanswered(signup) {
			if s.list(wording.List) != nil && !slices.Contains(request.ListKeys(), wording.List) {
				request.Lists = append(request.Lists, wording)
			}
		}
	}
	if len(request.Lists) == 0 {
		return nil
	}
	latest := earlier[0]
	request.Address, request.RequestIP = latest.Address, s.evidence(ip)
	request.Locale, request.Source, request.FirstName = latest.Locale, latest.Source, latest.FirstName
	return &request
}

// requestMail is the one road of every signup, resend and renewal. It always
// commits a write and takes the same time, so that neither tells anything.
func (s *Service) requestMail(ctx context.Context, to address.Address, scope store.Scope, cooldown time.Duration, ask func(*state) *attempt.Request) error {
	var issued attempt.Attempt
	var skip consent.Skip
	end := s.signupTime.begin()
	defer func() { end(issued.Status != "") }()
	draft := s.newDraft()
	err := s.commits.run(ctx, scope, func(st *state) {
		request := ask(st)
		if skip = s.admit(st, request, cooldown); skip != "" {
			st.note(store.SignupSkipped, to, string(skip))
			return
		}
		issued = *st.openSignup(draft, *request, s.lifetime(request.Lists))
	})
	switch {
	case err != nil:
	case skip != "":
		s.log.InfoContext(ctx, "signup skipped", "address", s.keys.Fingerprint(to.Key), "reason", skip)
	default:
		s.log.InfoContext(ctx, "signup accepted", s.about(&issued))
	}
	return err
}

// admit narrows a request to the lists that are due and counts its mail, or says why it gets none.
func (s *Service) admit(st *state, request *attempt.Request, cooldown time.Duration) (skip consent.Skip) {
	if request == nil {
		return consent.SkipNothingToResend
	}
	if request.Lists, skip = st.Subscribers[request.Address.Key].Due(request.Lists, cooldown, st.Now); skip != "" {
		return skip
	}
	tally := st.tally(request.Address, attempt.Newsletter)
	if tally.Wait(s.settings.MailboxPerDay, st.Now) > 0 {
		return consent.SkipMailboxLimit
	}
	tally.Add(st.Now)
	return ""
}

// openSignup issues a signup's attempt, in place of those that share a list with it.
func (st *state) openSignup(d *draft, request attempt.Request, lifetime time.Duration) *attempt.Attempt {
	a := st.issue(d, attempt.Newsletter, request, lifetime)
	st.endAttempts(st.Subscribers[a.Address.Key].Open(a), attempt.Replaced)
	return a
}
