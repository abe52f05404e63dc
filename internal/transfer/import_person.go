package transfer

import (
	"context"
	"slices"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
	"github.com/assent-mail/assent/internal/txn"
)

// scopeOf covers what importPerson needs for each of a group.
func (r *importRun) scopeOf(ctx context.Context, group []importee) (txn.Scope, error) {
	var suppressed []address.Address
	for _, person := range group {
		if slices.ContainsFunc(person.Claims, func(c consent.Claim) bool { return c.Suppressed != "" }) {
			suppressed = append(suppressed, person.Claims[0].Address)
		}
	}
	scope, err := r.Subscribers.SuppressionScope(ctx, suppressed...)
	for _, person := range group {
		scope.Add(txn.Consent(person.Claims[0].Address))
		scope.Add(txn.Erasures(person.fingerprint))
	}
	return scope, err
}

// importPerson applies the rules to one person's rows, and counts the outcomes.
func (r *importRun) importPerson(tx *txn.Tx, person *importee, report *ImportReport) {
	of, erased := person.Claims[0].Address, tx.WasErased(person.fingerprint)
	known := tx.Subscriber(of.Key) != nil
	rules := consent.Import{Source: r.options.ConsentSource, FirstRun: r.firstRun, Barred: erased || person.onceLeftAll, Now: tx.Now}
	if erased && !known {
		report.Erased += person.Rows
		standIn := r.Subscribers.StandIn(tx, of)
		before := standIn.Suppressed
		standIn.Import(person.Claims, rules)
		r.Subscribers.EnforceSuppression(tx, standIn, before)
		return
	}
	subscriber := r.Subscribers.SubscriberWithKept(tx, of)
	suppressed := subscriber.Suppressed
	did := subscriber.Import(person.Claims, rules)
	vouched := false
	for i, outcome := range did.Outcomes {
		report.count(&person.Claims[i], outcome)
		vouched = r.sendOn(tx, subscriber, &person.Claims[i], outcome, report) || vouched
	}
	if report.Duplicates += person.Rows - len(person.Claims); !vouched && !slices.Contains(did.Outcomes, consent.Taken) {
		if !known {
			tx.DropNewSubscriber(of.Key)
		}
		return
	}
	tx.EndSignups(did.Cancelled, attempt.Cancelled)
	tx.Record(subscriber, did.Events)
	r.Subscribers.EnforceSuppression(tx, subscriber, suppressed)
}

// sendOn counts what an active row means for Resend, and reports whether the operator's word has changed that.
func (r *importRun) sendOn(tx *txn.Tx, subscriber *consent.Subscriber, c *consent.Claim, outcome consent.Outcome, report *ImportReport) (vouched bool) {
	targets := r.Contacts.Targets
	if c.Status != consent.Confirmed || !slices.ContainsFunc(targets, func(t contact.Target) bool { return t.List == c.List }) {
		return false
	}
	if vouched = r.options.JoinTopic && r.Contacts.ApproveImported(tx, subscriber, c.List); vouched || outcome == consent.Taken && subscriber.IsConfirmed(c.List) {
		report.Syncing++
	} else if r.Contacts.IsUnclear(tx, subscriber, c.List) {
		report.Unclear++
	}
	return vouched
}
