// Package txn runs commands in database transactions.
//
// A command names the records that it touches in a [Scope]. The store locks and loads them, and the command
// changes them through a [Tx]. Commands that arrive while a transaction is in flight share the next one.
// Before the commit, hooks read the [Changes] and add what follows from them, so no command can forget it.
package txn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/store"
)

// Store is the part of the database that transactions use.
type Store interface {
	store.AgendaReader
	Transact(ctx context.Context, scope *store.Scope, decide func(*store.State) error) error
	Now() time.Time
	Entry(ctx context.Context, name string) (string, error)
	SetEntry(ctx context.Context, name, value string) error
}

// Runner runs commands. Set its fields before the first command.
type Runner struct {
	// AfterLoad, if set, may correct the records before the first command sees them.
	AfterLoad func(*Tx)
	// Hooks run in order, after the commands and before the commit.
	Hooks []func(*Changes)
	// SyncJobIDs, if set, names the sync jobs of an address beside the one that has its subscriber's ID.
	SyncJobIDs func(addressKey string) []uuid.UUID

	db     Store
	group  *Group[*command]
	queued map[store.JobKind]chan struct{}

	// loadsSyncJobs is false until a list is synced, which saves each change of consent a query.
	// Each transaction holds a read lock on loading.
	loading       sync.RWMutex
	loadsSyncJobs bool

	// open is read-locked by each command that runs alone, so that Close waits for those too.
	open   sync.RWMutex
	closed bool
}

type command struct {
	scope Scope
	apply func(*Tx)
	err   error
}

// Start returns a runner. Close it before the store.
func Start(db Store) *Runner {
	r := &Runner{db: db, queued: map[store.JobKind]chan struct{}{}}
	for _, kind := range []store.JobKind{
		store.MailJob, store.InvitationJob, store.TestMailJob, store.OptOutJob, store.OptInJob,
		store.ListmonkOptOutJob, store.ListmonkOptInJob,
	} {
		r.queued[kind] = make(chan struct{}, 1)
	}
	r.group = StartGroup(r.commitGroup, func(cmd *command) int { return max(len(cmd.scope.names.Locks), 1) })
	return r
}

// Close waits for the transactions in flight. Later commands fail with store.ErrUnavailable.
func (r *Runner) Close() {
	r.group.Stop()
	r.open.Lock()
	defer r.open.Unlock()
	r.closed = true
}

// LoadSyncJobs has transactions load the sync's jobs and states from now on. Call it before a provider gets its
// first list: it waits for the transactions in flight, which have not loaded them and so must not write them.
func (r *Runner) LoadSyncJobs() {
	r.loading.Lock()
	defer r.loading.Unlock()
	r.loadsSyncJobs = true
}

// Now is the database's time, which is the one clock of all replicas.
func (r *Runner) Now() time.Time { return r.db.Now() }

// Agenda says which background work there may be.
func (r *Runner) Agenda(ctx context.Context) *store.Agenda { return r.db.Agenda(ctx, r.Now()) }

// Queued signals after each commit that made a job of this kind due. Each kind has one listener.
func (r *Runner) Queued(kind store.JobKind) <-chan struct{} { return r.queued[kind] }

// Run runs a command, and returns its result once its changes are durable.
//
// The command does no I/O, and may run again after a rollback. An error that it returns is a refusal: what it
// changed is still committed, as a wrong code must still count as a try. To roll back, call [Tx.Fail].
// Later commands of the same transaction may change the records, so a result must hold copies of them.
//
// If the context has an audit line, the first command that is not refused commits it too.
func Run[T any](ctx context.Context, r *Runner, scope Scope, decide func(*Tx) (T, error)) (T, error) {
	if request := RequestOf(ctx); request != nil {
		scope, decide = Join(scope, Requests(request)), whileWaiting(request, decide)
	}
	var result T
	var refusal error
	line := audit.Unstored(ctx)
	isAudited := func() bool { return line != nil && refusal == nil && !scope.dryRun }
	err := r.submit(ctx, scope, func(tx *Tx) {
		result, refusal = decide(tx)
		if isAudited() {
			tx.addAuditLine(line)
		}
	})
	if err != nil {
		return *new(T), err
	}
	if isAudited() {
		line.MarkStored()
	}
	return result, refusal
}

