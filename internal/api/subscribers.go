package api

import (
	"cmp"
	"context"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/signupform"
)

func (a *api) registerSubscribers() {
	route(a, access.Subscribe, "POST /v1/subscriptions", http.StatusAccepted, "subscribe",
		"Start a double opt-in for a visitor", a.subscribe, openToTestRuns, notAudited)
	route(a, access.Subscribe, "POST /v1/unsubscribes", http.StatusOK, "unsubscribe",
		"Record an opt-out", a.unsubscribe, openToTestRuns)
	route(a, access.Read, "POST /v1/subscribers/lookup", http.StatusOK, "lookup-subscriber",
		"Find a subscriber by address", a.lookupSubscriber, openToTestRuns, notAudited)
	route(a, access.Read, "GET /v1/subscribers", http.StatusOK, "list-subscribers",
		"List subscribers", a.listSubscribers, auditedHourly)
	route(a, access.Read, "POST /v1/eligibility", http.StatusOK, "check-eligibility",
		"Ask which addresses may get a list's newsletter", a.checkEligibility, auditedHourly,
		func(operation *huma.Operation) { operation.MaxBodyBytes = maxEligibilityBody })
	route(a, access.Bounces, "POST /v1/suppressions", http.StatusOK, "suppress",
		"Report a hard bounce or a complaint", a.suppress)
	route(a, access.Manage, "POST /v1/suppressions/lift", http.StatusOK, "lift-suppression",
		"Let mail go to a suppressed address again", a.liftSuppression)
	route(a, access.Read, "GET /v1/subscribers/{id}", http.StatusOK, "get-subscriber",
		"Read a subscriber", a.getSubscriber, openToTestRuns, notAudited)
	route(a, access.Read, "GET /v1/subscribers/{id}/events", http.StatusOK, "list-consent-events",
		"Read a subscriber's ledger", a.listConsentEvents, openToTestRuns, notAudited)
	route(a, access.Read, "GET /v1/subscribers/{id}/signups", http.StatusOK, "list-signups",
		"See what came of each signup for an address", a.listSignups, openToTestRuns, notAudited)
}

// Subscriber is an address and its status on each list.
type Subscriber struct {
	ID             string            `json:"id"`
	Email          string            `json:"email"`
	FirstName      *string           `json:"first_name"`
	Fields         map[string]string `json:"fields,omitempty" doc:"The lists' extra fields by key, once the reader has confirmed or was imported."`
	Unsubscribed   bool              `json:"unsubscribed" doc:"The global opt-out."`
	Suppressed     *string           `json:"suppressed" enum:"bounce,complaint" doc:"Such an address must get no mail."`
	Subscriptions  []Subscription    `json:"subscriptions" nullable:"false"`
	UnsubscribeURL string            `json:"unsubscribe_url,omitempty" doc:"Leaves every list. Only for a key with the scope send."`
	Erased         bool              `json:"erased,omitempty" doc:"After an opt-out or a lifting: the address was erased or never stored, and is not stored now. The ID is all zeros."`
	Sync           *Sync             `json:"sync,omitempty" doc:"In a read of one subscriber, present while a provider is behind the ledger. If both are, it is about one that has failed, if any."`
}

// Sync is the pending job that will update a subscriber at a provider.
type Sync struct {
	Provider string  `json:"provider" enum:"resend,listmonk"`
	Status   string  `json:"status" enum:"waiting,failed"`
	Problem  *string `json:"problem"`
}

// Subscription is a subscriber's status on one list.
type Subscription struct {
	List           string     `json:"list"`
	Status         string     `json:"status" enum:"pending,confirmed,unsubscribed"`
	Basis          *string    `json:"basis" enum:"double_opt_in,imported" doc:"How the latest consent was given. Null if none ever was."`
	PolicyVersion  *string    `json:"policy_version" doc:"That of the latest confirmation. Null after an import."`
	ConfirmedAt    *time.Time `json:"confirmed_at" doc:"The latest confirmation, also after an opt-out."`
	UnsubscribeURL string     `json:"unsubscribe_url,omitempty" doc:"For the newsletter's footer and its List-Unsubscribe header. Only for a key with the scope send."`
}

func (a *api) showSubscriber(ctx context.Context, s *consent.Subscriber) Subscriber {
	shown := Subscriber{
		ID: s.ID.String(), Email: s.Address.Typed, FirstName: textOrNull(s.FirstName), Unsubscribed: s.Unsubscribed,
		Suppressed: textOrNull(s.Suppressed), Subscriptions: []Subscription{}, UnsubscribeURL: a.unsubscribeURL(ctx, s, ""),
		Erased: s.ID == uuid.Nil,
	}
	for _, held := range s.Subscriptions {
		if held.Basis != "" && shown.Fields == nil { // An import stores the fields of unconfirmed readers too.
			shown.Fields = s.Fields.Map()
		}
		shown.Subscriptions = append(shown.Subscriptions, Subscription{
			List: held.List, Status: string(held.Status), Basis: textOrNull(held.Basis),
			PolicyVersion:  textOrNull(held.PolicyVersion),
			ConfirmedAt:    timeOrNull(held.ConfirmedAt),
			UnsubscribeURL: a.unsubscribeURL(ctx, s, held.List),
		})
	}
	return shown
}

