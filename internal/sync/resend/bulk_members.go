package resend

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/sync/resend/contact"
	"github.com/assent-mail/assent/internal/txn"
)

// bulkFile is one file for Resend's import.
type bulkFile struct {
	MadeAt time.Time `json:"made_at"`
	Lists  []string  `json:"lists"`
	// Targets shows whether the settings have changed since.
	Targets string `json:"targets"`
	// LastImport is the team's latest before this one, which is how it is found if the answer is lost.
	LastImport string `json:"last_import"`

	// SentAt and Rows are stored before the file leaves.
	SentAt   time.Time `json:"sent_at"`
	Rows     int       `json:"rows"`
	ImportID string    `json:"import_id"`

	// EndedAt is when we saw that Resend will write no more.
	EndedAt time.Time `json:"ended_at"`
	// Whole says that Resend made a contact of each row that it did not refuse, and Never that it took no file.
	Whole bool `json:"whole"`
	Never bool `json:"never"`
}

// exists is false for the zero file.
func (f bulkFile) exists() bool { return !f.MadeAt.IsZero() }

// beginFile makes the subscribers the members of a new file, unless they have changed.
func (b *bulkRun) beginFile(ctx context.Context, file bulkFile, subscribers []*contact.Subscriber) error {
	b.round.File = file
	members := txn.Entries(bulkMembersEntry)
	err := b.transact(ctx, members, func(tx *txn.Tx) { *txn.Entry[[]uuid.UUID](tx, bulkMembersEntry) = nil })
	if err != nil {
		return err
	}
	return b.change(ctx, subscribers, members, func(tx *txn.Tx, s *contact.Subscriber) {
		b.targets.ReleaseOptOuts(s)
		if slices.Equal(b.targets.BulkLists(s), file.Lists) {
			ids := txn.Entry[[]uuid.UUID](tx, bulkMembersEntry)
			*ids, s.Contact.InFile = append(*ids, s.ID), true
		}
	})
}

// members reads those of the file who are neither erased nor settled.
func (b *bulkRun) members(ctx context.Context) (members []*contact.Subscriber, err error) {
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

// endFile has the opt-outs written again that the file may have landed on.
func (b *bulkRun) endFile(ctx context.Context) error {
	file := &b.round.File
	members, err := b.members(ctx)
	if err == nil {
		left := slices.DeleteFunc(members, func(s *contact.Subscriber) bool {
			return file.Never || contact.StillWants(s, file.Lists)
		})
		err = b.change(ctx, left, txn.Scope{}, func(_ *txn.Tx, s *contact.Subscriber) { contact.FileEnded(s, file.Lists) })
	}
	if err != nil {
		return err
	}
	file.EndedAt = b.contacts.Commits.Now()
	return b.save(ctx, "")
}

// releaseMembers records what the file has done for each member, and hands the rest to their own jobs.
func (b *bulkRun) releaseMembers(ctx context.Context, members []*contact.Subscriber, result contact.FileResult) error {
	if err := b.change(ctx, members, txn.Scope{}, func(tx *txn.Tx, s *contact.Subscriber) {
		known := result
		if job := tx.SyncJob(s.Subscriber); job != nil && job.Lease != uuid.Nil {
			// A running job may have read the topics before the file landed.
			known = contact.FileResult{Never: result.Never}
		}
		b.targets.LeaveFile(s, b.round.File.Lists, known, tx.Now)
	}); err != nil {
		return err
	}
	b.round.File = bulkFile{}
	return b.save(ctx, "")
}
