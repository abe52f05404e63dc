package api

import (
	"context"

	"github.com/assent-mail/assent/internal/consent"
)

// These routes are for those who send their newsletter with another tool.

// maxEligibilityBody holds a thousand of the longest addresses, escaped.
const maxEligibilityBody = 1 << 20

type listSubscribersInput struct {
	List   string `query:"list"`
	Status string `query:"status" enum:"pending,confirmed,unsubscribed"`
	Paging
}

func (a *api) listSubscribers(ctx context.Context, in *listSubscribersInput) (*reply[List[Subscriber]], error) {
	page, err := in.byID()
	if err != nil {
		return nil, err
	}
	page.Limit = in.Limit
	found, more, err := a.Subscribers.Recipients(ctx, in.List, consent.Status(in.Status), page)
	show := func(s *consent.Subscriber) Subscriber { return a.showSubscriber(ctx, s) }
	return pageOf(found, more, show, func(s *consent.Subscriber) string { return s.ID.String() }), err
}

type eligibilityInput struct {
	Body struct {
		List   string   `json:"list"`
		Emails []string `json:"emails" maxItems:"1000" nullable:"false"`
	}
}

// Eligibilities are in the order of the addresses that were asked about.
type Eligibilities struct {
	Data []Eligibility `json:"data" nullable:"false"`
}

// Eligibility says whether a newsletter may go to one address.
type Eligibility struct {
	Email   string `json:"email"`
	Allowed bool   `json:"allowed"`
	Reason  string `json:"reason" enum:"confirmed,pending,unsubscribed,unsubscribed_globally,suppressed,not_subscribed,invalid_address"`
}

func (a *api) checkEligibility(ctx context.Context, in *eligibilityInput) (*reply[Eligibilities], error) {
	verdicts, err := a.Subscribers.Eligibility(ctx, in.Body.List, in.Body.Emails)
	data := make([]Eligibility, len(verdicts))
	for i, verdict := range verdicts {
		data[i] = Eligibility{in.Body.Emails[i], verdict == consent.Eligible, string(verdict)}
	}
	return &reply[Eligibilities]{Eligibilities{data}}, err
}
