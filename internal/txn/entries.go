package txn

import (
	"context"
	"encoding/json"
	"reflect"
	"slices"

	"github.com/assent-mail/assent/internal/store"
)

// Entry returns a key-value entry, decoded from JSON. Changes to it are stored with the transaction.
// An entry that was never set is zero, and one that cannot be decoded fails the command.
func Entry[T any](tx *Tx, name string) *T {
	require(slices.Contains(tx.scope.names.Entries, name), "Entries")
	if value, decoded := tx.set.entries[name]; decoded {
		return value.(*T)
	}
	value := new(T)
	if stored := tx.set.Entries[name]; stored != nil {
		tx.Fail(DecodeEntry(stored, value))
	}
	tx.set.entries[name] = value
	return value
}

// ReplaceEntry overwrites an entry's text without decoding it, which is how a damaged one is repaired.
func (tx *Tx) ReplaceEntry(name, text string) {
	require(slices.Contains(tx.scope.names.Entries, name), "Entries")
	if stored := tx.set.Entries[name]; stored != nil {
		stored.Value = text
	}
}

// DeleteEntries deletes entries, which need not be in the scope.
func (tx *Tx) DeleteEntries(names ...string) {
	tx.set.Erase.Entries = append(tx.set.Erase.Entries, names...)
	for _, name := range names {
		delete(tx.set.entries, name)
		delete(tx.set.Entries, name)
	}
}

// DecodeEntry returns a *store.DamagedError if the value is not JSON of the right shape.
func DecodeEntry(stored *store.Entry, into any) error {
	if json.Unmarshal([]byte(stored.Value), into) != nil {
		return &store.DamagedError{Entry: stored.Name}
	}
	return nil
}

func (set *workingSet) encodeEntries() {
	for name, value := range set.entries {
		text, _ := json.Marshal(value) // Entries hold only texts, numbers and times, which always encode.
		if stored := set.Entries[name]; stored != nil {
			stored.Value = string(text)
		} else if !reflect.ValueOf(value).Elem().IsZero() {
			set.Entries[name] = &store.Entry{Name: name, Value: string(text)}
		}
	}
}

// LoadEntry reads an entry outside any transaction. It leaves the value as it is if the entry was never set.
func (r *Runner) LoadEntry(ctx context.Context, name string, into any) error {
	text, err := r.db.Entry(ctx, name)
	if err != nil || text == "" {
		return err
	}
	return DecodeEntry(&store.Entry{Name: name, Value: text}, into)
}

// LoadRecentEntry is LoadEntry for background work that polls. It shares the read of the agenda,
// so it may miss what another process has written within the last store.AgendaLife.
func (r *Runner) LoadRecentEntry(ctx context.Context, name string, into any) error {
	agenda := r.db.Agenda(ctx, r.Now(), name)
	switch {
	case agenda == nil:
		return r.LoadEntry(ctx, name, into)
	case agenda.Entries[name] == nil:
		return nil
	}
	return DecodeEntry(agenda.Entries[name], into)
}

// SaveEntry writes an entry without its lock, for values where the last writer may win.
func (r *Runner) SaveEntry(ctx context.Context, name string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return r.db.SetEntry(ctx, name, string(text))
}
