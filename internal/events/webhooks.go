package events

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/txn"
)

// Webhooks turns the feed into jobs for each endpoint.
type Webhooks struct {
	Store     Store
	Commits   *txn.Runner
	Feed      *Feed
	Endpoints []Endpoint
	Log       *slog.Logger
}

const (
	// webhookLife is how long a failing webhook is retried.
	webhookLife = 3 * 24 * time.Hour
	// SlowestWebhookRetry is the longest wait between two tries.
	SlowestWebhookRetry = time.Hour
)

// Endpoint is a URL that receives the listed types of event, or all types if none is listed.
// Each has its own position in the feed and its own kind of job, so a slow one delays no other.
type Endpoint struct {
	URL    string
	Events []string
}

// Kind returns the kind of the endpoint's jobs. It is a hash, because the URL may contain a secret.
func (e Endpoint) Kind() store.JobKind {
	return store.WebhookJob + store.JobKind("-"+hex.EncodeToString(secret.Digest(e.URL)[:4]))
}

// feedPosition is the number of the last change that has been queued for an endpoint.
type feedPosition struct {
	After int  `json:"after"`
	Known bool `json:"known"`
}

// Start makes each new endpoint begin with the next change.
func (w *Webhooks) Start(ctx context.Context) error {
	_, last, err := w.Store.FeedSpan(ctx)
	if err != nil {
		return err
	}
	for _, e := range w.Endpoints {
		err = errors.Join(err, w.movePosition(ctx, e, func(at *feedPosition) {
			if !at.Known {
				*at = feedPosition{last, true}
			}
		}))
	}
	return errors.Join(err, w.warnOfFormerEndpoints(ctx))
}

// warnOfFormerEndpoints deletes no jobs: another replica may still have the URL, or it may come back.
func (w *Webhooks) warnOfFormerEndpoints(ctx context.Context) error {
	positions, err := w.Store.EntriesUnder(ctx, string(store.WebhookJob)+"-")
	for _, position := range positions {
		kind := store.JobKind(position.Name)
		if slices.ContainsFunc(w.Endpoints, func(e Endpoint) bool { return e.Kind() == kind }) {
			continue
		}
		waiting, err := w.Store.Jobs(ctx, store.JobFilter{State: store.Ready, Kind: kind}, store.Page{Limit: 1})
		if err != nil {
			return err
		}
		if len(waiting) > 0 {
			w.Log.WarnContext(ctx, "webhooks wait for a URL that has left the settings; "+
				"send the events to its successor with assent outbox replay, "+
				"and drop these with assent outbox discard --state ready --kind "+position.Name)
		}
	}
	return err
}

func (w *Webhooks) movePosition(ctx context.Context, e Endpoint, move func(*feedPosition)) error {
	name := string(e.Kind())
	return w.Commits.Do(ctx, txn.Entries(name), func(tx *txn.Tx) { move(txn.Entry[feedPosition](tx, name)) })
}

// Replay sends the changes after a number again, with their original IDs. An empty URL means every endpoint.
func (w *Webhooks) Replay(ctx context.Context, url string, after int) (endpoints int, err error) {
	if _, err := w.Feed.changesAfter(ctx, after, 0); err != nil {
		return 0, err
	}
	for _, e := range w.Endpoints {
		if url == "" || url == e.URL {
			// Moving the position forward would skip changes.
			err = errors.Join(err, w.movePosition(ctx, e, func(at *feedPosition) {
				if !at.Known || after < at.After {
					*at = feedPosition{after, true}
				}
			}))
			endpoints++
		}
	}
	switch {
	case len(w.Endpoints) == 0:
		return 0, input.Invalid("url", "The settings have no [[webhooks]] to send events to.")
	case endpoints == 0:
		return 0, input.Invalid("url", "No [[webhooks]] in the settings has that URL.")
	}
	return endpoints, err
}

