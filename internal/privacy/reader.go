package privacy

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/report"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// ReaderRequests lets readers get their own report, and erase themselves. An unsubscribe link gets forwarded
// with newsletters, so its holder can only ask for a data link, which is mailed to the reader and runs out soon.
type ReaderRequests struct {
	Store   Store
	Commits *txn.Runner
	Reports *Reports
	Eraser  *Eraser
	Blocked address.Blocklist
	// Cooldown and MailsPerDay are off at zero.
	Cooldown    time.Duration
	MailsPerDay int
}

// MailLink queues the mail with a data link. If it does not, the error is an *optin.NotSentError.
func (s *ReaderRequests) MailLink(ctx context.Context, reader *consent.Subscriber, language string) error {
	earlier, err := s.Store.Events(ctx, reader.ID, store.DataLinkRequested, store.Page{Limit: math.MaxInt32})
	if err != nil {
		return err
	}
	// Requests that arrive together have read the same events. They share this name, so only one of them sends a mail.
	turn := "data link after " + reader.ID.String()
	if len(earlier) > 0 {
		turn = "data link after " + earlier[len(earlier)-1].ID.String()
	}
	return s.Commits.Try(ctx, txn.Join(txn.Subscriber(reader.Address), txn.Once(turn)), func(tx *txn.Tx) error {
		current := tx.Subscriber(reader.Address.Key)
		if current == nil || current.ID != reader.ID || tx.WasSeen(turn) {
			return nil
		}
		if refusal := s.whyNoMail(current, earlier, tx.Now); refusal != nil {
			return refusal
		}
		tx.MarkSeen(turn, tx.Now.Add(time.Minute))
		tx.AddEvent(store.DataLinkRequested, current.Address, "")
		job := store.NewJob(store.NewID(), store.DataLinkJob, tx.Now)
		job.SubjectID, job.Payload = reader.ID, []byte(language)
		tx.QueueJob(job)
		return nil
	})
}

func (s *ReaderRequests) whyNoMail(reader *consent.Subscriber, earlier []*store.Event, now time.Time) *optin.NotSentError {
	today := slices.DeleteFunc(slices.Clone(earlier), func(e *store.Event) bool {
		return now.Sub(e.OccurredAt) >= attempt.CapWindow || consent.IsFuture(e.OccurredAt, now)
	})
	switch {
	case reader.Suppressed != "":
		return &optin.NotSentError{Reason: consent.SkipSuppressed}
	case s.Blocked.Blocks(reader.Address) || store.IsTestID(reader.ID):
		return &optin.NotSentError{Reason: consent.SkipBlocked}
	case len(today) == 0:
		return nil
	case s.MailsPerDay > 0 && len(today) >= s.MailsPerDay:
		wait := today[0].OccurredAt.Add(attempt.CapWindow).Sub(now)
		return &optin.NotSentError{Reason: consent.SkipMailboxLimit, RetryAfter: wait}
	}
	if wait := today[len(today)-1].OccurredAt.Add(s.Cooldown).Sub(now); wait > 0 && s.Cooldown > 0 {
		return &optin.NotSentError{Reason: consent.SkipCooldown, RetryAfter: min(wait, s.Cooldown)}
	}
	return nil
}

// Reader returns the subscriber whom a data link is for, or nil if they have been erased.
func (s *ReaderRequests) Reader(ctx context.Context, id uuid.UUID) (*consent.Subscriber, error) {
	reader, err := s.Store.SubscriberByID(ctx, id)
	return reader, store.UnlessNotFound(err)
}

var theReader = audit.Author{KeyName: "the reader", Via: audit.Reader}

// Report is the reader's own copy. The caller has checked their data link.
func (s *ReaderRequests) Report(ctx context.Context, reader *consent.Subscriber) (*report.AccessReport, error) {
	ctx = audit.Begin(ctx, theReader, "access-report", "The reader downloaded their data")
	found, err := s.Reports.Of(ctx, reader.Address.Typed, "")
	if err != nil {
		return nil, err
	}
	found.HideOthersData()
	return found, s.Store.StoreAuditLine(ctx)
}

// Erase erases the reader, keeping the fingerprint that stops an import from bringing them back.
// The caller has checked their data link.
func (s *ReaderRequests) Erase(ctx context.Context, reader *consent.Subscriber) error {
	ctx = audit.Begin(ctx, theReader, "erase", "The reader erased their data")
	_, err := s.Eraser.Erase(ctx, reader.Address.Typed, "", store.KeepFingerprint)
	return err
}
