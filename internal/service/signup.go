package service

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
)

// Signup is a request to join lists, which anybody can make for any address.
type Signup struct {
	Email     string
	Consent   bool
	FirstName string
	Source    string
	Form
	Visitor
}

// Subscribe mails a confirmation link, where one is due. Like Resend and Renew,
// it tells only a LinkHolder whether one was: that would tell what is known of the address.
func (s *Service) Subscribe(ctx context.Context, signup Signup) error {
	to, err := parseReachable(ctx, signup.Email)
	if err != nil {
		return err
	}
	if !signup.Consent {
		return &FieldError{"consent", "Consent is required: tick the box to agree."}
	}
	request := attempt.Request{Address: to, RequestIP: s.evidence(signup.IP), Locale: s.Language(signup.Form)}
	if err := s.addSignup(ctx, &request, signup.Form, signup.FirstName, signup.Source); err != nil {
		return err
	}
	return s.requestMail(ctx, to, signup.Visitor, nil, func(st *state) *attempt.Request {
		st.ensureSubscriber(to)
		return new(request)
	})
}

// addSignup checks what a form gave, and adds it to a request that has its language.
func (s *Service) addSignup(ctx context.Context, request *attempt.Request, form Form, firstName, source string) (err error) {
	request.Source, request.FirstName = label(source), strings.TrimSpace(firstName)
	if err := cmp.Or(checkText("first_name", request.FirstName, maxText), checkText("locale", form.Locale, maxText),
		checkText("source", source, maxText), checkText("form_version", form.FormVersion, maxText)); err != nil {
		return err
	}
	request.Lists, err = s.shown(ctx, form, request.Locale)
	return err
}

// Resend mails a new link for an unconfirmed signup to any of the lists, and ends the old link.
func (s *Service) Resend(ctx context.Context, email string, lists []string, visitor Visitor) error {
	to, err := ParseEmail(email)
	if err != nil {
		return err
	}
	asked, err := s.listsAsked(lists)
	if err != nil {
		return err
	}
	return s.requestMail(ctx, to, visitor, nil, func(st *state) *attempt.Request {
		subscriber := st.Subscribers[to.Key]
		if subscriber == nil {
			return nil
		}
		var open []*attempt.Attempt
		for _, list := range asked {
			if subscription := subscriber.Subscription(list.Wording.List); subscription != nil && st.Attempts[subscription.OpenSignup] != nil {
				open = append(open, st.Attempts[subscription.OpenSignup])
			}
		}
		return s.repeat(subscriber, open, visitor.IP)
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
	return link, s.requestMail(ctx, to, Visitor{IP: ip, Trust: LinkHolder}, []uuid.UUID{id}, func(st *state) *attempt.Request {
		subscriber, old := st.Subscribers[to.Key], st.Attempts[id]
		if old == nil || subscriber == nil || subscriber.StandingOf(old, st.Now) != consent.Renewable {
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

// carryLists adds to a request the lists whose link it is about to end.
func (s *Service) carryLists(st *state, request *attempt.Request) {
	for _, wording := range st.Subscribers[request.Address.Key].ListsToCarry(request.Lists, st.Attempts, st.Now) {
		if s.list(wording.List) != nil {
			request.Lists = append(request.Lists, wording)
		}
	}
}

// stillWaiting narrows a request that is issued anew to the lists that still wait for it.
// A verification may have confirmed one of them while the mail waited, and the reader may have left it since.
func (st *state) stillWaiting(request *attempt.Request) []attempt.Wording {
	subscriber := st.Subscribers[request.Address.Key]
	return slices.DeleteFunc(slices.Clone(request.Lists), func(wording attempt.Wording) bool {
		subscription := subscriber.Subscription(wording.List)
		if subscription == nil {
			return true
		}
		open := st.Attempts[subscription.OpenSignup]
		return open == nil || !open.RequestedAt.Equal(request.RequestedAt)
	})
}

// NotSentError tells the holder of a mailed link why their request led to no mail.
type NotSentError struct {
	Reason consent.Skip
	// RetryAfter is zero where waiting does not help.
	RetryAfter time.Duration
}

func (e *NotSentError) Error() string { return "no mail was sent: " + string(e.Reason) }

// explainSkip returns nil for anyone but a LinkHolder, as the reason tells what is known of the address.
func (s *Service) explainSkip(st *state, request *attempt.Request, visitor Visitor, skip consent.Skip) error {
	if visitor.Trust != LinkHolder {
		return nil
	}
	notSent := &NotSentError{Reason: skip}
	if skip.IsThrottle() {
		notSent.RetryAfter = max(
			st.Subscribers[request.Address.Key].CooldownLeft(request.Lists, s.settings.Cooldown, st.Now),
			st.tally(request.Address, attempt.Newsletter).Wait(s.settings.MailboxPerDay, st.Now))
	}
	return notSent
}
