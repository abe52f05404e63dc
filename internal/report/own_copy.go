package report

import (
	"maps"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/attempt"
)

// HideOthersData makes the copy that a reader gets without an operator having looked at it.
func (r *AccessReport) HideOthersData() {
	for i := range r.Addresses {
		r.Addresses[i].hideMovedDetails()
		r.Addresses[i].hideKeyNames()
	}
}

// hideMovedDetails keeps only the name and fields that were entered for this address, if it took over another's.
// A forwarded unsubscribe link is enough to start a change of address, so the rest may be a stranger's.
// That holds for a move with a key's name too: it may have taken such a move over, or followed one.
func (r *ReportAddress) hideMovedDetails() {
	hasMoved := func(a ReportAttempt) bool { return a.MovedFrom != uuid.Nil && a.Status == string(attempt.Consumed) }
	s, attempts := r.Subscriber, slices.Concat(r.Signups, r.Verifications)
	if s == nil || !slices.ContainsFunc(attempts, hasMoved) {
		return
	}
	// An unconfirmed signup does not count: it would let a stranger test guesses.
	wasEntered := func(isSame func(ReportAttempt) bool) bool {
		return slices.ContainsFunc(attempts, func(a ReportAttempt) bool {
			return a.Status == string(attempt.Consumed) && isSame(a)
		})
	}
	if s.FirstName != "" && !wasEntered(func(a ReportAttempt) bool { return a.FirstName == s.FirstName }) {
		s.FirstName, r.Withheld = "", true
	}
	before := len(s.Fields)
	maps.DeleteFunc(s.Fields, func(key, value string) bool {
		return !wasEntered(func(a ReportAttempt) bool { return a.Fields[key] == value })
	})
	r.Withheld = r.Withheld || len(s.Fields) < before
}

// hideKeyNames takes out what may be the names of the publisher's staff.
func (r *ReportAddress) hideKeyNames() {
	for _, attempts := range [][]ReportAttempt{r.Signups, r.Verifications} {
		for i := range attempts {
			attempts[i].KeyName = ""
		}
	}
	for i := range r.OperatorActions {
		r.OperatorActions[i].KeyName = ""
	}
}
