package resend

import (
	"context"
	"strings"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/sync"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
)

// suppressionListing is how far a reconciliation has read Resend's suppression list.
type suppressionListing struct {
	After string `json:"after,omitzero"`
	Done  bool   `json:"done,omitzero"`
	// Denied says that Resend does not show this team its list.
	Denied bool `json:"denied,omitzero"`
}

// listSuppressions records what one page of Resend's suppression list has and the database lacks.
func (r *Reconciliation) listSuppressions(ctx context.Context) *outbox.Failure {
	at := &r.progress.Suppressions
	var entries []resend.Suppression
	var more bool
	failure := once(ctx, r.client, resend.ForReconciliation, func(turn *resend.Turn) (failure *outbox.Failure) {
		entries, more, failure = turn.Suppressions(ctx, at.After)
		return failure
	})
	switch {
	case failure == nil:
		failure = sync.OwnFailure(r.compareSuppressions(ctx, entries))
	case resend.IsDenial(failure) && at.After != "": // The cursor's entry has been removed.
		at.After = ""
		return nil
	case resend.IsDenial(failure):
		r.log.Warn("Resend's suppression list cannot be read", "problem", failure.Reason)
		at.Done, at.Denied = true, true
		return nil
	}
	if failure != nil {
		return failure
	}
	if more {
		at.After = entries[len(entries)-1].ID
	}
	at.Done = !more
	return nil
}

func (r *Reconciliation) compareSuppressions(ctx context.Context, entries []resend.Suppression) error {
	addresses, keys := make([]address.Address, len(entries)), make([]string, len(entries))
	for i, entry := range entries {
		addresses[i], _ = address.Parse(entry.Email) // An address that we would refuse is nobody we know.
		keys[i] = addresses[i].Key
	}
	known, err := r.contacts.Store.SubscribersByKey(ctx, keys)
	if err != nil {
		return err
	}
	for i, entry := range entries {
		report, subscriber := suppressionReport(addresses[i], entry.ID, entry.Origin, entry.CreatedAt), known[keys[i]]
		if keys[i] == "" || subscriber != nil && subscriber.SuppressionEntry == entry.ID {
			continue
		}
		// An address with no subscriber may still have verifications, or have been erased.
		if !r.dryRun {
			if err := r.contacts.Subscribers.HandleMailReport(ctx, "", report); err != nil {
				return err
			}
		}
		if subscriber != nil && subscriber.Clone().Suppress(report.Suppress, report.At) {
			r.progress.Report.Suppressed++
			r.noteFinding(subscriber.ID)
		}
	}
	return nil
}

// compareSuppression lifts a suppression whose entry Resend no longer has. One that Resend never listed stays.
func (r *Reconciliation) compareSuppression(
	ctx context.Context, targets contact.Targets, subscriber *consent.Subscriber,
) *outbox.Failure {
	// If no list is found either, the API key may be another team's.
	if subscriber.SuppressionEntry == "" || r.progress.Suppressions.Denied || len(faults(targets)) == len(targets) {
		return nil
	}
	return once(ctx, r.client, resend.ForReconciliation, func(turn *resend.Turn) *outbox.Failure {
		// A newer entry may have taken the place of the one that we know.
		for _, ref := range []string{subscriber.SuppressionEntry, strings.ToLower(subscriber.Address.Wire())} {
			if entry, failure := turn.Suppression(ctx, ref); entry != nil || failure != nil {
				return failure
			}
		}
		if !r.dryRun {
			// Nobody knows when it was removed, so it gets the earliest time, which any newer bounce outweighs.
			removal := suppressionRemoval(subscriber.Address, subscriber.SuppressedAt)
			if err := r.contacts.Subscribers.HandleSuppressionRemoval(ctx, "", removal); err != nil {
				return sync.OwnFailure(err)
			}
		}
		r.progress.Report.Unsuppressed++
		return nil
	})
}
