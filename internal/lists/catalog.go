package lists

import (
	"context"
	"log/slog"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// stampEntry repeats the stamp of store.ListsEntry, so that looking for a change reads only a few bytes.
const stampEntry = "lists stamp"

const (
	// pollEvery is how often a process looks for a change that another has made.
	pollEvery = time.Second
	// SeenEverywhereAfter is the time within which every process that can reach the database has seen a change.
	SeenEverywhereAfter = 4 * time.Second
)

// Catalog holds the latest snapshot. Its other methods are shorthands that read that snapshot.
type Catalog struct {
	File      File
	Languages Languages
	Commits   *txn.Runner
	Log       *slog.Logger

	current atomic.Pointer[Snapshot]
	// swapping keeps the listeners' calls in order.
	swapping  sync.Mutex
	listeners []func(*Snapshot)
}

// NewCatalog starts with the file alone. Refresh adds what is stored.
func NewCatalog(file File, languages Languages, commits *txn.Runner, log *slog.Logger) *Catalog {
	c := &Catalog{File: file, Languages: languages, Commits: commits, Log: log}
	c.current.Store(file.join(&stored{}))
	return c
}

// Current costs no I/O and no lock. Keep the result for as long as the answers must agree with each other.
func (c *Catalog) Current() *Snapshot { return c.current.Load() }

// OnChange calls listener now, and with each later snapshot just before that becomes the current one.
func (c *Catalog) OnChange(listener func(*Snapshot)) {
	c.swapping.Lock()
	defer c.swapping.Unlock()
	c.listeners = append(c.listeners, listener)
	listener(c.Current())
}

// Refresh takes up any change that has been stored.
func (c *Catalog) Refresh(ctx context.Context) error { return c.refreshWith(ctx, c.Commits.LoadEntry) }

func (c *Catalog) refreshWith(ctx context.Context, loadEntry func(context.Context, string, any) error) error {
	var stamp string
	if err := loadEntry(ctx, stampEntry, &stamp); err != nil || stamp == c.Current().stamp {
		return err
	}
	return c.Load(ctx)
}

// Load reads all that is stored, whether it has changed or not.
func (c *Catalog) Load(ctx context.Context) error {
	// The lock covers the read, so that a slow read cannot replace the result of a later one.
	c.swapping.Lock()
	defer c.swapping.Unlock()
	var saved stored
	if err := c.Commits.LoadEntry(ctx, store.ListsEntry, &saved); err != nil || saved.Stamp == c.Current().stamp {
		return err
	}
	next := c.File.join(&saved)
	for _, listener := range c.listeners {
		listener(next)
	}
	c.current.Store(next)
	return nil
}

// Watch refreshes until ctx ends. While the database is away, the last snapshot stays.
func (c *Catalog) Watch(ctx context.Context) {
	for failing := false; outbox.Sleep(ctx, pollEvery); {
		reading, cancel := context.WithTimeout(ctx, txn.DatabaseTimeout)
		err := c.refreshWith(reading, c.Commits.LoadRecentEntry)
		cancel()
		if err != nil && !failing && ctx.Err() == nil {
			c.Log.Warn("reading the lists failed, and will be tried again", "error", err)
		}
		failing = err != nil
	}
}

// RunWith runs a worker until ctx ends, and stops and starts it again whenever the part of the lists that it
// depends on has changed. The worker may return early. It is told whether it is starting after a change.
func (c *Catalog) RunWith(
	ctx context.Context, part func(*Snapshot) any, work func(ctx context.Context, current *Snapshot, changed bool),
) {
	// The channel holds the latest snapshot that has not been looked at.
	latest := make(chan *Snapshot, 1)
	c.OnChange(func(next *Snapshot) {
		select {
		case <-latest:
		default:
		}
		latest <- next
	})
	for current, changed := <-latest, false; current != nil; changed = true {
		working, stop := context.WithCancel(ctx)
		var worker sync.WaitGroup
		worker.Go(func() { work(working, current, changed) })
		next := awaitChange(ctx, latest, func(next *Snapshot) bool { return !reflect.DeepEqual(part(next), part(current)) })
		stop()
		worker.Wait()
		current = next
	}
}

// awaitChange returns nil once ctx has ended.
func awaitChange(ctx context.Context, latest <-chan *Snapshot, matters func(*Snapshot) bool) *Snapshot {
	for {
		select {
		case <-ctx.Done():
			return nil
		case next := <-latest:
			if matters(next) {
				return next
			}
		}
	}
}

// change runs a command on what is stored. If that reports a change, the other processes take it up.
func (c *Catalog) change(ctx context.Context, scope txn.Scope, apply func(*txn.Tx, *stored) (bool, error)) error {
	scope.Add(txn.Entries(store.ListsEntry, stampEntry, wordingsEntry))
	err := c.Commits.Try(ctx, scope, func(tx *txn.Tx) error {
		saved := txn.Entry[stored](tx, store.ListsEntry)
		changed, err := apply(tx, saved)
		if changed {
			saved.Stamp = store.NewID().String()
			*txn.Entry[string](tx, stampEntry) = saved.Stamp
		}
		return err
	})
	if err != nil {
		return err
	}
	return c.Load(ctx)
}
