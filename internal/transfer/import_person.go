package transfer

import (
	"cmp"
	"context"
	"slices"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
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
	rules := consent.Import{
		Source: r.options.ConsentSource, Barred: erased || person.onceLeftAll, Now: tx.Now,
		// In a first run, all that is stored came before the opt-out, however the clock has moved since the run began.
		FirstRun: cmp.Or(r.earlierRun, tx.Now),
	}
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
	approved := false
	for i, outcome := range did.Outcomes {
		report.count(&person.Claims[i], outcome)
		approved = r.countSync(tx, subscriber, &person.Claims[i], outcome, report) || approved
	}
	report.Duplicates += person.Rows - len(person.Claims)
	onlyGainedFields := known && did.AddedFields && !slices.Contains(did.Outcomes, consent.Taken)
	if onlyGainedFields {
		report.FieldsAdded++
	}
	if !approved && !onlyGainedFields && !slices.Contains(did.Outcomes, consent.Taken) {
		if !known {
			tx.DropNewSubscriber(of.Key)
		}
		return
	}
	tx.EndSignups(did.Cancelled, attempt.Cancelled)
	tx.Record(subscriber, did.Events)
	r.Subscribers.EnforceSuppression(tx, subscriber, suppressed)
}

// countSync counts what an active row means for the provider. It reports whether the operator's approval changed that.
func (r *importRun) countSync(
	tx *txn.Tx, subscriber *consent.Subscriber, c *consent.Claim, outcome consent.Outcome, report *ImportReport,
) (approved bool) {
	if c.Status != consent.Confirmed || !slices.Contains(r.synced, c.List) {
		return false
	}
	approved = r.options.JoinTopic && r.Topics.ApproveImported(tx, subscriber, c.List)
	if approved || outcome == consent.Taken && subscriber.IsConfirmed(c.List) {
		report.Syncing++
	} else if r.Topics.IsUnclear(tx, subscriber, c.List) {
		report.Unclear++
	}
	return approved
}
