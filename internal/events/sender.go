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
	requestsAtOnce, jobsInHand = 8, 128
	grace                      = 5 * time.Second
	// failuresToPause is how many new events in a row must fail before the endpoint
	// is taken to be down. It is high enough that a burst of bad events holds up no others.
	failuresToPause = 32
)

// SenderOptions are what every endpoint's courier needs.
type SenderOptions struct {
	Webhooks *Webhooks
	Queue    outbox.Queue
	// Encode writes an event as the feed shows it.
	Encode    func(Event) ([]byte, error)
	Timed     func(took time.Duration, ok bool)
	UserAgent string
	Log       *slog.Logger
}

// Sender is one endpoint. It has a worker of its own, so that it holds up nothing else.
type Sender struct {
	SenderOptions
	endpoint Endpoint
	signer   *standardwebhooks.Webhook
	client   *http.Client
	// failedInARow counts the events that failed at their first try since the last success.
	failedInARow atomic.Int64
}

// NewSender does no I/O.
func NewSender(endpoint Endpoint, secret string, options SenderOptions) (*Sender, error) {
	signer, err := standardwebhooks.NewWebhook(secret)
	return &Sender{SenderOptions: options, endpoint: endpoint, signer: signer, client: newClient()}, err
}

// Run follows the feed and delivers until ctx ends.
func (h *Sender) Run(ctx context.Context) {
	defer h.client.CloseIdleConnections()
	queued := make(chan struct{}, 1)
	var following sync.WaitGroup
	defer following.Wait()
	following.Go(func() { h.follow(ctx, queued) })
	worker := &outbox.Worker{
		Queue: h.Queue, Running: requestsAtOnce, InHand: jobsInHand, Wake: queued, Grace: grace, Log: h.Log,
		Sources: []outbox.Source{{Kind: h.endpoint.Kind(), JobsPerTask: 1, Prompt: true, Prepare: h.prepare}},
	}
	worker.Run(ctx)
}

func (h *Sender) follow(ctx context.Context, queued chan<- struct{}) {
	for wait := time.Duration(0); outbox.Sleep(ctx, wait); {
		switch moved, err := h.Webhooks.FollowFeed(ctx, h.endpoint); {
		case err != nil && ctx.Err() == nil:
			h.Log.Error("following the feed for a webhook failed", "kind", h.endpoint.Kind(), "error", err)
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

func (h *Sender) prepare(ctx context.Context, jobs []*store.Job) ([]outbox.Task, error) {
	events, err := h.Webhooks.EventsOfJobs(ctx, jobs)
	if err != nil {
		return nil, err
	}
	tasks := make([]outbox.Task, len(jobs))
	for i, job := range jobs {
		tasks[i] = outbox.Task{
			Jobs: []uuid.UUID{job.ID},
			Run: func(ctx context.Context) outbox.Outcome {
				start := time.Now()
				failure := h.post(ctx, events[i])
				h.Timed(time.Since(start), failure == nil)
				h.countFailures(job, failure)
				if failure != nil {
					h.Log.Warn("webhook not delivered", "kind", job.Kind, "event_id", job.SubjectID, "problem", failure.Reason)
				}
				return outbox.Outcome{Failure: failure}
			},
			Settle: func(ctx context.Context, outcome outbox.Outcome) error {
				return h.Webhooks.Settle(ctx, job, outcome)
			},
		}
	}
	return tasks, nil
}

// countFailures makes a run of failures the endpoint's, which is then probed with one event at a time.
// Retries do not add to the run, or events that the endpoint can never take would pause it again and again.
func (h *Sender) countFailures(job *store.Job, failure *outbox.Failure) {
	switch {
	case failure == nil:
		h.failedInARow.Store(0)
	case failure.Verdict == outbox.Deferred || failure.Verdict == outbox.Throttled && failure.RetryAfter == 0:
		if job.Tries == 1 {
			h.failedInARow.Add(1)
		}
		if h.failedInARow.Load() >= failuresToPause {
			failure.Verdict = outbox.Unavailable
		}
	}
}
