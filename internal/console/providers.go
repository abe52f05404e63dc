package console

import (
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/sync"
)

// backlogRule says when some jobs need the operator's attention, and in what words.
type backlogRule struct {
	tab   *tab
	kinds []store.JobKind
	// after is how long the oldest job may wait before it is reported.
	after             time.Duration
	tone              tone
	noun, title, text string
}

// syncRules are those of every provider. An import's backlog takes hours, so its jobs are reported only once they have failed.
func syncRules() (rules []backlogRule) {
	for _, kinds := range []store.SyncKinds{store.ResendKinds, store.ListmonkKinds} {
		name := kinds.Provider
		rules = append(rules, []backlogRule{
			{failedTab, slices.Concat(kinds.OptOuts, kinds.ImportedOptOuts), 0, bad, "unsubscribe", "%s did not reach " + name,
				name + " may still send your newsletter to people who left or were erased. " +
					"Fix the cause and retry before your next issue."},
			{failedTab, slices.Concat(kinds.OptIns, kinds.ImportedOptIns), 0, bad, "update", "%s did not reach " + name,
				"New readers may be missing there. See why, then retry."},
			{waitingTab, kinds.OptOuts, 15 * time.Minute, bad, "unsubscribe", "%s waiting to reach " + name,
				"Hold your next issue until this clears, or it may go to people who left."},
			{waitingTab, kinds.OptIns, time.Hour, wary, "update", "%s waiting to reach " + name,
				"Until this clears, those readers miss what you send from " + name + "."},
		}...)
	}
	return rules
}

// isFailingPoll is not yet true after a restart of listmonk, which costs a try or two.
func isFailingPoll(job *store.Job) bool {
	return job.Kind == store.ListmonkPollJob && job.Problem != "" && job.Tries > 2
}

func (c *Console) failingPolls(outbox *outboxCount) []statement {
	if outbox.failingPoll == nil || !c.Config.SyncsToListmonk(c.Lists.Current()) {
		return nil
	}
	return []statement{say(bad, "Unsubscribes at listmonk are not coming back",
		"The last try failed: "+outbox.failingPoll.Problem+".",
		"Assent keeps trying, and will then catch up. Until then it still shows those readers as subscribed.").
		see("/checkup", "Run a check-up")}
}

// syncOf says that a provider has yet to learn of a change. The status must have a job.
func (c *Console) syncOf(status sync.Status) statement {
	switch job := status.Job; {
	case isUnclear(job):
		return say(wary, "They get no broadcasts until you decide", whyUnclear, settleUnclear,
			"Or ask them to fill in your signup form and confirm.")
	case job.IsDead():
		return say(bad, status.Provider+" could not be updated", c.jobInWords(job)).see(failedTab.Path(), "Open the outbox")
	default:
		return say(neutral, status.Provider+" is being updated", c.jobInWords(job))
	}
}

func pendingSyncs(h *privacy.History) []sync.Status {
	return slices.DeleteFunc(slices.Clone(h.Syncs), func(status sync.Status) bool { return status.Job == nil })
}

// whoKnows names the providers that have the reader's present status on a list. It is empty if none has.
func whoKnows(h *privacy.History, list string) string {
	var names []string
	for _, status := range h.Syncs {
		if slices.Contains(status.WrittenLists, list) {
			names = append(names, status.Provider)
		}
	}
	switch len(names) {
	case 0:
		return ""
	case 1:
		return names[0] + " knows."
	}
	return strings.Join(names, " and ") + " know."
}
