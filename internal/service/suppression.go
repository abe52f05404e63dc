package service

import (
	"cmp"
	"context"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/contact"
	"github.com/assent-mail/assent/internal/store"
)

func (s *Service) suppress(st *state, subscriber *consent.Subscriber, report *MailReport) {
	if subscriber.Suppress(report.Suppress, report.At) {
		st.note(store.SuppressionAdded, report.To, string(report.Suppress))
	}
	if report.Complained {
		contact.WithdrawOlder(subscriber, report.At, contact.SourceComplaint, st.optOut(subscriber))
		s.queueSync(st, subscriber)
	}
	for _, a := range st.attemptsOfAddress(report.To) {
		if subscriber.Suppressed != "" && !a.MayHaveArrived() {
			a.End(attempt.Undeliverable, st.Now)
		}
	}
}

// LiftSuppression lets mail go to an address again, and records why. A repeat does nothing.
func (s *Service) LiftSuppression(ctx context.Context, email, reason string) (after *consent.Subscriber, err error) {
	of, err := ParseEmail(email)
	if err := cmp.Or(err, checkText("reason", reason, maxText)); err != nil {
		return nil, err
	}
	if reason = label(reason); reason == "" {
		return nil, &FieldError{"reason", "reason is required."}
	}
	err = s.commits.run(ctx, subscriberScope(of), func(st *state) {
		if after = st.Subscribers[of.Key]; after != nil {
			if after.LiftSuppression(st.Now) {
				st.note(store.SuppressionLifted, of, reason)
			}
			after = after.Clone()
		}
	})
	if err == nil && after == nil {
		err = ErrNotFound
	}
	return after, err
}
