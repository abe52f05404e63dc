package console

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/signupform"
	"github.com/assent-mail/assent/internal/store"
)

// resendForms send a reader a confirmation mail.
type resendForms struct{ *shell }

func (p *resendForms) routes() []route {
	return []route{post("/resend", access.Subscribe, p.aboutAddress(p.resend))}
}

// resend repeats the open signups, or else starts one for the list that the operator chose.
// It looks up the outcome afterwards, because the commands do not reveal whether they sent a mail.
func (p *resendForms) resend(v *visit, h *privacy.History) (err error) {
	open, chosen, operator := p.openLists(h), v.field("list"), optin.Visitor{Trust: optin.Operator}
	v.describe("Send a new confirmation mail", h.ID())
	switch {
	case h.ID() == uuid.Nil:
		return errNoSuchPerson
	case chosen == "" && len(open) > 0:
		_, err = p.Signups.ResendConfirmation(v.ctx, h.Address.Typed, open, operator)
	case slices.ContainsFunc(p.listsToOffer(h), func(list option) bool { return list.Key == chosen }):
		_, err = p.Signups.Subscribe(v.ctx, optin.Signup{
			Email: h.Address.Typed, Consent: true, Source: signupform.SourceConsole, Visitor: operator,
			Form: lists.Form{Lists: []string{chosen}, Locale: h.Subscriber.Locale},
		})
	default:
		return p.redirect(v, readerPath(h), warning("No mail was sent: no signup is waiting to be confirmed."))
	}
	if err != nil {
		return err
	}
	after, err := p.Records.History(v.ctx, h.Address)
	if err != nil {
		return err
	}
	if latestAttempt(after) != latestAttempt(h) {
		return p.redirect(v, readerPath(h), success("A new confirmation mail is on its way. Only its link works now."))
	}
	why := ""
	for _, event := range after.Events {
		if event.Type == store.SignupSkipped {
			why = p.skipInWords(consent.Skip(event.Detail))
		}
	}
	return p.redirect(v, readerPath(h), warning(prose("No mail was sent.", why)))
}

// openLists are those that a new confirmation mail would be about.
func (s *shell) openLists(h *privacy.History) (keys []string) {
	if h.Subscriber != nil {
		for _, held := range h.Subscriber.Subscriptions {
			isDownload := func(a *attempt.Attempt) bool { return a.ID == held.OpenSignup && a.Mode == attempt.OfferOnly }
			if held.IsOpen() && s.Lists.GetActive(held.List) != nil && !slices.ContainsFunc(h.Attempts, isDownload) {
				keys = append(keys, held.List)
			}
		}
	}
	return keys
}

// listsToOffer are those that the operator can send a confirmation mail for, although no signup is open. A signup that
// got no mail does not record its lists, so the operator chooses. One that the reader has left since is not offered.
func (s *shell) listsToOffer(h *privacy.History) (offered []option) {
	if h.Subscriber == nil {
		return nil
	}
	askedAt, liftedAt := lastUnmailedSignup(h), h.Subscriber.SuppressionLiftedAt
	for _, list := range s.Lists.Current().Active {
		held := h.Subscriber.Subscription(list.Key)
		if held != nil && (held.Status == consent.Confirmed || held.IsOpen()) {
			continue
		}
		leftAt := lastOptOut(h, list.Key)
		neverLeft := leftAt.IsZero() && !h.Subscriber.Unsubscribed && (held == nil || held.Status == consent.Pending)
		if askedAt.After(leftAt) || neverLeft && !liftedAt.IsZero() {
			offered = append(offered, option{list.Key, list.Name})
		}
	}
	return offered
}

// lastUnmailedSignup is when the daily cap or a suppression last stopped a request, unless a mail has been made since.
func lastUnmailedSignup(h *privacy.History) (at time.Time) {
	for _, event := range h.Events {
		skip := consent.Skip(event.Detail)
		if event.Type == store.SignupSkipped && (skip == consent.SkipMailboxLimit || skip == consent.SkipSuppressed) {
			at = event.OccurredAt
		}
	}
	for _, a := range h.Attempts {
		if len(a.Lists) > 0 && a.RequestedAt.After(at) {
			return time.Time{}
		}
	}
	return at
}

func lastOptOut(h *privacy.History, list string) (at time.Time) {
	for _, line := range h.Ledger {
		if line.Action == consent.OptOut && (line.List == list || line.List == "") {
			at = line.OccurredAt
		}
	}
	return at
}

func latestAttempt(h *privacy.History) uuid.UUID {
	if len(h.Attempts) == 0 {
		return uuid.Nil
	}
	return h.Attempts[len(h.Attempts)-1].ID
}
