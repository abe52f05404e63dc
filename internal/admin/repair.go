package admin

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"strings"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// Repairs is the operator's way out of a store.DamagedError.
type Repairs struct {
	Store   Store
	Commits *txn.Runner
	// IsDamagedJob picks the jobs that stop a command when they are damaged, and that cannot be discarded.
	IsDamagedJob func(*store.Job) bool
}

var errNoSuchEntry = input.Invalid("entry", "No entry that can be repaired has that name.")

// DamagedEntries names the entries that are not JSON. One that is JSON of the wrong shape shows only when it is used.
func (s *Repairs) DamagedEntries(ctx context.Context) (names []string, err error) {
	entries, err := s.Store.EntriesUnder(ctx, "")
	for _, entry := range entries {
		if entry.IsDamaged() {
			names = append(names, entry.Name)
		}
	}
	return names, err
}

// Entry is a key-value entry's value, or in base64 the payload of a job that cannot be opened.
func (s *Repairs) Entry(ctx context.Context, name string) (string, error) {
	if id, isJob := jobOfEntry(name); isJob {
		job, err := s.Store.Job(ctx, id)
		if err := store.UnlessNotFound(err); err != nil {
			return "", err
		} else if !s.IsDamagedJob(job) {
			return "", errNoSuchEntry
		}
		return base64.StdEncoding.EncodeToString(job.Payload), nil
	}
	entries, err := s.Store.EntriesUnder(ctx, name)
	if err != nil {
		return "", err
	}
	for _, entry := range entries {
		if entry.Name == name && name != store.HomeEntry { // that one is not JSON, and is for assent restore to change
			return entry.Value, nil
		}
	}
	return "", errNoSuchEntry
}

// ResetEntry deletes an entry.
func (s *Repairs) ResetEntry(ctx context.Context, name string) error {
	if _, err := s.Entry(ctx, name); err != nil {
		return err
	}
	if id, isJob := jobOfEntry(name); isJob {
		return s.Commits.Do(ctx, txn.Jobs(id).Alone(), func(tx *txn.Tx) {
			if s.IsDamagedJob(tx.Job(id)) {
				tx.DeleteJob(id)
			}
		})
	}
	return s.Commits.Do(ctx, txn.Entries(name).Alone(), func(tx *txn.Tx) { tx.DeleteEntries(name) })
}

// ReplaceEntry stores a value in place of a key-value entry's.
func (s *Repairs) ReplaceEntry(ctx context.Context, name, value string) error {
	if _, err := s.Entry(ctx, name); err != nil {
		return err
	}
	if _, isJob := jobOfEntry(name); isJob {
		return input.Invalid("value", "A job's payload is sealed, so it can only be reset.")
	}
	if !json.Valid([]byte(value)) {
		return input.Invalid("value", "The value must be JSON. Nothing was changed.")
	}
	return s.Commits.Do(ctx, txn.Entries(name).Alone(), func(tx *txn.Tx) {
		tx.ReplaceEntry(name, value)
	})
}

func jobOfEntry(name string) (id uuid.UUID, isJob bool) {
	text, prefixed := strings.CutPrefix(name, store.JobEntryPrefix)
	id, err := uuid.Parse(text)
	return id, prefixed && err == nil
}