// Try is Run for a command that can refuse, but has no other result.
func (r *Runner) Try(ctx context.Context, scope Scope, decide func(*Tx) error) error {
	_, err := Run(ctx, r, scope, func(tx *Tx) (struct{}, error) { return struct{}{}, decide(tx) })
	return err
}

// Do is Run for a command that has no result at all.
func (r *Runner) Do(ctx context.Context, scope Scope, apply func(*Tx)) error {
	return r.Try(ctx, scope, func(tx *Tx) error {
		apply(tx)
		return nil
	})
}

func (r *Runner) submit(ctx context.Context, scope Scope, apply func(*Tx)) error {
	cmd := &command{scope: scope, apply: apply}
	if !scope.alone {
		err := r.group.Do(ctx, cmd)
		return cmp.Or(err, cmd.err)
	}
	r.open.RLock()
	defer r.open.RUnlock()
	switch {
	case r.closed:
		return errStopped
	case ctx.Err() != nil:
		return errEnded(ctx)
	}
	return r.transact([]*command{cmd})
}

// commitGroup retries one by one the commands of a group that certainly rolled back, so that one bad
// command fails alone. An outage fails all that are left, or each would wait for a time-out of its own.
func (r *Runner) commitGroup(group []*command) {
	err := r.transact(group)
	oneByOne := err != nil && len(group) > 1
	for i, cmd := range group {
		if oneByOne && !errors.Is(err, store.ErrUnavailable) {
			err = r.transact(group[i : i+1])
		}
		cmd.err = err
	}
}

var errDryRun = errors.New("rolled back on purpose")

// transact does not take the callers' contexts: once it has begun, they need to know how it ended.
func (r *Runner) transact(group []*command) error {
	var whole Scope
	for _, cmd := range group {
		whole.Add(cmd.scope)
	}
	load := whole.names
	load.TalliedSince = r.db.Now().Add(-attempt.CapWindow)
	r.loading.RLock()
	defer r.loading.RUnlock()
	if !r.loadsSyncJobs {
		load.SyncJobsOf = nil
	}
	if r.SyncJobIDs != nil {
		for _, key := range load.SyncJobsOf {
			load.Jobs = append(load.Jobs, r.SyncJobIDs(key)...)
		}
	}

	ctx, cancel := context.WithTimeout(context.Background(), DatabaseTimeout)
	defer cancel()
	var changes *Changes
	err := r.db.Transact(ctx, &load, func(loaded *store.State) (err error) {
		changes, err = r.apply(group, newTx(newWorkingSet(loaded), &whole))
		return err
	})
	switch {
	case errors.Is(err, errDryRun):
		return nil
	case err != nil:
		return err
	}
	for _, committed := range changes.afterCommit {
		committed()
	}
	r.wake(changes.Tx.set.queued)
	return nil
}

// apply runs the commands and then the hooks. Each command sees the changes of those before it.
func (r *Runner) apply(group []*command, whole *Tx) (_ *Changes, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("a command panicked: %v\n%s", fault, debug.Stack())
		}
	}()
	set := whole.set
	if r.AfterLoad != nil {
		r.AfterLoad(whole)
	}
	before := takeSnapshot(set.State)
	for _, cmd := range group {
		cmd.apply(newTx(set, &cmd.scope))
		if set.failure != nil {
			return nil, set.failure
		}
	}
	if whole.scope.dryRun {
		return nil, errDryRun
	}
	changes := before.compare(whole)
	for _, hook := range r.Hooks {
		hook(changes)
	}
	set.encodeEntries()
	return changes, set.failure
}

// wake tells the workers of jobs that they can claim.
func (r *Runner) wake(jobs []*store.Job) {
	for _, job := range jobs {
		if job.State == store.Ready && job.Lease == uuid.Nil {
			select {
			case r.queued[job.Kind] <- struct{}{}:
			default:
			}
		}
	}
}