func (a *api) unsubscribeURL(ctx context.Context, s *consent.Subscriber, list string) string {
	origin := a.linkOrigin(ctx)
	if origin == "" || s.ID == uuid.Nil {
		return ""
	}
	return origin + a.Subscribers.UnsubscribePath(s, list)
}

func (a *api) subscriberReply(ctx context.Context, s *consent.Subscriber, err error) (*reply[Subscriber], error) {
	if err != nil {
		return nil, err
	}
	return &reply[Subscriber]{a.showSubscriber(ctx, s)}, nil
}

// subscriberWithSync is subscriberReply plus the status of the sync, which only reads show.
func (a *api) subscriberWithSync(ctx context.Context, s *consent.Subscriber, err error) (*reply[Subscriber], error) {
	out, err := a.subscriberReply(ctx, s, err)
	if err != nil {
		return nil, err
	}
	statuses, err := a.Providers.Statuses(ctx, s)
	for _, status := range statuses {
		switch job, provider := status.Job, strings.ToLower(status.Provider); {
		case job == nil:
		case job.IsDead():
			out.Body.Sync = &Sync{provider, "failed", textOrNull(job.Problem)}
		case out.Body.Sync == nil:
			out.Body.Sync = &Sync{provider, "waiting", textOrNull(job.Problem)}
		}
	}
	return out, err
}

type subscribeInput struct {
	Body struct {
		signupform.SignupBody
		IP       string `json:"ip,omitempty" doc:"The visitor's IP address, kept with the signup."`
		Replaces string `json:"replaces,omitempty" doc:"The reader's old address. It leaves these lists when this one confirms."`
	}
}

func (a *api) subscribe(ctx context.Context, in *subscribeInput) (*reply[signupform.Accepted], error) {
	if err := checkIP("ip", in.Body.IP); err != nil {
		return nil, err
	}
	signup := in.Body.Signup(signupform.SourceAPI, "", optin.Visitor{IP: in.Body.IP, Trust: optin.APIClient})
	signup.Replaces = in.Body.Replaces
	_, err := a.Signups.Subscribe(ctx, signup) // An API client's mail is never held.
	return &reply[signupform.Accepted]{signupform.Accepted{Message: signupform.CheckInbox}}, err
}

func checkIP(field, text string) error {
	if ip, err := netip.ParseAddr(text); text != "" && (err != nil || ip.Zone() != "") {
		return httperror.InvalidField(field, field+" must be an IP address, without a port.")
	}
	return nil
}

type unsubscribeInput struct {
	Body struct {
		Email  string `json:"email"`
		List   string `json:"list,omitempty" minLength:"1" doc:"Leave it out for a global opt-out."`
		Source string `json:"source,omitempty" doc:"Where the reader left. It is kept in the ledger."`
	}
}

func (a *api) unsubscribe(ctx context.Context, in *unsubscribeInput) (*reply[Subscriber], error) {
	audit.Note(ctx, "list", cmp.Or(in.Body.List, "all"))
	after, err := a.Subscribers.Unsubscribe(ctx, in.Body.Email, in.Body.List,
		cmp.Or(strings.TrimSpace(in.Body.Source), signupform.SourceAPI))
	return a.subscriberReply(ctx, after, err)
}

type emailInput struct {
	Body struct {
		Email string `json:"email"`
	}
}

func (a *api) lookupSubscriber(ctx context.Context, in *emailInput) (*reply[Subscriber], error) {
	found, err := a.Subscribers.ByEmail(ctx, in.Body.Email)
	return a.subscriberWithSync(ctx, found, err)
}

func (a *api) getSubscriber(ctx context.Context, in *Identified) (*reply[Subscriber], error) {
	found, err := a.Subscribers.ByID(ctx, in.id())
	return a.subscriberWithSync(ctx, found, err)
}

type liftSuppressionInput struct {
	Body struct {
		Email  string `json:"email"`
		Reason string `json:"reason" minLength:"1" doc:"Why. It stays on the subscriber's record."`
	}
}

func (a *api) liftSuppression(ctx context.Context, in *liftSuppressionInput) (*reply[Subscriber], error) {
	after, err := a.Subscribers.LiftSuppression(ctx, in.Body.Email, in.Body.Reason)
	return a.subscriberReply(ctx, after, err)
}
