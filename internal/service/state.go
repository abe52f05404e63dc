package service

import (
	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/contact"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/store"
)

// state is what the commands of one transaction share, so that each sees the
// results of those before it. What a command keeps of it must be a copy.
type state struct {
	*store.State
	// queued are the jobs that have come due, and issued the new mail among them.
	queued []*store.Job
	issued []*DueMail
	counts []funnel.Count
	// newlyKept are the bounces and complaints that have just come for erased addresses.
	newlyKept []consent.KeptSuppression
	// marks are those that have been decoded, by name.
	marks map[string]any
	// failure rolls the transaction back. Its commands are then run one by one, so only the one that set it fails.
	failure error

	// These are set only by a command that runs alone.
	origin origin
	// kept is what its erasure was asked to leave.
	kept Keep
}

// origin is where a transaction's opt-outs and suppressions come from.
type origin int

const (
	happeningNow origin = iota
	fromImport
	// fromLog is a restore that applies traces.
	fromLog
)

func (st *state) ensureSubscriber(a address.Address) *consent.Subscriber {
	subscriber := st.Subscribers[a.Key]
	if subscriber == nil {
		subscriber = &consent.Subscriber{ID: newSubscriberID(a), Address: a, CreatedAt: st.Now}
		st.Subscribers[a.Key] = subscriber
	}
	return subscriber
}

func (st *state) attemptsOfUser(userID string) (found []*attempt.Attempt) {
	for _, a := range st.Attempts {
		if a.UserID == userID {
			found = append(found, a)
		}
	}
	return found
}

func (st *state) tally(a address.Address, flow attempt.Flow) *attempt.Tally {
	of := store.MailboxFlow{Mailbox: a.Mailbox(), Flow: flow}
	if st.Tallies[of] == nil {
		st.Tallies[of] = &attempt.Tally{}
	}
	return st.Tallies[of]
}

// endSignups leaves a verification that subscribes too alone: it can still prove its address.
func (st *state) endSignups(ids []uuid.UUID, reason attempt.Reason) {
	for _, id := range ids {
		if a := st.Attempts[id]; a != nil && a.Flow == attempt.Newsletter {
			if a.End(reason, st.Now); a.Mail.Delivery == attempt.Held {
				st.finish(a.Mail.EventID)
				a.MarkGivenUp(heldAndEnded, false, st.Now)
			}
		}
	}
}

// note records an event about an address, whether or not it is known.
func (st *state) note(kind store.EventType, a address.Address, detail string) {
	event := store.Event{ID: newID(), Type: kind, Detail: detail, OccurredAt: st.Now}
	if subscriber := st.Subscribers[a.Key]; subscriber != nil {
		event.SubscriberID = subscriber.ID
	} else if a.TestRun() != "" { // its run could not find it to delete it
		return
	}
	st.Events = append(st.Events, event)
}

// leased returns the job as it is now, or nil if its lease has been lost.
func (st *state) leased(claimed *store.Job) *store.Job {
	if job := st.Jobs[claimed.ID]; job != nil && job.Lease == claimed.Lease {
		return job
	}
	return nil
}

// queue adds a job that is due.
func (st *state) queue(job *store.Job) {
	st.Jobs[job.ID], st.queued = job, append(st.queued, job)
}

// finish deletes a job. A later command may queue its ID again.
func (st *state) finish(jobID uuid.UUID) {
	delete(st.Jobs, jobID)
	st.Finished = append(st.Finished, jobID)
}

// record appends to the ledger.
func (st *state) record(events []consent.Event) {
	for _, event := range events {
		event.ID = newID()
		st.Ledger = append(st.Ledger, event)
	}
}

// optOut is the one way that consent is withdrawn. It needs the subscriber's
// consentScope, and queueSync after it.
func (st *state) optOut(subscriber *consent.Subscriber) contact.OptOut {
	return func(list, source string) {
		events, cancelled := subscriber.OptOut(list, source, st.Now)
		st.endSignups(cancelled, attempt.Cancelled)
		st.record(events)
	}
}

func (st *state) attemptsOfAddress(of address.Address) (found []*attempt.Attempt) {
	for _, a := range st.Attempts {
		if a.Address.Key == of.Key {
			found = append(found, a)
		}
	}
	return found
}
