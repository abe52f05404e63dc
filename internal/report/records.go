package report

import (
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
)

// AddSubscriber adds the subscriber and its subscriptions.
func (r *ReportAddress) AddSubscriber(s *consent.Subscriber) {
	r.Email = s.Address.Typed
	r.Subscriber = &ReportSubscriber{
		ID: s.ID, CreatedAt: s.CreatedAt, FirstName: s.FirstName, Fields: s.Fields.Map(), Locale: s.Locale,
		Unsubscribed: s.Unsubscribed, Suppressed: string(s.Suppressed), SuppressionLiftedAt: s.SuppressionLiftedAt,
		SuppressedAt: s.SuppressedAt,
	}
	for _, held := range s.Subscriptions {
		r.Subscriptions = append(r.Subscriptions, ReportSubscription{
			List: held.List, Status: string(held.Status), Basis: held.Basis, Source: held.Source, Evidence: held.Evidence,
			PolicyVersion: held.PolicyVersion, ImportedAt: held.ImportedAt, Invited: held.Invited, RemindAt: held.RemindAt,
			MailedAt: held.MailedAt, ConfirmedAt: held.ConfirmedAt, OptedOutAt: held.OptedOutAt,
		})
	}
}

// AddAttempt adds a signup or a verification.
func (r *ReportAddress) AddAttempt(a *attempt.Attempt) {
	shown := ReportAttempt{
		ID: a.ID, Email: a.Address.Typed, Status: string(a.Status), Reason: string(a.Reason), Origin: string(a.Origin),
		RequestedAt: a.RequestedAt, RequestIP: a.RequestIP, KeyName: a.KeyName, Locale: a.Locale,

		UserID: a.UserID, IdempotencyKey: a.IdempotencyKey, ReturnURL: a.ReturnURL, Mode: string(a.Mode),
		Purpose: string(a.Purpose),

		Source: a.Source, FirstName: a.FirstName, Fields: a.Fields.Map(), Offers: string(a.Offers),
		MovedFrom: a.MovedFrom, Lists: a.Lists,

		CreatedAt: a.CreatedAt, ExpiresAt: a.ExpiresAt, MessageID: a.Mail.MessageID, MailedAt: a.Mail.HandedOverAt,
		Delivery: string(a.Mail.Delivery), DeliveryProblem: a.Mail.Problem, ProviderID: a.Mail.ProviderID,

		CodeTries: a.CodeTries, EndedAt: a.EndedAt,
		ConfirmedBy: string(a.Answer.Method), ConfirmIP: a.Answer.IP, ConfirmKey: a.Answer.IdempotencyKey,
	}
	if a.Flow == attempt.Verification {
		r.Verifications = append(r.Verifications, shown)
	} else {
		r.Signups = append(r.Signups, shown)
	}
}
