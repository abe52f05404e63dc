package txn

import (
	"context"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/input"
)

// WebhookMemory is far longer than a provider retries a webhook.
const WebhookMemory = 30 * 24 * time.Hour

const webhookPrefix = "webhook "

// HandleWebhookOnce applies a provider's webhook unless its ID has been seen.
// If apply reports that the webhook was about nobody we know, nothing is stored of it.
func (r *Runner) HandleWebhookOnce(ctx context.Context, id string, scope Scope, apply func(*Tx) bool) error {
	if err := input.CheckText("svix-id", id, input.MaxText); err != nil {
		return err
	}
	id = webhookPrefix + id
	return r.Do(ctx, Join(scope, Once(id)), func(tx *Tx) {
		if tx.WasSeen(id) {
			return
		}
		known := apply(tx)
		if known {
			tx.MarkSeen(id, tx.Now.Add(WebhookMemory))
		}
	})
}

// UnhandledWebhooks returns those of the IDs that HandleWebhookOnce has not stored.
func (r *Runner) UnhandledWebhooks(ctx context.Context, ids []string) ([]string, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	var scope Scope
	for _, id := range ids {
		scope.Add(Once(webhookPrefix + id))
	}
	return Run(ctx, r, scope.DryRun(), func(tx *Tx) ([]string, error) {
		return slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return tx.WasSeen(webhookPrefix + id) }), nil
	})
}
