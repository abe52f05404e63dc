package relay

import (
	"context"
	"regexp"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/txn"
)

const (
	subscriptionsEntry = "sns-subscriptions"
	// subscriptionLife is how long SNS accepts a confirmation.
	subscriptionLife  = 48 * time.Hour
	mostSubscriptions = 10
)

// Subscription is a request of Amazon SNS that waits for the operator. Assent never opens its link, as whoever
// can post a webhook could then make the server call any address.
type Subscription struct {
	Topic      string    `json:"topic"`
	URL        string    `json:"url"`
	ReceivedAt time.Time `json:"received_at"`
}

var snsURL = regexp.MustCompile(`^https://sns\.[a-z]{2}(-[a-z]+)+-\d+\.amazonaws\.com(\.cn)?/`)

// LeadsToAmazon reports whether the link is safe to offer.
func (s Subscription) LeadsToAmazon() bool { return snsURL.MatchString(s.URL) }

// PendingSubscriptions are those that have not expired, and whose topics have sent nothing since.
func PendingSubscriptions(ctx context.Context, commits *txn.Runner) (pending []Subscription, err error) {
	err = commits.LoadEntry(ctx, subscriptionsEntry, &pending)
	hasExpired := func(s Subscription) bool { return commits.Now().Sub(s.ReceivedAt) > subscriptionLife }
	return slices.DeleteFunc(pending, hasExpired), err
}

// followSubscription stores a topic's request, or removes it once a notification shows that it was confirmed.
func followSubscription(ctx context.Context, commits *txn.Runner, topic, subscribeURL string) error {
	isOfTopic := func(s Subscription) bool { return s.Topic == topic }
	if subscribeURL == "" {
		pending, err := PendingSubscriptions(ctx, commits)
		if err != nil || !slices.ContainsFunc(pending, isOfTopic) {
			return err
		}
	}
	return commits.Do(ctx, txn.Entries(subscriptionsEntry), func(tx *txn.Tx) {
		stored := txn.Entry[[]Subscription](tx, subscriptionsEntry)
		all := slices.DeleteFunc(*stored, isOfTopic)
		if subscribeURL != "" {
			all = append(all, Subscription{topic, subscribeURL, tx.Now})
		}
		*stored = all[max(len(all)-mostSubscriptions, 0):]
	})
}
