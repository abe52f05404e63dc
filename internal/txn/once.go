package txn

import (
	"context"
	"time"

	"github.com/assent-mail/assent/internal/input"
)

// webhookMemory is far longer than a provider retries a webhook.
const webhookMemory = 30 * 24 * time.Hour

// HandleWebhookOnce applies a provider's webhook unless its ID has been seen.
// If apply reports that the webhook was about nobody we know, nothing is stored of it.
func (r *Runner) HandleWebhookOnce(ctx context.Context, id string, scope Scope, apply func(*Tx) bool) error {
	if err := input.CheckText("svix-id", id, input.MaxText); err != nil {
		return err
	}
	id = "webhook " + id
	return r.Do(ctx, Join(scope, Once(id)), func(tx *Tx) {
		if tx.WasSeen(id) {
			return
		}
		known := apply(tx)
		if known {
			tx.MarkSeen(id, tx.Now.Add(webhookMemory))
		}
	})
}
