package invite

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

// Overview is who is under which of a list's policy versions, and what came of the invitations to the present one.
type Overview struct {
	List          string `json:"list"`
	PolicyVersion string `json:"policy_version" doc:"The list's present version. The answers are to invitations under it."`
	// The three leave out suppressed addresses.
	Versions    []VersionCount `json:"versions" nullable:"false" doc:"The readers who confirmed here, with the present version first."`
	Imported    int            `json:"imported" doc:"Readers whose consent was carried over, and so has no version."`
	Unconfirmed int            `json:"unconfirmed" doc:"People who were imported as unconfirmed."`

	Outdated Answers    `json:"outdated"`
	Pending  Answers    `json:"pending"`
	Runs     []Progress `json:"runs" nullable:"false" doc:"The latest of each kind."`
}

// VersionCount counts the readers under one policy version.
type VersionCount struct {
	PolicyVersion string `json:"policy_version"`
	Readers       int    `json:"readers"`
}

// Answers sorts an audience's invitations. Each is in Invited, and in exactly one of the other counts.
type Answers struct {
	Invited    int `json:"invited"`
	Waiting    int `json:"waiting" doc:"The mail has yet to go."`
	Open       int `json:"open" doc:"No answer yet, and the link still works."`
	Agreed     int `json:"agreed"`
	Left       int `json:"left" doc:"Unsubscribed since, by themselves or by the operator."`
	Bounced    int `json:"bounced"`
	Complained int `json:"complained"`
	Unanswered int `json:"unanswered" doc:"No answer, and the week is over."`
	Unknown    int `json:"unknown" doc:"The mail may not have gone, or a restore may have lost the answer."`
}

// Progress is how far a run has got.
type Progress struct {
	Kind          Kind      `json:"kind" enum:"outdated,pending,unanswered" doc:"The audience that it invites, or unanswered if it unsubscribes."`
	PolicyVersion string    `json:"policy_version"`
	State         State     `json:"state" enum:"running,finished,stopped"`
	Reason        Reason    `json:"reason,omitempty" enum:"operator,bounces,complaints,list_changed,restore,quota" doc:"Why it was stopped, or with quota why it waits."`
	Count         int       `json:"count" doc:"How many it was to reach."`
	Done          int       `json:"done" doc:"How many it has queued a mail for, or unsubscribed."`
	StartedAt     time.Time `json:"started_at"`
}

// Overview reads all of a list's subscriptions and invitations.
func (s *Invitations) Overview(ctx context.Context, listKey string) (*Overview, error) {
	list, err := s.Lists.Find(listKey)
	if err != nil {
		return nil, err
	}
	overview := &Overview{List: listKey, PolicyVersion: list.PolicyVersion, Runs: []Progress{}}
	// The runs are read first, so that one which shows as finished has all its mail in the counts.
	all, err := s.Runs(ctx)
	if err != nil {
		return nil, err
	}
	for _, kind := range Kinds {
		if r := runs(all).find(listKey, kind); r != nil {
			overview.Runs = append(overview.Runs, Progress{kind, r.PolicyVersion, r.State, r.Reason, r.Count, r.Done, r.StartedAt})
		}
	}
	versions, err := s.Store.VersionCounts(ctx, listKey)
	if err != nil {
		return nil, err
	}
	overview.addVersions(versions)
	counts, err := s.Store.InvitationCounts(ctx, listKey, list.PolicyVersion, s.Commits.Now())
	for _, count := range counts {
		if count.Audience == consent.AudiencePending {
			overview.Pending.add(count)
		} else {
			overview.Outdated.add(count)
		}
	}
	return overview, err
}

func (r *Overview) addVersions(counts []store.VersionCount) {
	r.Versions = []VersionCount{{PolicyVersion: r.PolicyVersion}}
	slices.SortFunc(counts, func(a, b store.VersionCount) int { return cmp.Compare(b.PolicyVersion, a.PolicyVersion) })
	for _, c := range counts {
		switch {
		case c.Status == consent.Pending:
			r.Unconfirmed += c.Count
		case c.PolicyVersion == "":
			r.Imported += c.Count
		case c.PolicyVersion == r.PolicyVersion:
			r.Versions[0].Readers = c.Count
		default:
			r.Versions = append(r.Versions, VersionCount{c.PolicyVersion, c.Count})
		}
	}
}

func (a *Answers) add(c store.InvitationCount) {
	invitation := &consent.Invitation{Delivery: c.Delivery, Problem: c.Problem}
	if !invitation.IsSpent() {
		return
	}
	a.Invited += c.Count
	switch {
	case c.Problem == consent.Complaint:
		a.Complained += c.Count
	case c.Status == consent.Unsubscribed:
		a.Left += c.Count
	case c.Agreed:
		a.Agreed += c.Count
	case c.Problem == consent.Bounce || c.Delivery == attempt.Bounced:
		a.Bounced += c.Count
	case c.Delivery == attempt.Queued || c.Delivery == attempt.Paused:
		a.Waiting += c.Count
	case !invitation.HasArrived():
		a.Unknown += c.Count
	case c.Expired:
		a.Unanswered += c.Count
	default:
		a.Open += c.Count
	}
}
