package service

import (
	"context"
	"slices"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/contact"
	"github.com/assent-mail/assent/internal/store"
)

// scopeOf covers what importPerson needs for each of a group.
func (r *importRun) scopeOf(ctx context.Context, group []importee) (store.Scope, error) {
	var suppressed []address.Address
	for _, person := range group {
		if slices.ContainsFunc(person.Claims, func(c consent.Claim) bool { return c.Suppressed != "" }) {
			suppressed = append(suppressed, person.Claims[0].Address)
		}
	}
	scope, err := r.suppressionScope(ctx, suppressed...)
	for _, person := range group {
		scope.Add(new(r.consentScope(person.Claims[0].Address)))
		scope.Fingerprints = append(scope.Fingerprints, person.fingerprint)
	}
	return scope, err
}

// importPerson applies the rules to one person's rows, and counts the outcomes.
func (r *importRun) importPerson(st *state, person *importee, report *ImportReport) {
	of, erased := person.Claims[0].Address, st.Erased[person.fingerprint]
	known := st.Subscribers[of.Key] != nil
	rules := consent.Import{Source: r.options.ConsentSource, FirstRun: r.firstRun, Barred: erased || person.onceLeftAll, Now: st.Now}
	if erased && !known {
		report.Erased += person.Rows
		standIn := r.standIn(st, of)
		before := standIn.Suppressed
		standIn.Import(person.Claims, rules)
		r.enforceSuppression(st, standIn, before)
		return
	}
	subscriber := r.subscriberWithKept(st, of)
	suppressed := subscriber.Suppressed
	did := subscriber.Import(person.Claims, rules)
	vouched := false
	for i, outcome := range did.Outcomes {
		report.count(&person.Claims[i], outcome)
		vouched = r.sendOn(subscriber, &person.Claims[i], outcome, report) || vouched
	}
	if report.Duplicates += person.Rows - len(person.Claims); !vouched && !slices.Contains(did.Outcomes, consent.Taken) {
		if !known {
			delete(st.Subscribers, of.Key)
		}
		return
	}
	st.endSignups(did.Cancelled, attempt.Cancelled)
	st.record(did.Events)
	r.enforceSuppression(st, subscriber, suppressed)
	r.queueSync(st, subscriber)
}

// sendOn counts what an active row means for Resend, and reports whether the operator's word has changed that.
func (r *importRun) sendOn(subscriber *consent.Subscriber, c *consent.Claim, outcome consent.Outcome, report *ImportReport) (vouched bool) {
	targets := r.settings.Targets
	if c.Status != consent.Confirmed || !slices.ContainsFunc(targets, func(t contact.Target) bool { return t.List == c.List }) {
		return false
	}
	if vouched = r.options.JoinTopic && targets.Vouch(subscriber, c.List); vouched || outcome == consent.Taken && subscriber.IsConfirmed(c.List) {
		report.Syncing++
	} else if targets.IsUnclear(subscriber, c.List) {
		report.Unclear++
	}
	return vouched
}
