package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/admin"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/server"
	"github.com/assent-mail/assent/internal/store"
)

type outboxCommands struct {
	Count   countJobsCommand `cmd:"" default:"1" help:"Count the jobs of each kind and state."`
	List    listJobsCommand  `cmd:"" help:"List jobs, newest first, with what holds each up. Batched jobs show only with --state batched."`
	Retry   retryCommand     `cmd:"" help:"Run dead or waiting jobs now. A signup whose mail was given up gets a fresh link."`
	Release releaseCommand   `cmd:"" help:"Let held mail go, beyond the hour's allowance."`
	Discard discardCommand   `cmd:"" help:"Give up mail or webhooks. You cannot discard a sync job: the provider would keep mailing someone who unsubscribed."`
	Replay  replayCommand    `cmd:"" help:"Send the events after a number to the webhooks again."`
}

type countJobsCommand struct{}

func (countJobsCommand) Run(ctx context.Context, root *commands, process *Process) error {
	type shownCount struct {
		Kind   store.JobKind  `json:"kind"`
		State  store.JobState `json:"state"`
		Count  int            `json:"jobs"`
		Oldest time.Time      `json:"oldest"`
	}
	return withTools(ctx, process, func(_ *config.Config, tools *server.Tools) error {
		counts, err := tools.Outbox.Counts(ctx)
		if err != nil {
			return err
		}
		shown, rows := []shownCount{}, [][]string{{"KIND", "STATE", "JOBS", "OLDEST"}}
		for _, count := range counts {
			shown = append(shown, shownCount(count))
			rows = append(rows, []string{
				string(count.Kind), string(count.State), strconv.Itoa(count.Count), moment(count.Oldest),
			})
		}
		return root.print(process, shown, columns(rows, "The outbox is empty."))
	})
}

// jobFilter is the flags that pick jobs.
type jobFilter struct {
	State []store.JobState `enum:"ready,batched,held,unsolved,dead" help:"Jobs in these states: ready, batched, held, unsolved or dead."`
	Kind  store.JobKind    `placeholder:"KIND" help:"Only jobs of this kind, as assent outbox shows it."`
}

func (f jobFilter) filters(otherwise ...store.JobState) (filters []store.JobFilter, err error) {
	if f.Kind != "" && !slices.Contains(store.JobKinds, store.FamilyOf(f.Kind)) {
		return nil, fmt.Errorf("--kind must be one of %s", store.JobKinds)
	}
	if len(f.State) > 0 {
		otherwise = f.State
	}
	for _, state := range otherwise {
		filters = append(filters, store.JobFilter{State: state, Kind: f.Kind, NewestFirst: true})
	}
	return filters, nil
}

type listJobsCommand struct {
	jobFilter
	Limit uint16 `default:"50" help:"At most so many of each state."`
}

// shownJob holds no address, so it is safe to paste anywhere.
type shownJob struct {
	ID        uuid.UUID      `json:"id"`
	Kind      store.JobKind  `json:"kind"`
	State     store.JobState `json:"state"`
	SubjectID uuid.UUID      `json:"subject_id"`
	CreatedAt time.Time      `json:"created_at"`
	Tries     int            `json:"tries"`
	Problem   string         `json:"problem"`
}

func (c listJobsCommand) Run(ctx context.Context, root *commands, process *Process) error {
	filters, err := c.filters(store.Dead, store.Held, store.Unsolved, store.Ready)
	if err != nil {
		return err
	}
	return withTools(ctx, process, func(_ *config.Config, tools *server.Tools) error {
		shown, rows := []shownJob{}, [][]string{{"ID", "KIND", "STATE", "MADE", "TRIES", "PROBLEM"}}
		for _, filter := range filters {
			jobs, err := tools.Outbox.Jobs(ctx, filter, store.Page{Limit: int(c.Limit)})
			if err != nil {
				return err
			}
			for _, job := range jobs {
				shown = append(shown, shownJob{
					job.ID, job.Kind, job.State, job.SubjectID, job.CreatedAt, job.Tries, job.Problem,
				})
				rows = append(rows, []string{
					job.ID.String(), string(job.Kind), string(job.State), moment(job.CreatedAt),
					strconv.Itoa(job.Tries), job.Problem,
				})
			}
		}
		return root.print(process, shown, columns(rows, "No jobs match."))
	})
}

