package events

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/store"
)

const (
	feedInterval = 200 * time.Millisecond
	// requestsAtOnce is few enough for a small app.
	requestsAtOnce, maxClaimed = 8, 128
	shutdownGrace              = 5 * time.Second
	// failuresToPause is how many new events in a row must fail before we treat the endpoint
	// as down. It is high enough that a burst of bad events delays no others.
	failuresToPause        = 32
	pauseBetweenFirstTries = 500 * time.Millisecond
)

// SenderOptions are what the senders of all endpoints share.
type SenderOptions struct {
	Webhooks *Webhooks
	Queue    outbox.Queue
	// Encode writes an event as the feed shows it.
	Encode func(Event) ([]byte, error)
	// Timed is called after each request, for the metrics.
	Timed     func(took time.Duration, ok bool)
	UserAgent string
	Log       *slog.Logger
}

// Sender posts events to one endpoint. It has its own worker, so a slow endpoint delays nothing else.
type Sender struct {
	SenderOptions
	endpoint Endpoint
	signer   *standardwebhooks.Webhook
	client   *http.Client
	// failedInARow counts the events that failed at their first try since the last success.
	failedInARow atomic.Int64
}

// NewSender returns a sender that signs with the secret. It does no I/O.
func NewSender(endpoint Endpoint, secret string, options SenderOptions) (*Sender, error) {
	signer, err := standardwebhooks.NewWebhook(secret)
	return &Sender{SenderOptions: options, endpoint: endpoint, signer: signer, client: newClient()}, err
}

// Run follows the feed and delivers until ctx ends.
func (s *Sender) Run(ctx context.Context) {
	defer s.client.CloseIdleConnections()
	queued := make(chan struct{}, 1)
	var following sync.WaitGroup
	defer following.Wait()
	following.Go(func() { s.follow(ctx, queued) })
	worker := &outbox.Worker{
		Queue: s.Queue, Running: requestsAtOnce, InHand: maxClaimed, Wake: queued, Grace: shutdownGrace, Log: s.Log,
		Sources: []outbox.Source{{Kind: s.endpoint.Kind(), JobsPerTask: 1, Prompt: true, Prepare: s.prepare}},
	}
	worker.Run(ctx)
}

func (s *Sender) follow(ctx context.Context, queued chan<- struct{}) {
	for wait := time.Duration(0); outbox.Sleep(ctx, wait); {
		if wait == feedInterval && s.Webhooks.isCaughtUp(ctx, s.endpoint) {
			continue
		}
		moved, err := s.Webhooks.FollowFeed(ctx, s.endpoint)
		switch {
		case err != nil && ctx.Err() == nil:
			s.Log.Error("following the feed for a webhook failed", "kind", s.endpoint.Kind(), "error", err)
			wait = 10 * feedInterval
		case moved:
			select {
			case queued <- struct{}{}:
			default:
			}
			wait = feedInterval / 20
		default:
			wait = feedInterval
		}
	}
}

func (s *Sender) prepare(ctx context.Context, jobs []*store.Job) ([]outbox.Task, error) {
	events, err := s.Webhooks.eventsOfJobs(ctx, jobs)
	if err != nil {
		return nil, err
	}
	tasks := make([]outbox.Task, len(jobs))
	for i, job := range jobs {
		tasks[i] = outbox.Task{
			Jobs: []uuid.UUID{job.ID},
			Run: func(ctx context.Context) outbox.Outcome {
				start := time.Now()
				failure := s.post(ctx, events[i])
				s.Timed(time.Since(start), failure == nil)
				s.countFailures(job, failure)
				if failure != nil {
					s.Log.Warn("webhook not delivered",
						"kind", job.Kind, "event_id", job.SubjectID, "problem", failure.Reason)
				}
				return outbox.Outcome{Failure: failure}
			},
			Settle: func(ctx context.Context, outcome outbox.Outcome) error {
				return s.Webhooks.settle(ctx, job, outcome)
			},
		}
	}
	return tasks, nil
}

// countFailures slows the worker down after many failures in a row, as the endpoint is then probably down.
// Retries do not count, or events that the endpoint always rejects would slow it down again and again.
func (s *Sender) countFailures(job *store.Job, failure *outbox.Failure) {
	if failure == nil {
		s.failedInARow.Store(0)
		return
	}
	if failure.Verdict != outbox.Deferred && (failure.Verdict != outbox.Throttled || failure.RetryAfter > 0) {
		return
	}
	isFirstTry := job.Tries == 1
	if isFirstTry {
		s.failedInARow.Add(1)
	}
	switch {
	case s.failedInARow.Load() < failuresToPause:
	case isFirstTry:
		// The app may only be rejecting a long run of events. A short pause still reaches the good ones among them.
		failure.Verdict, failure.RetryAfter = outbox.Throttled, pauseBetweenFirstTries
	default:
		failure.Verdict = outbox.Unavailable
	}
}
