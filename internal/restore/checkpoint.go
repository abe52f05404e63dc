package restore

import (
	"context"

	"github.com/assent-mail/assent/internal/store"
)

const checkpointEntry = "recovery checkpoint"

// Checkpoint writes one new ID to the recovery log's file and then to the database. A backup that holds the ID
// can thereby tell that a file reaches back to before it was taken, even if nobody has left since.
func (s *Restorer) Checkpoint(ctx context.Context) error {
	id := store.NewID().String()
	file := s.RecoveryLog.File
	file.Append(s.RecoveryLog.encode(record{recordKey{kind: checkpointRecord, subject: id}, s.Commits.Now()}))
	if err := file.Flush(); err != nil {
		return err
	}
	return s.Commits.SaveEntry(ctx, checkpointEntry, id)
}

// ReachBack reports whether the records come from a file that was being written when the backup was taken.
func (s *Restorer) ReachBack(ctx context.Context, records *Records) (bool, error) {
	var id string
	err := s.Commits.LoadEntry(ctx, checkpointEntry, &id)
	_, found := records.latest[recordKey{kind: checkpointRecord, subject: id}]
	return found, err
}
