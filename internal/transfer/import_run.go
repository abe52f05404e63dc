package transfer

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

const (
	// On SQLite, a writer in another process does not queue: it polls, at most 25 ms apart
	// for its first 100 ms. So an import rests for longer than that, before that time is up.
	importStint = 80 * time.Millisecond
	importRest  = 27 * time.Millisecond

	importTries   = 10
	importBackOff = 200 * time.Millisecond
)

// importRun is one import, once its files have been read.
type importRun struct {
	*Importer
	options ImportOptions
	report  *ImportReport
	// earlierRun is when the same opt-outs were first imported, or zero if this is that run.
	earlierRun time.Time
	done       int
	rested     time.Time
	// synced are those of its lists that go to a provider.
	synced []string
}

// importee is a person, with what has been looked up of them ahead of their transaction.
type importee struct {
	Person
	fingerprint string
	onceLeftAll bool
}

func (p *importee) key() string { return p.Claims[0].Address.Key }

func (r *importRun) all(ctx context.Context, batch *Batch) (err error) {
	if r.earlierRun, err = r.earlierRunOf(ctx, batch); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	groups := make(chan []importee, 4)
	var readErr error
	go func() {
		defer close(groups)
		// Those who left go first, so an import that is cut off has not skipped them for the sake of others.
		if batch.Withdrawals > 0 {
			readErr = r.gather(ctx, batch, true, groups)
		}
		if readErr == nil {
			readErr = r.gather(ctx, batch, false, groups)
		}
	}()
	r.rested = time.Now()
	for group := range groups {
		if err == nil {
			err = r.write(ctx, group)
			if err != nil {
				stop()
			}
		}
	}
	stop()
	if err != nil {
		return err
	}
	return readErr
}

// earlierRunOf remembers when the batch's opt-outs were first seen, under a keyed digest of them all.
func (r *importRun) earlierRunOf(ctx context.Context, batch *Batch) (first time.Time, err error) {
	if batch.Withdrawals == 0 {
		return first, nil
	}
	name := store.ImportEntryPrefix + r.Keys.Fingerprint("@import "+batch.WithdrawalsDigest())
	if r.options.DryRun {
		err = r.Commits.LoadEntry(ctx, name, &first)
		return first, err
	}
	return txn.Run(ctx, r.Commits, txn.Entries(name), func(tx *txn.Tx) (time.Time, error) {
		stored := txn.Entry[time.Time](tx, name)
		if stored.IsZero() {
			*stored = tx.Now
			return time.Time{}, nil
		}
		return *stored, nil
	})
}

// gather sends on, in groups, either those with a claim that stops mail or the others.
func (r *importRun) gather(ctx context.Context, batch *Batch, withdrawing bool, groups chan<- []importee) error {
	var group []importee
	send := func() error {
		err := r.lookUp(ctx, group)
		if err == nil {
			groups <- group
		}
		group = nil
		return err
	}
	for person, err := range batch.People() {
		if err != nil {
			return err
		}
		if slices.ContainsFunc(person.Claims, func(c consent.Claim) bool { return c.Withdraws() }) != withdrawing {
			continue
		}
		group = append(group, importee{Person: person})
		if len(group) == txn.BulkSize {
			if err := send(); err != nil {
				return err
			}
		}
	}
	if len(group) == 0 {
		return nil
	}
	return send()
}

// lookUp needs no lock. A global opt-out that comes after it still stands in the transaction,
// since only a new mail and its confirmation can end one.
func (r *importRun) lookUp(ctx context.Context, group []importee) error {
	keys := make([]string, len(group))
	for i := range group {
		keys[i], group[i].fingerprint = group[i].key(), r.Keys.Fingerprint(group[i].key())
	}
	left, err := r.Store.EverLeftAll(ctx, keys)
	for i := range group {
		group[i].onceLeftAll = left[keys[i]]
	}
	return err
}

func (r *importRun) write(ctx context.Context, group []importee) (err error) {
	scope, err := r.scopeOf(ctx, group)
	if err != nil {
		return err
	}
	scope = scope.Alone()
	if r.options.DryRun {
		scope = scope.DryRun()
	}
	apply := func(tx *txn.Tx) (ImportReport, error) {
		tx.SetCause(txn.Import)
		report := *r.report
		for i := range group {
			r.importPerson(tx, &group[i], &report)
		}
		return report, nil
	}
	var after ImportReport
	// The rules make a repeat harmless, so an import can sit out a busy server or a failover.
	for range importTries {
		r.restIfDue()
		after, err = txn.Run(ctx, r.Commits, scope, apply)
		if !errors.Is(err, store.ErrUnavailable) || ctx.Err() != nil {
			break
		}
		time.Sleep(importBackOff)
	}
	if err != nil {
		return err
	}
	*r.report = after
	for _, person := range group {
		r.done += person.Rows
	}
	r.options.Progress(ImportProgress{r.done, r.report.Rows - r.report.Bad})
	return nil
}

func (r *importRun) restIfDue() {
	if time.Since(r.rested) > importStint {
		time.Sleep(importRest)
		r.rested = time.Now()
	}
}
