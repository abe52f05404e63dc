package resend

import (
	"context"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
)

// Status implements sync.Provider.
func (c *Contacts) Status(ctx context.Context, subscriber *consent.Subscriber) (status sync.Status, err error) {
	status.Provider = store.Resend
	if status.WrittenLists, err = c.WrittenLists(ctx, subscriber); err != nil {
		return status, err
	}
	status.Job, err = c.SyncJobOf(ctx, subscriber.ID)
	return status, err
}

// ReadyJobs implements sync.Syncer.
func (s *Syncer) ReadyJobs(ctx context.Context) ([]uuid.UUID, error) {
	return sync.ReadyJobs(ctx, s.contacts.Store, store.ResendKinds)
}
