package delivery

import (
	"context"
	"encoding/binary"
	"net/url"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
)

// DataLinkPath is where, under the origin, the link to a reader's own data leads.
const DataLinkPath = "/my-data/open"

// dataLinkLife is how long the link works.
const dataLinkLife = time.Hour

// dataLinks are the mails that let readers see or erase their own data.
func (m *Mailer) dataLinks(sender mail.Sender) outbox.Source {
	noList := func(*store.Job) string { return "" }
	return m.toSubscribers(store.DataLinkJob, noList, func(ctx context.Context, job *store.Job) outbox.Outcome {
		reader, err := m.Jobs.Store.SubscriberByID(ctx, job.SubjectID)
		switch {
		case store.UnlessNotFound(err) != nil:
			return localFailure(outbox.Deferred, "reading the subscriber failed: "+err.Error())
		case reader == nil:
			return outbox.Outcome{DecidedLocally: true}
		// The job stays for the operator to see, since the reader must be answered in another way.
		case reader.Suppressed != "":
			return localFailure(outbox.Broken, string(notSentSuppressed))
		case m.Jobs.Blocked.Blocks(reader.Address):
			return localFailure(outbox.Broken, string(notSentBlocked))
		}
		id, issued := freshDataLink(job, m.Jobs.Commits.Now())
		deadline := issued.Add(dataLinkLife)
		query := url.Values{"locale": {string(job.Payload)}, "token": {m.Jobs.Keys.SignDataLink(reader.ID, deadline)}}
		message, err := m.Composer.DataLink(mail.DataLink{
			MessageID: id.String(), To: reader.Address.Wire(), Locale: string(job.Payload), Date: issued, ExpiresAt: deadline,
			Link: m.Origin + DataLinkPath + "?" + query.Encode(),
		})
		if err != nil {
			return composeFailure(err)
		}
		return outbox.Outcome{Failure: sender.Send(ctx, message)}
	})
}

// freshDataLink issues the link anew each time that half of its life has been spent in the outbox, so nobody gets a
// dead one. In between, every try composes the same bytes under the same ID, which is the idempotency key at Resend.
func freshDataLink(job *store.Job, now time.Time) (messageID uuid.UUID, issued time.Time) {
	const step = dataLinkLife / 2
	waited := now.Sub(job.CreatedAt).Truncate(step)
	messageID = job.ID
	binary.BigEndian.PutUint32(messageID[12:], binary.BigEndian.Uint32(messageID[12:])+uint32(waited/step))
	return messageID, job.CreatedAt.Add(waited)
}
