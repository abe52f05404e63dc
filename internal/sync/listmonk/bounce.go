package listmonk

import (
	"context"
	"time"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/listmonk"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/sync/listmonk/member"
)

// suppressions has the graver cause first.
var suppressions = []struct {
	kind  listmonk.BounceType
	cause consent.Suppression
}{{listmonk.Complaint, consent.Complaint}, {listmonk.HardBounce, consent.Bounce}}

// takeInBounce suppresses the address if a bounce or complaint lies behind a blocklisting, so that Assent's own mail
// stops too. It must come before the blocklisting's opt-out is stored, after which nothing is asked again.
func (r *syncRun) takeInBounce(ctx context.Context, seen member.Snapshot) *outbox.Failure {
	if len(seen) == 0 || !seen[0].Blocklisted {
		return nil
	}
	s, err := r.load(ctx)
	if err != nil || s == nil || s.Unsubscribed {
		return sync.OwnFailure(err)
	}
	for _, each := range suppressions {
		bounced, failure := r.client.HasBounced(ctx, seen[0].ID, each.kind, lastKnownToWork(s.Subscriber))
		if failure != nil {
			return failure
		}
		if bounced {
			report := optin.MailReport{To: r.address, Suppress: each.cause}
			return sync.OwnFailure(r.members.Subscribers.HandleMailReport(ctx, "", report))
		}
	}
	return nil
}

// lastKnownToWork is the time of the latest confirmation or lift, either of which outweighs an earlier bounce.
func lastKnownToWork(s *consent.Subscriber) time.Time {
	latest := s.SuppressionLiftedAt
	for _, subscription := range s.Subscriptions {
		if subscription.Basis == consent.DoubleOptIn && subscription.ConfirmedAt.After(latest) {
			latest = subscription.ConfirmedAt
		}
	}
	return latest
}
