package service

import (
	"context"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/contact"
	"github.com/assent-mail/assent/internal/store"
)

// A team's webhooks also tell of people whom Assent has never heard of. Nothing is stored of those.

// webhookMemory is far longer than Resend retries.
const webhookMemory = 30 * day

// HearContact takes in a webhook about a contact, once.
func (s *Service) HearContact(ctx context.Context, webhookID string, about address.Address, notice contact.Notice) error {
	return s.hear(ctx, webhookID, s.consentScope(about), func(st *state) bool {
		subscriber := st.Subscribers[about.Key]
		if subscriber != nil {
			s.settings.Targets.Hear(subscriber, notice, st.optOut(subscriber), st.Now)
			s.queueSync(st, subscriber)
		}
		return subscriber != nil
	})
}

// MailReport is the provider's word on a mail, which may be one of Assent's or a newsletter.
type MailReport struct {
	To address.Address
	At time.Time
	// Either ID tells which attempt's mail it was.
	MessageID, ProviderID string
	Delivery              attempt.Delivery
	Problem               string
	// Suppress is set when the address must get no more mail. Complained is the reader's own word.
	Suppress   consent.Suppression
	Complained bool
}

func (r *MailReport) isAbout(a *attempt.Attempt) bool {
	return a.Mail.MessageID.String() == r.MessageID || r.ProviderID != "" && a.Mail.ProviderID == r.ProviderID
}

// HearMail takes in a webhook about a mail, once.
func (s *Service) HearMail(ctx context.Context, webhookID string, report MailReport) error {
	attempts, err := s.store.AttemptsOfAddress(ctx, report.To)
	if err != nil || report.Suppress == "" && !slices.ContainsFunc(attempts, report.isAbout) {
		return err
	}
	scope := attemptScope(attempts...)
	if report.Suppress != "" {
		suppressing, err := s.suppressionScope(ctx, report.To)
		if err != nil {
			return err
		}
		scope.Add(&suppressing)
	}
	return s.hear(ctx, webhookID, scope, func(st *state) bool {
		known := st.Subscribers[report.To.Key] != nil
		for _, a := range st.attemptsOfAddress(report.To) {
			if known = true; report.isAbout(a) {
				a.Report(report.Delivery, report.Problem, report.At)
			}
		}
		erased := st.Erased[s.keys.Fingerprint(report.To.Key)] || s.keptSuppression(st, report.To) != nil
		switch {
		case report.Suppress == "":
		case known:
			s.suppress(st, s.subscriberWithKept(st, report.To), &report)
		case erased:
			s.suppress(st, s.standIn(st, report.To), &report)
		}
		return known || erased
	})
}

// hear applies a webhook unless it has been seen. apply reports whether it was of any concern.
func (s *Service) hear(ctx context.Context, id string, scope store.Scope, apply func(*state) bool) error {
	if err := checkText("svix-id", id, maxText); err != nil {
		return err
	}
	id = "webhook " + id
	scope.Seen = []string{id}
	return s.commits.run(ctx, scope, func(st *state) {
		if st.Seen[id] == nil && apply(st) {
			st.Seen[id] = &store.Seen{ID: id, KeptUntil: st.Now.Add(webhookMemory)}
		}
	})
}
