package client

import (
	"context"
	"iter"
	"net/url"
	"slices"
	"time"
)

// maxEligibility is how many addresses one request may ask about.
const maxEligibility = 1000

// SubscriptionStatus is a subscriber's status on a list.
type SubscriptionStatus string

// The states of a subscription.
const (
	SubscriptionPending      SubscriptionStatus = "pending"
	SubscriptionConfirmed    SubscriptionStatus = "confirmed"
	SubscriptionUnsubscribed SubscriptionStatus = "unsubscribed"
)

// Subscriber is an address and its status on each list.
type Subscriber struct {
	ID        string            `json:"id"`
	Email     string            `json:"email"`
	FirstName string            `json:"first_name"`
	Fields    map[string]string `json:"fields"`
	// Unsubscribed is the global opt-out.
	Unsubscribed bool `json:"unsubscribed"`
	// Suppressed is bounce or complaint for an address that must get no mail.
	Suppressed    string         `json:"suppressed"`
	Subscriptions []Subscription `json:"subscriptions"`
	// UnsubscribeURL leaves every list. Like a subscription's, it is empty unless the key has the scope send.
	UnsubscribeURL string `json:"unsubscribe_url"`
	// Erased is set by Unsubscribe for an address that had been erased, and was not stored again. ID is then all zeros.
	Erased bool `json:"erased"`
}

// Subscription is a subscriber's status on one list.
type Subscription struct {
	List   string             `json:"list"`
	Status SubscriptionStatus `json:"status"`
	// Basis is double_opt_in or imported, once there has been consent.
	Basis          string    `json:"basis"`
	ConfirmedAt    time.Time `json:"confirmed_at"`
	UnsubscribeURL string    `json:"unsubscribe_url"`
	// PolicyVersion is the one that was agreed to. It is empty for an import.
	PolicyVersion string `json:"policy_version"`
}

// ConsentEvent is a line of the ledger.
type ConsentEvent struct {
	ID string `json:"id"`
	// Action is opt_in, opt_out or imported.
	Action string `json:"action"`
	// List is empty in a global opt-out.
	List          string    `json:"list"`
	Source        string    `json:"source"`
	FormVersion   string    `json:"form_version"`
	PolicyVersion string    `json:"policy_version"`
	ConsentText   string    `json:"consent_text"`
	OccurredAt    time.Time `json:"occurred_at"`
	// ClaimedAt is the date that an imported file gave, if any. OccurredAt is then the time of the import.
	ClaimedAt time.Time `json:"claimed_at,omitzero"`
}

// Signup needs an Email and Consent, and Lists unless there is only one.
type Signup struct {
	Email string `json:"email"`
	// Consent is true only if the person ticked a box that showed the lists' wording.
	Consent bool     `json:"consent"`
	Lists   []string `json:"lists,omitempty"`
	// FormVersion is the label of the wording that the form showed. Without it, today's is recorded.
	FormVersion string `json:"form_version,omitempty"`
	FirstName   string `json:"first_name,omitempty"`
	Locale      string `json:"locale,omitempty"`
	// Source is where the form was. It is kept in the ledger.
	Source string `json:"source,omitempty"`
	// IP is the visitor's.
	IP string `json:"ip,omitempty"`
	// Fields are the answers to the lists' extra fields, by key.
	Fields map[string]string `json:"fields,omitempty"`
	// Replaces is the reader's old address, in a change of address.
	Replaces string `json:"replaces,omitempty"`
	// Offer is the key of the download that the form promised.
	Offer string `json:"offer,omitempty"`
}

// OptOut is from one list, or from all if List is empty.
type OptOut struct {
	Email  string `json:"email"`
	List   string `json:"list,omitempty"`
	Source string `json:"source,omitempty"`
}

// Eligibility says whether a newsletter may go to an address.
type Eligibility struct {
	Email   string `json:"email"`
	Allowed bool   `json:"allowed"`
	// Reason is confirmed, pending, unsubscribed, unsubscribed_globally, suppressed, not_subscribed or invalid_address.
	Reason string `json:"reason"`
}

type byEmail struct {
	Email string `json:"email"`
}

// Subscribe starts a double opt-in. It does not say whether a mail was due. It is not retried
// once it may have taken effect, as that would send a second mail and end the first one's link.
func (c *Client) Subscribe(ctx context.Context, signup Signup) error {
	r := post("/v1/subscriptions", signup)
	r.once = true
	_, err := call[struct{}](ctx, c, r)
	return err
}

// Unsubscribe records an opt-out, also for an address that is not known.
func (c *Client) Unsubscribe(ctx context.Context, optOut OptOut) (*Subscriber, error) {
	return call[Subscriber](ctx, c, post("/v1/unsubscribes", optOut))
}

// Subscriber returns the subscriber with the ID.
func (c *Client) Subscriber(ctx context.Context, id string) (*Subscriber, error) {
	return call[Subscriber](ctx, c, get("/v1/subscribers/"+segment(id)))
}

// SubscriberByEmail returns the subscriber with the address, however it is spelled.
func (c *Client) SubscriberByEmail(ctx context.Context, email string) (*Subscriber, error) {
	return call[Subscriber](ctx, c, post("/v1/subscribers/lookup", byEmail{email}))
}

// Subscribers yields subscribers, oldest first. An empty list or status matches any. It ends after an error.
func (c *Client) Subscribers(ctx context.Context, list string, status SubscriptionStatus) iter.Seq2[*Subscriber, error] {
	return c.SearchSubscribers(ctx, Search{List: list, Status: status})
}

// Ledger yields a subscriber's opt-ins and opt-outs, oldest first. It ends after an error.
func (c *Client) Ledger(ctx context.Context, subscriberID string) iter.Seq2[*ConsentEvent, error] {
	return each[ConsentEvent](ctx, c, "/v1/subscribers/"+segment(subscriberID)+"/events", url.Values{})
}

// Eligibility asks about any number of addresses, a thousand to a request, and answers in their order.
func (c *Client) Eligibility(ctx context.Context, list string, emails []string) ([]Eligibility, error) {
	verdicts := make([]Eligibility, 0, len(emails))
	for some := range slices.Chunk(emails, maxEligibility) {
		got, err := call[struct{ Data []Eligibility }](ctx, c,
			post("/v1/eligibility", map[string]any{"list": list, "emails": some}))
		if err != nil {
			return nil, err
		}
		verdicts = append(verdicts, got.Data...)
	}
	return verdicts, nil
}
