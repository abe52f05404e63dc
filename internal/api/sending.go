package api

import (
	"context"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/optin"
)

// These routes are for those who send their newsletter with another tool.

// maxEligibilityBody holds a thousand of the longest addresses, escaped.
const maxEligibilityBody = 1 << 20

// SubscriberFilters narrow a listing or an export. One subscription must pass all that are about subscriptions.
type SubscriberFilters struct {
	Q             string `query:"q" doc:"A part of the address or of the first name, in any case."`
	List          string `query:"list"`
	Status        string `query:"status" enum:"pending,confirmed,unsubscribed"`
	Source        string `query:"source" doc:"The source of the signup, or import:file."`
	PolicyVersion string `query:"policy_version" doc:"The policy under which the subscription was last confirmed."`
	Since         string `query:"since" doc:"The subscription got its status on this day (UTC) or at this time, or later."`
	Until         string `query:"until" doc:"The subscription got its status by the end of this day (UTC), or before this time."`
	Suppressed    string `query:"suppressed" enum:"true,false" doc:"Whether the address has bounced or complained."`
}

func (f *SubscriberFilters) search() optin.Search {
	return optin.Search{
		Text: f.Q, List: f.List, Status: f.Status, Source: f.Source, PolicyVersion: f.PolicyVersion,
		Since: f.Since, Until: f.Until, Suppressed: f.Suppressed,
	}
}

type listSubscribersInput struct {
	SubscriberFilters
	Order string `query:"order" enum:"oldest,newest" default:"oldest" doc:"By when the address was first stored."`
	Paging
}

func (a *api) listSubscribers(ctx context.Context, in *listSubscribersInput) (*reply[List[Subscriber]], error) {
	page, err := in.byID()
	if err != nil {
		return nil, err
	}
	filter, err := a.Subscribers.Filter(in.search())
	if err != nil {
		return nil, err
	}
	page.Limit, filter.NewestFirst = in.Limit, in.Order == "newest"
	found, more, err := a.Subscribers.Recipients(ctx, filter, page)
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
