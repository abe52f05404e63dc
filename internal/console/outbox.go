package console

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/admin"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/httpreq"
	"github.com/assent-mail/assent/internal/store"
)

const jobsShown = 50

// tab is one part of the outbox.
type tab struct {
	Key, Name string
	// Go names the action that releases or retries the tab's jobs.
	Go     admin.JobAction
	states []store.JobState
}

var (
	waitingTab = &tab{"waiting", "Waiting", admin.Retry, []store.JobState{store.Ready, store.Batched}}
	heldTab    = &tab{"held", "Held", admin.Release, []store.JobState{store.Held, store.Unsolved}}
	failedTab  = &tab{"failed", "Failed", admin.Retry, []store.JobState{store.Dead}}
	tabs       = []*tab{waitingTab, heldTab, failedTab}
)

func tabNamed(key string) *tab {
	return tabs[max(slices.IndexFunc(tabs, func(t *tab) bool { return t.Key == key }), 0)]
}

// Path is the tab's page.
func (t *tab) Path() string { return "/outbox?show=" + t.Key }

type outboxPage struct {
	Tabs []*tab
	Tab  *tab
	// Counts are by tab, and nil while the outbox is being counted. CountedAt is zero if the count is fresh.
	Counts    map[string]int
	CountedAt time.Time
	Jobs      []shownJob
	// Older is where the next page starts.
	Older string
}

type shownJob struct {
	*store.Job
	What, Address, State string
	Idle, MayDiscard     bool
	// Answered says that the reader has confirmed or left since the mail failed.
	Answered bool
}

func (c *Console) showOutbox(v *visit) error {
	page := &outboxPage{Tabs: tabs, Tab: tabNamed(v.query("show"))}
	outbox, fresh, err := c.outboxCount(v.ctx)
	if err != nil {
		return err
	}
	if outbox != nil {
		page.Counts = map[string]int{}
		if !fresh {
			page.CountedAt = outbox.at
		}
		for _, t := range tabs {
			page.Counts[t.Key], _ = outbox.sum(t.states)
		}
	}
	jobs, err := c.jobsOf(v.ctx, page.Tab, outbox, httpreq.ParseID(v.query("before")))
	if err != nil {
		return err
	}
	if len(jobs) > jobsShown {
		jobs = jobs[:jobsShown]
		if page.Tab != waitingTab {
			page.Older = jobs[jobsShown-1].ID.String()
		}
	}
	addresses, err := c.Outbox.AddressesOfJobs(v.ctx, jobs)
	if err != nil {
		return err
	}
	answered, err := c.Outbox.Answered(v.ctx, jobs)
	if err != nil {
		return err
	}
	for _, job := range jobs {
		page.Jobs = append(page.Jobs, shownJob{
			Job: job, What: jobName(job.Kind), Address: addresses[job.SubjectID].Typed, State: c.jobInWords(job),
			Idle: job.Lease == uuid.Nil && job.State != store.Batched && !isUnclear(job), MayDiscard: admin.MayDiscard(job),
			Answered: job.IsDead() && answered[job.ID],
		})
	}
	return c.show(v, "outbox", page)
}

// jobsOf returns a tab's jobs, newest first. It returns more than jobsShown if another page follows.
func (c *Console) jobsOf(ctx context.Context, t *tab, outbox *outboxCount, before uuid.UUID) (jobs []*store.Job, err error) {
	for _, state := range t.states {
		var some []*store.Job
		if state != store.Ready {
			some, err = c.Outbox.Jobs(ctx, store.JobFilter{State: state, NewestFirst: true},
				store.Page{After: before, Limit: jobsShown + 1})
		} else if outbox != nil {
			some = outbox.ready
		}
		jobs = append(jobs, some...)
		if err != nil {
			return nil, err
		}
	}
	slices.SortFunc(jobs, func(a, b *store.Job) int { return bytes.Compare(b.ID[:], a.ID[:]) })
	return jobs, nil
}

var actionWords = map[admin.JobAction]struct{ asked, done string }{
	admin.Retry:   {"Retry", "being tried again"},
	admin.Release: {"Release", "released"},
	admin.Discard: {"Discard", "discarded"},
}

