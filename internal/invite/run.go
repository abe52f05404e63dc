package invite

import (
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// Kind is what a run does: invite one of the audiences, or unsubscribe those who did not answer.
type Kind string

// The kinds.
const (
	InviteOutdated        = Kind(consent.AudienceOutdated)
	InvitePending         = Kind(consent.AudiencePending)
	RemoveUnanswered Kind = "unanswered"
)

// Kinds are all of them, in the order in which they are shown.
var Kinds = []Kind{InviteOutdated, InvitePending, RemoveUnanswered}

func (k Kind) audience() consent.Audience {
	if k == RemoveUnanswered {
		return consent.AudienceOutdated
	}
	return consent.Audience(k)
}

// State is how far a run has got.
type State string

// The states.
const (
	Running  State = "running"
	Finished State = "finished"
	Stopped  State = "stopped"
)

// Reason says why a run was stopped, or why it waits.
type Reason string

// The reasons.
const (
	ByOperator   Reason = "operator"
	ByBounces    Reason = "bounces"
	ByComplaints Reason = "complaints"
	// ByListChange means that the list was archived or removed, or got another policy version.
	ByListChange Reason = "list_changed"
	ByRestore    Reason = "restore"
	// ByQuota is the only reason of a run that is still running.
	ByQuota Reason = "quota"
)

// Run is one pass over a list's readers. The latest of each list and kind is stored, as JSON.
type Run struct {
	ID            uuid.UUID `json:"id"`
	List          string    `json:"list"`
	Kind          Kind      `json:"kind"`
	PolicyVersion string    `json:"policy_version"`
	// KeyName is who started it.
	KeyName string `json:"key_name,omitzero"`
	State   State  `json:"state"`
	Reason  Reason `json:"reason,omitzero"`
	// Count is how many readers it expects to reach, and Done how many it has.
	Count     int       `json:"count"`
	Done      int       `json:"done"`
	StartedAt time.Time `json:"started_at"`
	EndedAt   time.Time `json:"ended_at,omitzero"`

	// After is the last subscriber that it has looked at, and AtEnd says that no more follow.
	After uuid.UUID `json:"after,omitzero"`
	AtEnd bool      `json:"at_end,omitzero"`
	// Revision grows with each change, so that of two replicas that have read the same batch only one commits it.
	Revision int `json:"revision"`
	// QuotaCheckAt is when a run that waits for the provider's quota asks about it again.
	QuotaCheckAt time.Time `json:"quota_check_at,omitzero"`
	// Withdrawing says that it has been stopped, and that some of its mail may still wait in the outbox.
	Withdrawing bool `json:"withdrawing,omitzero"`
}

// runs is the value of runsEntry.
type runs []*Run

const runsEntry = "invitation runs"

func (all runs) find(list string, kind Kind) *Run {
	for _, run := range all {
		if run.List == list && run.Kind == kind {
			return run
		}
	}
	return nil
}

func (r *Run) stop(reason Reason, now time.Time) {
	r.State, r.Reason, r.EndedAt, r.Withdrawing = Stopped, reason, now, true
	r.Revision++
}

const (
	// A run starts with a few mails and then doubles them, so that bounces come back before most of it has gone.
	firstMails   = 50
	doublingTime = 2 * time.Second
)

// room is how many more invitations the slow start allows by now.
func (r *Run) room(now time.Time) int {
	const mostDoublings = 24
	doublings := min(now.Sub(r.StartedAt).Abs()/doublingTime, mostDoublings)
	return firstMails<<doublings - r.Done
}

// The rates are those above which Resend may pause an account. The least counts keep chance from stopping a small run.
const (
	bounceRate      = 0.04
	leastBounces    = 10
	complaintRate   = 0.0008
	leastComplaints = 3
	// A long good start would hide a bad part of the list, so the latest mails are also judged by themselves.
	recentMails      = 500
	recentBounceRate = 0.1
)

// reasonToStop is empty while the problems of so many sent mails are few enough.
func reasonToStop(problems store.Problems, sent int) Reason {
	exceeds := func(count, least int, rate float64, of int) bool {
		return count >= least && float64(count) > rate*float64(of)
	}
	switch {
	case exceeds(problems.Complaints, leastComplaints, complaintRate, sent):
		return ByComplaints
	case exceeds(problems.Bounces, leastBounces, bounceRate, sent),
		exceeds(problems.RecentBounces, leastBounces, recentBounceRate, recentMails):
		return ByBounces
	default:
		return ""
	}
}
