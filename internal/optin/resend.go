package optin

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/txn"
)

// ResendConfirmation mails a new link for an unconfirmed signup to any of the lists, and ends the old link.
// It answers as Subscribe does.
func (s *Signups) ResendConfirmation(ctx context.Context, email string, keys []string, visitor Visitor) (*Hold, error) {
	to, err := input.ParseEmail(email)
	if err != nil {
		return nil, err
	}
	lists, err := s.Lists.Requested(keys)
	if err != nil {
		return nil, err
	}
	request := attempt.Request{Origin: attempt.FromResend, Address: to}
	if visitor.Trust == Operator {
		request.Origin = attempt.FromOperator
	}
	for _, list := range lists {
		request.Lists = append(request.Lists, list.Wording)
	}
	return s.requestMail(ctx, &mailRequest{Request: request, visitor: visitor})
}

// Renew mails a new link in place of one that ended unused. The caller has shown that it holds the old one.
func (s *Signups) Renew(ctx context.Context, id uuid.UUID, ip string) (*Link, error) {
	link, err := s.links.ByID(ctx, attempt.Newsletter, id)
	if err != nil || link.Status != consent.LinkRenewable {
		return link, err
	}
	_, err = s.requestMail(ctx, &mailRequest{
		Request: attempt.Request{Origin: attempt.FromRenewal, Address: link.Attempt.Address},
		visitor: Visitor{IP: ip, Trust: LinkHolder},
		renews:  &link.Attempt,
	})
	return link, err
}

// repeat makes one request of what earlier signups asked for, in the wording that they showed.
func (s *Signups) repeat(tx *txn.Tx, asked *mailRequest, earlier ...*attempt.Attempt) (attempt.Request, consent.Skip) {
	subscriber := tx.Subscriber(asked.Address.Key)
	slices.SortFunc(earlier, func(a, b *attempt.Attempt) int { return b.CreatedAt.Compare(a.CreatedAt) })
	request := attempt.Request{Origin: asked.Origin, Address: asked.Address, KeyName: asked.KeyName}
	for _, signup := range earlier {
		for _, wording := range s.Lists.StillOffered(subscriber.Unanswered(signup)) {
			request.Fields, request.MovedFrom = request.Fields.Or(signup.Fields), cmp.Or(request.MovedFrom, signup.MovedFrom)
			request.Offers = request.Offers.With(signup.Offers.All()...)
			if !slices.Contains(request.ListKeys(), wording.List) {
				request.Lists = append(request.Lists, wording)
			}
		}
	}
	if len(request.Lists) == 0 {
		return request, consent.SkipNothingToResend
	}
	latest := earlier[0]
	request.Address, request.RequestIP = latest.Address, s.evidence(asked.visitor.IP)
	request.Locale, request.Source, request.FirstName = latest.Locale, latest.Source, latest.FirstName
	return request, ""
}

// signupsToRepeat returns a resend's open signups, or a renewal's old one if it can still be renewed.
func signupsToRepeat(tx *txn.Tx, asked *mailRequest) []*attempt.Attempt {
	subscriber := tx.Subscriber(asked.Address.Key)
	if subscriber == nil {
		return nil
	}
	if asked.renews == nil {
		return slices.DeleteFunc(openSignups(tx, &asked.Request), func(a *attempt.Attempt) bool { return a == nil })
	}
	old := tx.Attempt(asked.renews.ID)
	if old == nil || subscriber.LinkStatusOf(old, tx.Now) != consent.LinkRenewable {
		return nil
	}
	return []*attempt.Attempt{old}
}
