package sync

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
	"github.com/assent-mail/assent/internal/txn"
)

// BulkFile is one file for Resend's import.
type BulkFile struct {
	MadeAt time.Time `json:"made_at"`
	Lists  []string  `json:"lists"`
	// Targets tells whether the settings have changed since.
	Targets string `json:"targets"`
	// LastImport is the team's latest before this one, which is how it is found if the answer is lost.
	LastImport string `json:"last_import"`

	// SentAt and Rows are stored before the file leaves.
	SentAt   time.Time `json:"sent_at"`
	Rows     int       `json:"rows"`
	ImportID string    `json:"import_id"`

	// EndedAt is when it was seen that Resend will write no more. Whole says that it
	// made a contact of each row that it did not refuse, and Never that it took no file.
	EndedAt time.Time `json:"ended_at"`
	Whole   bool      `json:"whole"`
	Never   bool      `json:"never"`
}

// Exists is false for the zero file.
func (f BulkFile) Exists() bool { return !f.MadeAt.IsZero() }

// Enlist makes the subscribers the members of a new file, unless they have changed.
func (b *Bulk) Enlist(ctx context.Context, file BulkFile, subscribers []*contact.Subscriber) error {
	b.Round.File = file
	members := txn.Entries(bulkMembersEntry)
	if err := b.transact(ctx, members, func(tx *txn.Tx) { *txn.Entry[[]uuid.UUID](tx, bulkMembersEntry) = nil }); err != nil {
		return err
	}
	return b.change(ctx, subscribers, members, func(tx *txn.Tx, s *contact.Subscriber) {
		if b.Targets.ReleaseOptOuts(s); slices.Equal(b.Targets.BulkLists(s), file.Lists) {
			ids := txn.Entry[[]uuid.UUID](tx, bulkMembersEntry)
			*ids, s.Contact.InFile = append(*ids, s.ID), true
		}
	})
}

// Members reads those of the file who are neither erased nor settled.
func (b *Bulk) Members(ctx context.Context) (members []*contact.Subscriber, err error) {
	var ids []uuid.UUID
	if err := b.contacts.Commits.LoadEntry(ctx, bulkMembersEntry, &ids); err != nil {
		return nil, err
	}
	for group := range slices.Chunk(ids, txn.BulkSize) {
		some, err := b.contacts.readByID(ctx, group...)
		if err != nil {
			return nil, err
		}
		members = append(members, some...)
	}
	return slices.DeleteFunc(members, func(s *contact.Subscriber) bool { return !s.Contact.InFile }), nil
}

// EndFile has the opt-outs written again that the file may have landed on.
func (b *Bulk) EndFile(ctx context.Context) error {
	file := &b.Round.File
	members, err := b.Members(ctx)
	if err == nil {
		left := slices.DeleteFunc(members, func(s *contact.Subscriber) bool { return file.Never || contact.StillWants(s, file.Lists) })
		err = b.change(ctx, left, txn.Scope{}, func(_ *txn.Tx, s *contact.Subscriber) { contact.FileEnded(s, file.Lists) })
	}
	if err != nil {
		return err
	}
	file.EndedAt = b.contacts.Commits.Now()
	return b.Save(ctx, "")
}

// SettleFile lets the members go.
func (b *Bulk) SettleFile(ctx context.Context, members []*contact.Subscriber, result contact.FileResult) error {
	if err := b.change(ctx, members, txn.Scope{}, func(tx *txn.Tx, s *contact.Subscriber) {
		known := result
		if job := tx.SyncJob(s.Subscriber); job != nil && job.Lease != uuid.Nil { // it may be reading the topics as they were
			known = contact.FileResult{Never: result.Never}
		}
		b.Targets.LeaveFile(s, b.Round.File.Lists, known, tx.Now)
	}); err != nil {
		return err
	}
	b.Round.File = BulkFile{}
	return b.Save(ctx, "")
}

// ErasureMeetsFile is for a claimed job that erases contacts. A file that was made before the erasure can make
// them anew, so they are deleted at once, again when the file has ended, and again when it is settled.
// If there is such a file, postpone takes the place of finishing the job, and deleted says that no request is due.
func (s *Contacts) ErasureMeetsFile(ctx context.Context, claimed *store.Job) (postpone func(context.Context) error, deleted bool, err error) {
	var round BulkRound
	err = s.Commits.LoadEntry(ctx, bulkEntry, &round)
	round.CorrectTimes(s.Commits.Now())
	if err != nil || !round.File.Exists() || claimed.CreatedAt.Before(round.File.MadeAt) {
		return nil, false, err
	}
	phase := uuid.NewSHA1(bulkJobID, []byte(round.File.MadeAt.String()+round.File.EndedAt.String()))
	return func(ctx context.Context) error {
		return s.Commits.Do(ctx, txn.Jobs(claimed.ID), func(tx *txn.Tx) {
			if job := tx.LeasedJob(claimed); job != nil {
				job.Lease, job.RunAt, job.Tries, job.Problem, job.BatchID = uuid.Nil, tx.Now.Add(erasurePause), 0, "", phase
			}
		})
	}, claimed.BatchID == phase, nil
}
