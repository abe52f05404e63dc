package txn

import (
	"cmp"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/store"
)

// Tx is one command's view of a transaction. Asking it for a record outside the command's scope panics, which
// fails that command alone. Such a record would otherwise look missing, or be there only by another command's luck.
type Tx struct {
	// Now is the database's time, read after the locks were taken.
	Now time.Time

	set   *workingSet
	scope *Scope

	subscribers, consents, fingerprints, suppressions nameSet[string]
	attempts, jobs                                    nameSet[uuid.UUID]
}

// workingSet is what the commands of one transaction share.
type workingSet struct {
	*store.State
	// signupOwners has the address key of each attempt that is new, or that was loaded as an open signup.
	signupOwners map[uuid.UUID]string
	// entries are the key-value entries that have been decoded, by name.
	entries map[string]any

	queued         []*store.Job
	newMail        []*Mail
	counts         []funnel.Count
	consentChanged map[*consent.Subscriber]bool
	newlyKept      []consent.KeptSuppression
	keptOptOuts    []string
	refused        []*store.Request
	cause          Cause
	kept           store.Keep
	failure        error
}

func newWorkingSet(loaded *store.State) *workingSet {
	set := &workingSet{
		State: loaded, signupOwners: map[uuid.UUID]string{},
		entries: map[string]any{}, consentChanged: map[*consent.Subscriber]bool{},
	}
	for key, subscriber := range loaded.Subscribers {
		for _, subscription := range subscriber.Subscriptions {
			if subscription.IsOpen() {
				set.signupOwners[subscription.OpenSignup] = key
			}
		}
	}
	return set
}

func newTx(set *workingSet, scope *Scope) *Tx {
	tx, names := &Tx{Now: set.Now, set: set, scope: scope}, &scope.names
	tx.subscribers.names, tx.consents.names = names.Subscribers, names.SyncJobsOf
	tx.fingerprints.names, tx.suppressions.names = names.Fingerprints, names.Suppressions
	tx.attempts.names, tx.jobs.names = names.Attempts, names.Jobs
	return tx
}

// require does not name the record, because the message is logged.
func require(covered bool, constructor string) {
	if !covered {
		panic("the command's scope lacks txn." + constructor + " for a record that it uses")
	}
}

// Fail rolls the transaction back, and makes this command fail with the error. The others in its group run again.
func (tx *Tx) Fail(err error) { tx.set.failure = cmp.Or(tx.set.failure, err) }

// Count counts a step of the funnel that the changed records alone do not show.
func (tx *Tx) Count(count funnel.Count) { tx.set.counts = append(tx.set.counts, count) }

// WasSeen reports whether MarkSeen has been called for the ID.
func (tx *Tx) WasSeen(id string) bool {
	require(slices.Contains(tx.scope.names.Seen, id), "Once")
	return tx.set.Seen[id] != nil
}

// MarkSeen remembers an ID until the given time.
func (tx *Tx) MarkSeen(id string, until time.Time) {
	if !tx.WasSeen(id) {
		tx.set.Seen[id] = &store.Seen{ID: id, KeptUntil: until}
	}
}

// Cause says why a transaction has opt-outs and suppressions.
type Cause int

// The causes.
const (
	// Live ones are happening now.
	Live Cause = iota
	// Import carries them over from a file.
	Import
	// Recovery applies them again after a restore.
	Recovery
)

// Cause is Live unless SetCause has been called.
func (tx *Tx) Cause() Cause { return tx.set.cause }

// SetCause applies to the whole transaction, so the command must run alone.
func (tx *Tx) SetCause(cause Cause) {
	require(tx.scope.alone, "Scope.Alone")
	tx.set.cause = cause
}