// jobChoice names jobs one by one, or all those in some states.
type jobChoice struct {
	IDs []uuid.UUID `arg:"" optional:"" name:"id" help:"Jobs, as assent outbox list shows them."`
	jobFilter
}

func (c jobChoice) Validate() error {
	if (len(c.IDs) > 0) == (len(c.State) > 0) || len(c.IDs) > 0 && c.Kind != "" {
		return errors.New("give either the IDs of jobs, or --state for all in that state")
	}
	return nil
}

func (c jobChoice) act(
	ctx context.Context, root *commands, process *Process, action admin.JobAction, done, takes string,
) error {
	filters, err := c.filters()
	if err != nil {
		return err
	}
	return withTools(ctx, process, func(_ *config.Config, tools *server.Tools) error {
		jobs, err := tools.Outbox.JobsByID(ctx, c.IDs)
		if errors.Is(err, store.ErrNotFound) {
			return errors.New("one of these jobs is not in the outbox, and may have finished; nothing was changed")
		}
		var result admin.ActionResult
		if err == nil {
			result, err = tools.Outbox.ActOn(ctx, action, jobs)
		}
		for i := 0; i < len(filters) && err == nil; i++ {
			var some admin.ActionResult
			some, err = tools.Outbox.ActOnAll(ctx, action, filters[i])
			result.Add(some)
		}
		notSent := 0
		for _, why := range slices.Sorted(maps.Keys(result.NotSent)) {
			notSent += result.NotSent[why]
			err = errors.Join(err, fmt.Errorf("mails not sent, and still listed, because %s: %d", why, result.NotSent[why]))
		}
		changed := result.Changed
		if changed+notSent < len(jobs) && (err == nil || notSent > 0) {
			err = errors.Join(err,
				fmt.Errorf("some were left as they were: %s takes only %s, and none that is running", action, takes))
		}
		return errors.Join(root.print(process, map[string]int{"jobs": changed},
			fmt.Sprintf("Jobs %s: %d.\n", done, changed)), err)
	})
}

type (
	retryCommand   struct{ jobChoice }
	releaseCommand struct{ jobChoice }
	discardCommand struct{ jobChoice }
)

func (c retryCommand) Validate() error {
	return c.validateAmong("retry takes dead and ready jobs; held and unsolved mail needs release", store.Dead, store.Ready)
}

func (c releaseCommand) Validate() error {
	return c.validateAmong("release takes held and unsolved mail; dead and ready jobs need retry", store.Held, store.Unsolved)
}

// validateAmong refuses a state in which the command could act on no job.
func (c jobChoice) validateAmong(otherwise string, states ...store.JobState) error {
	if slices.ContainsFunc(c.State, func(state store.JobState) bool { return !slices.Contains(states, state) }) {
		return errors.New(otherwise)
	}
	return c.Validate()
}

func (c retryCommand) Run(ctx context.Context, root *commands, process *Process) error {
	return c.act(ctx, root, process, admin.Retry, "retried", "dead and ready jobs")
}

func (c releaseCommand) Run(ctx context.Context, root *commands, process *Process) error {
	return c.act(ctx, root, process, admin.Release, "released", "held and unsolved mail that is still wanted")
}

func (c discardCommand) Run(ctx context.Context, root *commands, process *Process) error {
	return c.act(ctx, root, process, admin.Discard, "discarded", "mail that is in no batch, and webhooks")
}

type replayCommand struct {
	After int    `required:"" placeholder:"SEQ" help:"The seq of the last event that need not be sent again."`
	URL   string `placeholder:"URL" help:"One endpoint, as in the settings. Without it, all."`
}

func (c replayCommand) Run(ctx context.Context, root *commands, process *Process) error {
	return withTools(ctx, process, func(_ *config.Config, tools *server.Tools) error {
		endpoints, err := tools.Webhooks.Replay(ctx, c.URL, c.After)
		if err != nil {
			return err
		}
		return root.print(process, map[string]int{"endpoints": endpoints},
			fmt.Sprintf("Endpoints that the server sends them to again: %d.\n", endpoints))
	})
}
