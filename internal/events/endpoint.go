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
	webhookLife         = 3 * 24 * time.Hour
	SlowestWebhookRetry = time.Hour
)

// Endpoint is one of the operator's, that wants changes of some types, or of all if it names none.
// Each has a place in the feed and a kind of job of its own, so that it holds up no other.
type Endpoint struct {
	URL    string
	Events []string
}

// Kind is that of the endpoint's jobs. It does not give the URL away, which may hold a secret.
func (e Endpoint) Kind() store.JobKind {
	return store.WebhookJob + store.JobKind("-"+hex.EncodeToString(secret.Digest(e.URL)[:4]))
}

// feedPlace is the number of the last change that an endpoint has been given a job for.
type feedPlace struct {
	After int  `json:"after"`
	Known bool `json:"known"`
}

// Start has each that is new begin with the next change.
func (s *Webhooks) Start(ctx context.Context) error {
	_, last, err := s.Store.FeedSpan(ctx)
	if err != nil {
		return err
	}
	for _, e := range s.Endpoints {
		err = errors.Join(err, s.movePlace(ctx, e, func(at *feedPlace) {
			if !at.Known {
				*at = feedPlace{last, true}
			}
		}))
	}
	return errors.Join(err, s.warnOfFormerEndpoints(ctx))
}

// warnOfFormerEndpoints drops nothing: another replica may still have the URL, or it may come back.
func (s *Webhooks) warnOfFormerEndpoints(ctx context.Context) error {
	places, err := s.Store.EntriesUnder(ctx, string(store.WebhookJob)+"-")
	for _, place := range places {
		kind := store.JobKind(place.Name)
		if slices.ContainsFunc(s.Endpoints, func(e Endpoint) bool { return e.Kind() == kind }) {
			continue
		}
		waiting, err := s.Store.Jobs(ctx, store.JobFilter{State: store.Ready, Kind: kind}, store.Page{Limit: 1})
		if err != nil {
			return err
		}
		if len(waiting) > 0 {
			s.Log.WarnContext(ctx, "webhooks wait for a URL that has left the settings; send the events to its successor with assent outbox replay, "+
				"and drop these with assent outbox discard --state ready --kind "+place.Name)
		}
	}
	return err
}

func (s *Webhooks) movePlace(ctx context.Context, e Endpoint, move func(*feedPlace)) error {
	return s.Commits.Do(ctx, txn.Entries(string(e.Kind())), func(tx *txn.Tx) { move(txn.Entry[feedPlace](tx, string(e.Kind()))) })
}

// Replay sends the changes after a number again, under the IDs that they had. With no URL, it is to every endpoint.
func (s *Webhooks) Replay(ctx context.Context, url string, after int) (endpoints int, err error) {
	if _, err := s.Feed.changesAfter(ctx, after, 0); err != nil {
		return 0, err
	}
	for _, e := range s.Endpoints {
		if url == "" || url == e.URL {
			// Never forward: that would skip changes.
			err = errors.Join(err, s.movePlace(ctx, e, func(at *feedPlace) {
				if !at.Known || after < at.After {
					*at = feedPlace{after, true}
				}
			}))
			endpoints++
		}
	}
	switch {
	case len(s.Endpoints) == 0:
		return 0, input.Invalid("url", "The settings have no [[webhooks]] to send events to.")
	case endpoints == 0:
		return 0, input.Invalid("url", "No [[webhooks]] in the settings has that URL.")
	}
	return endpoints, err
}

// FollowFeed queues a job for each of the next few changes, and reports whether there were any.
func (s *Webhooks) FollowFeed(ctx context.Context, e Endpoint) (moved bool, err error) {
	var from feedPlace
	if err := s.Commits.LoadEntry(ctx, string(e.Kind()), &from); err != nil {
		return false, err
	}
	changes, err := s.Feed.changesAfter(ctx, from.After, txn.LargestGroup)
	if errors.Is(err, ErrFeedGone) {
		return true, s.skipToStart(ctx, e, from)
	}
	if err != nil || len(changes) == 0 {
		return false, err
	}
	scope, jobs := txn.Entries(string(e.Kind())), e.jobsFor(changes)
	for _, job := range jobs {
		scope.Add(txn.Jobs(job.ID))
	}
	return true, s.Commits.Do(ctx, scope, func(tx *txn.Tx) {
		at := txn.Entry[feedPlace](tx, string(e.Kind()))
		if *at != from { // another replica was quicker
			return
		}
		*at = feedPlace{changes[len(changes)-1].Seq, true}
		for _, job := range jobs {
			if earlier := tx.Job(job.ID); earlier != nil { // this is a replay, which starts its days of retries afresh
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

func (s *Webhooks) skipToStart(ctx context.Context, e Endpoint, from feedPlace) error {
	first, _, err := s.Store.FeedSpan(ctx)
	if err != nil {
		return err
	}
	s.Log.WarnContext(ctx, "a webhook's place in the feed is gone, after pruning or a restore; it goes on from the oldest event", "kind", string(e.Kind()))
	return s.movePlace(ctx, e, func(at *feedPlace) {
		if *at == from {
			*at = feedPlace{first, true}
		}
	})
}

func (e Endpoint) jobsFor(changes []*store.Change) (jobs []store.Job) {
	kind := e.Kind()
	for _, change := range changes {
		if len(e.Events) == 0 || slices.Contains(e.Events, string(change.Type)) {
			// It sorts by time, as the change's own does, and is the same in a replay.
			id := uuid.NewSHA1(change.ID, []byte(kind))
			copy(id[:8], change.ID[:8])
			payload, _ := json.Marshal(change) // IDs and a time cannot fail
			jobs = append(jobs, store.Job{ID: id, Kind: kind, SubjectID: change.ID, Payload: payload, State: store.Ready})
		}
	}
	return jobs
}

// EventsOfJobs opens claimed webhook jobs, in their order. One that is damaged gives an event without a Change.
func (s *Webhooks) EventsOfJobs(ctx context.Context, jobs []*store.Job) ([]Event, error) {
	changes := make([]*store.Change, len(jobs))
	for i, job := range jobs {
		if changes[i] = new(store.Change); json.Unmarshal(job.Payload, changes[i]) != nil {
			changes[i] = new(store.Change)
		}
	}
	events, err := s.Feed.withSubjects(ctx, changes)
	for i := range events {
		if events[i].ID == uuid.Nil {
			events[i] = Event{}
		}
	}
	return events, err
}

// Settle stores how a delivery fared. Retries grow further apart with its age, and end after days.
func (s *Webhooks) Settle(ctx context.Context, claimed *store.Job, outcome outbox.Outcome) error {
	return s.Commits.SettleJob(ctx, claimed, outcome, func(tx *txn.Tx, job *store.Job) {
		age := tx.Now.Sub(job.CreatedAt)
		if later := tx.Now.Add(min(age/10, SlowestWebhookRetry)); later.After(job.RunAt) {
			job.RunAt = later
		}
		if age > webhookLife {
			job.State = store.Dead
		}
	})
}
