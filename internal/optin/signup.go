package optin

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/sandbox"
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
	lists.Form
	Visitor
}

// Subscribe mails a confirmation link, where one is due. Like Resend and Renew,
// it tells only a LinkHolder whether one was: that would tell what is known of the address.
func (s *Signups) Subscribe(ctx context.Context, signup Signup) error {
	to, err := sandbox.ParseReachable(ctx, signup.Email)
	if err != nil {
		return err
	}
	if !signup.Consent {
		return input.Invalid("consent", "Consent is required: tick the box to agree.")
	}
	request := attempt.Request{Address: to, RequestIP: s.evidence(signup.IP), Locale: s.Lists.Language(signup.Form)}
	if err := s.addSignup(ctx, &request, signup.Form, signup.FirstName, signup.Source); err != nil {
		return err
	}
	return s.requestMail(ctx, to, signup.Visitor, nil, func(tx *txn.Tx) *attempt.Request {
		tx.EnsureSubscriber(to)
		return new(request)
	})
}

// addSignup checks what a form gave, and adds it to a request that has its language.
func (s *Signups) addSignup(ctx context.Context, request *attempt.Request, form lists.Form, firstName, source string) (err error) {
	request.Source, request.FirstName = input.Label(source), strings.TrimSpace(firstName)
	if err := cmp.Or(input.CheckText("first_name", request.FirstName, input.MaxText), input.CheckText("locale", form.Locale, input.MaxText),
		input.CheckText("source", source, input.MaxText), input.CheckText("form_version", form.FormVersion, input.MaxText)); err != nil {
		return err
	}
	request.Lists, err = s.Lists.WordingsShown(ctx, form, request.Locale)
	return err
}

// ResendConfirmation mails a new link for an unconfirmed signup to any of the lists, and ends the old link.
func (s *Signups) ResendConfirmation(ctx context.Context, email string, lists []string, visitor Visitor) error {
	to, err := input.ParseEmail(email)
	if err != nil {
		return err
	}
	asked, err := s.Lists.Requested(lists)
	if err != nil {
		return err
	}
	return s.requestMail(ctx, to, visitor, nil, func(tx *txn.Tx) *attempt.Request {
		subscriber := tx.Subscriber(to.Key)
		if subscriber == nil {
			return nil
		}
		var open []*attempt.Attempt
		for _, list := range asked {
			if subscription := subscriber.Subscription(list.Wording.List); subscription != nil && tx.Attempt(subscription.OpenSignup) != nil {
				open = append(open, tx.Attempt(subscription.OpenSignup))
			}
		}
		return s.repeat(subscriber, open, visitor.IP)
	})
}

// Renew mails a new link in place of one that ended unused. The caller has
// shown that it holds the old one.
func (s *Signups) Renew(ctx context.Context, id uuid.UUID, ip string) (*Link, error) {
	link, err := s.links.ByID(ctx, attempt.Newsletter, id)
	if err != nil || link.Status != consent.LinkRenewable {
		return link, err
	}
	to := link.Attempt.Address
	return link, s.requestMail(ctx, to, Visitor{IP: ip, Trust: LinkHolder}, []*attempt.Attempt{&link.Attempt}, func(tx *txn.Tx) *attempt.Request {
		subscriber, old := tx.Subscriber(to.Key), tx.Attempt(id)
		if old == nil || subscriber == nil || subscriber.LinkStatusOf(old, tx.Now) != consent.LinkRenewable {
			return nil
		}
		return s.repeat(subscriber, []*attempt.Attempt{old}, ip)
	})
}

// repeat asks again, in one request, what earlier signups asked, in the words that they showed.
func (s *Signups) repeat(subscriber *consent.Subscriber, earlier []*attempt.Attempt, ip string) *attempt.Request {
	slices.SortFunc(earlier, func(a, b *attempt.Attempt) int { return b.CreatedAt.Compare(a.CreatedAt) })
	var request attempt.Request
	for _, signup := range earlier {
		for _, wording := range subscriber.Unanswered(signup) {
			if s.Lists.Get(wording.List) != nil && !slices.Contains(request.ListKeys(), wording.List) {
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
func (s *Signups) carryLists(tx *txn.Tx, request *attempt.Request) {
	for _, wording := range tx.Subscriber(request.Address.Key).ListsToCarry(request.Lists, tx.Attempt, tx.Now) {
		if s.Lists.Get(wording.List) != nil {
			request.Lists = append(request.Lists, wording)
		}
	}
}

// stillWaiting narrows a request that is issued anew to the lists that still wait for it.
// A verification may have confirmed one of them while the mail waited, and the reader may have left it since.
func stillWaiting(tx *txn.Tx, request *attempt.Request) []attempt.Wording {
	subscriber := tx.Subscriber(request.Address.Key)
	return slices.DeleteFunc(slices.Clone(request.Lists), func(wording attempt.Wording) bool {
		subscription := subscriber.Subscription(wording.List)
		if subscription == nil {
			return true
		}
		open := tx.Attempt(subscription.OpenSignup)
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
func (s *Signups) explainSkip(tx *txn.Tx, request *attempt.Request, visitor Visitor, skip consent.Skip) error {
	if visitor.Trust != LinkHolder {
		return nil
	}
	notSent := &NotSentError{Reason: skip}
	if skip.IsThrottle() {
		notSent.RetryAfter = max(
			tx.Subscriber(request.Address.Key).CooldownLeft(request.Lists, s.Cooldown, tx.Now),
			s.tally(tx, request.Address, attempt.Newsletter).Wait(s.MailboxPerDay, tx.Now))
	}
	return notSent
}