// FollowFeed queues a job for each of the next few changes, and reports whether there were any.
func (w *Webhooks) FollowFeed(ctx context.Context, e Endpoint) (moved bool, err error) {
	var from feedPosition
	if err := w.Commits.LoadEntry(ctx, string(e.Kind()), &from); err != nil {
		return false, err
	}
	changes, err := w.Feed.changesAfter(ctx, from.After, txn.LargestGroup)
	if errors.Is(err, ErrFeedGone) {
		return true, w.skipToStart(ctx, e, from)
	}
	if err != nil || len(changes) == 0 {
		return false, err
	}
	scope, jobs := txn.Entries(string(e.Kind())), e.jobsFor(changes)
	for _, job := range jobs {
		scope.Add(txn.Jobs(job.ID))
	}
	return true, w.Commits.Do(ctx, scope, func(tx *txn.Tx) {
		at := txn.Entry[feedPosition](tx, string(e.Kind()))
		if *at != from { // another replica was quicker
			return
		}
		*at = feedPosition{changes[len(changes)-1].Seq, true}
		for _, job := range jobs {
			// A job exists already only in a replay. Replacing it restarts its days of retries.
			if earlier := tx.Job(job.ID); earlier != nil {
				if earlier.Lease != uuid.Nil {
					continue
				}
				tx.DeleteJob(job.ID)
			}
			job.CreatedAt, job.RunAt = tx.Now, tx.Now
			tx.QueueJob(&job)
		}
	})
}

// isCaughtUp reports whether the agenda shows that FollowFeed would find nothing. If in doubt it says no.
func (w *Webhooks) isCaughtUp(ctx context.Context, e Endpoint) bool {
	var at feedPosition
	err := w.Commits.LoadRecentEntry(ctx, string(e.Kind()), &at)
	agenda := w.Commits.Agenda(ctx)
	return err == nil && agenda != nil && agenda.FeedEnd == at.After
}

func (w *Webhooks) skipToStart(ctx context.Context, e Endpoint, from feedPosition) error {
	first, _, err := w.Store.FeedSpan(ctx)
	if err != nil {
		return err
	}
	w.Log.WarnContext(ctx, "a webhook's place in the feed is gone, after pruning or a restore; "+
		"it goes on from the oldest event", "kind", string(e.Kind()))
	return w.movePosition(ctx, e, func(at *feedPosition) {
		if *at == from {
			*at = feedPosition{first, true}
		}
	})
}

func (e Endpoint) jobsFor(changes []*store.Change) (jobs []store.Job) {
	kind := e.Kind()
	for _, change := range changes {
		if len(e.Events) == 0 || slices.Contains(e.Events, string(change.Type)) {
			// The job's ID sorts by time, as the change's ID does, and is the same in a replay.
			id := uuid.NewSHA1(change.ID, []byte(kind))
			copy(id[:8], change.ID[:8])
			payload, _ := json.Marshal(change) // IDs and a time cannot fail
			job := store.Job{ID: id, Kind: kind, SubjectID: change.ID, Payload: payload, State: store.Ready}
			jobs = append(jobs, job)
		}
	}
	return jobs
}

// eventsOfJobs returns the event of each job, in order. A damaged job gives an event without a Change.
func (w *Webhooks) eventsOfJobs(ctx context.Context, jobs []*store.Job) ([]Event, error) {
	changes := make([]*store.Change, len(jobs))
	for i, job := range jobs {
		changes[i] = new(store.Change)
		if json.Unmarshal(job.Payload, changes[i]) != nil {
			changes[i] = new(store.Change)
		}
	}
	events, err := w.Feed.withSubjects(ctx, changes)
	for i := range events {
		if events[i].ID == uuid.Nil {
			events[i] = Event{}
		}
	}
	return events, err
}

// settle stores a delivery's outcome. Retries grow further apart as the job ages, and end after webhookLife.
func (w *Webhooks) settle(ctx context.Context, claimed *store.Job, outcome outbox.Outcome) error {
	return w.Commits.SettleJob(ctx, claimed, outcome, func(tx *txn.Tx, job *store.Job) {
		age := tx.Now.Sub(job.CreatedAt)
		if later := tx.Now.Add(min(age/10, SlowestWebhookRetry)); later.After(job.RunAt) {
			job.RunAt = later
		}
		if age > webhookLife {
			job.State = store.Dead
		}
	})
}
