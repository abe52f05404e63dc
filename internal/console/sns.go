package console

import (
	"context"

	"github.com/assent-mail/assent/internal/relay"
)

// snsRequests asks the operator to confirm the subscriptions through which Amazon SES reports bounces.
func (s *shell) snsRequests(ctx context.Context) (found []statement, err error) {
	pending, err := relay.PendingSubscriptions(ctx, s.Commits)
	for _, request := range pending {
		if !request.LeadsToAmazon() {
			found = append(found, say(wary, "A request to confirm Amazon SNS does not lead to Amazon",
				"Its link is “"+request.URL+"”.", "Do not open it unless you know it. Somebody else may have your key for bounces."))
			continue
		}
		ask := say(wary, "Amazon SES reports no bounces until you confirm",
			"Amazon asks whether to send Assent the topic “"+request.Topic+"”.", "Confirm it if it is yours.",
			"This notice stays until the topic’s first report.")
		ask.URL, ask.Link = request.URL, "Confirm at Amazon"
		found = append(found, ask)
	}
	return found, err
}