func (c *Console) workOutbox(v *visit) error {
	t, action := tabNamed(v.field("show")), admin.JobAction(v.field("do"))
	switch {
	case action != t.Go && action != admin.Discard:
		return httperror.InvalidField("do", "That cannot be done in this part of the outbox.")
	case action == admin.Discard && v.field("sure") == "":
		return c.redirect(v, "/outbox/discard?"+url.Values{"show": {t.Key}, "job": {v.field("job")}}.Encode(), notice{})
	case v.field("job") != "all":
		return c.actOnOne(v, t, action, httpreq.ParseID(v.field("job")))
	}
	return c.actOnAll(v, t, action)
}

type discardPage struct {
	Tab *tab
	// Job is "all", or the ID of the job that What and Address describe.
	Job, What, Address string
}

func (c *Console) askToDiscard(v *visit) error {
	page := discardPage{Tab: tabNamed(v.query("show")), Job: v.query("job")}
	if page.Job == "all" {
		return c.show(v, "discard", page)
	}
	jobs, err := c.Outbox.JobsByID(v.ctx, []uuid.UUID{httpreq.ParseID(page.Job)})
	if errors.Is(err, store.ErrNotFound) {
		return c.redirect(v, page.Tab.Path(), warning(leftOutbox))
	} else if err != nil {
		return err
	}
	addresses, err := c.Outbox.AddressesOfJobs(v.ctx, jobs)
	if err != nil {
		return err
	}
	page.What, page.Address = jobName(jobs[0].Kind), addresses[jobs[0].SubjectID].Typed
	return c.show(v, "discard", page)
}

const leftOutbox = "That has left the outbox already."

func (c *Console) actOnOne(v *visit, t *tab, action admin.JobAction, id uuid.UUID) error {
	jobs, err := c.Outbox.JobsByID(v.ctx, []uuid.UUID{id})
	if errors.Is(err, store.ErrNotFound) {
		return c.redirect(v, t.Path(), warning(leftOutbox))
	} else if err != nil {
		return err
	}
	about, err := c.readerOfJob(v.ctx, jobs[0])
	if err != nil {
		return err
	}
	if err := c.record(v, actionWords[action].asked+" in the outbox: "+jobName(jobs[0].Kind), about); err != nil {
		return err
	}
	result, err := c.Outbox.ActOn(v.ctx, action, jobs)
	if err != nil {
		return err
	}
	return c.redirect(v, t.Path(), outcomeOf(action, result))
}

// readerOfJob is zero for a job that is about nobody.
func (c *Console) readerOfJob(ctx context.Context, job *store.Job) (uuid.UUID, error) {
	h, err := c.historyByID(ctx, job.SubjectID)
	if errors.Is(err, errNoSuchPerson) {
		return uuid.Nil, nil
	} else if err != nil {
		return uuid.Nil, err
	}
	return h.ID(), nil
}

// actOnAll goes on in the background if there is more than a request can wait for.
func (c *Console) actOnAll(v *visit, t *tab, action admin.JobAction) error {
	if err := c.record(v, actionWords[action].asked+" everything under "+t.Name+" in the outbox", uuid.Nil); err != nil {
		return err
	}
	var result admin.ActionResult
	var err error
	done := c.start(v.ctx, func(ctx context.Context) {
		for _, state := range t.states {
			var some admin.ActionResult
			some, err = c.Outbox.ActOnAll(ctx, action, store.JobFilter{State: state})
			result.Add(some)
			if err != nil {
				c.Log.WarnContext(ctx, "work on the whole outbox stopped", "action", string(action), "error", err)
				return
			}
		}
	})
	switch {
	case !endsWithin(done, 5*time.Second):
		return c.redirect(v, t.Path(),
			success("There is a lot to get through. Assent carries on in the background, and you can leave this page."))
	case err != nil:
		return err
	}
	return c.redirect(v, t.Path(), outcomeOf(action, result))
}

func outcomeOf(action admin.JobAction, result admin.ActionResult) notice {
	var sentences []string
	if result.Changed > 0 {
		sentences = append(sentences, counted(result.Changed, "item")+" "+actionWords[action].done+".")
	}
	for _, why := range slices.Sorted(maps.Keys(result.NotSent)) {
		sentences = append(sentences, counted(result.NotSent[why], "mail")+" not sent: "+string(why)+".")
	}
	switch {
	case len(result.NotSent) > 0:
		return warning(prose(append(sentences, "What was not sent stays listed until you discard it.")...))
	case result.Changed == 0:
		return warning("Nothing was changed. What is being sent right now is left alone, and updates for Resend or listmonk cannot be discarded.")
	}
	return success(sentences[0])
}
