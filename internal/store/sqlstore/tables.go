package sqlstore

import (
	"cmp"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/store"
)

var attempts = newTable("attempts", "", []column[attempt.Attempt]{
	{"id", key, func(a *attempt.Attempt) any { return &a.ID }},
	{"flow", fixed, func(a *attempt.Attempt) any { return (*string)(&a.Flow) }},
	{"origin", fixed, func(a *attempt.Attempt) any { return (*string)(&a.Origin) }},
	{"email", fixed, func(a *attempt.Attempt) any { return &a.Address.Typed }},
	{"address_key", fixed, func(a *attempt.Attempt) any { return &a.Address.Key }},
	{"mailbox", derived, func(a *attempt.Attempt) any { return new(a.Address.Mailbox()) }},
	{"requested_at", fixed, func(a *attempt.Attempt) any { return &a.RequestedAt }},
	{"request_ip", fixed, func(a *attempt.Attempt) any { return &a.RequestIP }},
	{"key_name", fixed, func(a *attempt.Attempt) any { return &a.KeyName }},
	{"locale", fixed, func(a *attempt.Attempt) any { return &a.Locale }},
	{"user_id", fixed, func(a *attempt.Attempt) any { return &a.UserID }},
	{"idempotency_key", fixed, func(a *attempt.Attempt) any { return &a.IdempotencyKey }},
	{"request_digest", fixed, func(a *attempt.Attempt) any { return &a.RequestDigest }},
	{"return_url", fixed, func(a *attempt.Attempt) any { return &a.ReturnURL }},
	{"mode", fixed, func(a *attempt.Attempt) any { return (*string)(&a.Mode) }},
	{"purpose", fixed, func(a *attempt.Attempt) any { return (*string)(&a.Purpose) }},
	{"lists", fixed, func(a *attempt.Attempt) any { return (*Wordings)(&a.Lists) }},
	{"source", fixed, func(a *attempt.Attempt) any { return &a.Source }},
	{"first_name", fixed, func(a *attempt.Attempt) any { return &a.FirstName }},
	{"fields", fixed, func(a *attempt.Attempt) any { return (*string)(&a.Fields) }},
	{"offers", fixed, func(a *attempt.Attempt) any { return (*string)(&a.Offers) }},
	{"moved_from", fixed, func(a *attempt.Attempt) any { return &a.MovedFrom }},
	{"admission", fixed, func(a *attempt.Attempt) any { return &a.Admission }},
	{"reconfirms", fixed, func(a *attempt.Attempt) any { return &a.Reconfirms }},
	{"token_digest", fixed, func(a *attempt.Attempt) any { return &a.TokenDigest }},
	{"code_digest", fixed, func(a *attempt.Attempt) any { return &a.CodeDigest }},
	{"created_at", fixed, func(a *attempt.Attempt) any { return &a.CreatedAt }},
	{"expires_at", fixed, func(a *attempt.Attempt) any { return &a.ExpiresAt }},
	{"event_id", fixed, func(a *attempt.Attempt) any { return &a.Mail.EventID }},
	{"message_id", fixed, func(a *attempt.Attempt) any { return &a.Mail.MessageID }},
	{"status", mutable, func(a *attempt.Attempt) any { return (*string)(&a.Status) }},
	{"reason", mutable, func(a *attempt.Attempt) any { return (*string)(&a.Reason) }},
	{"code_tries", mutable, func(a *attempt.Attempt) any { return &a.CodeTries }},
	{"ended_at", mutable, func(a *attempt.Attempt) any { return &a.EndedAt }},
	{"answer_method", mutable, func(a *attempt.Attempt) any { return (*string)(&a.Answer.Method) }},
	{"answer_ip", mutable, func(a *attempt.Attempt) any { return &a.Answer.IP }},
	{"answer_key", mutable, func(a *attempt.Attempt) any { return &a.Answer.IdempotencyKey }},
	{"delivery", mutable, func(a *attempt.Attempt) any { return (*string)(&a.Mail.Delivery) }},
	{"delivery_problem", mutable, func(a *attempt.Attempt) any { return &a.Mail.Problem }},
	{"provider_id", mutable, func(a *attempt.Attempt) any { return &a.Mail.ProviderID }},
	{"delivery_reported", mutable, func(a *attempt.Attempt) any { return &a.Mail.Reported }},
	{"sent_at", mutable, func(a *attempt.Attempt) any { return &a.Mail.HandedOverAt }},
})

var subscribers = newTable("subscribers", "", []column[consent.Subscriber]{
	{"id", key, func(s *consent.Subscriber) any { return &s.ID }},
	{"address_key", fixed, func(s *consent.Subscriber) any { return &s.Address.Key }},
	{"created_at", fixed, func(s *consent.Subscriber) any { return &s.CreatedAt }},
	{"email", mutable, func(s *consent.Subscriber) any { return &s.Address.Typed }},
	{"first_name", mutable, func(s *consent.Subscriber) any { return &s.FirstName }},
	{"fields", mutable, func(s *consent.Subscriber) any { return (*string)(&s.Fields) }},
	{"locale", mutable, func(s *consent.Subscriber) any { return &s.Locale }},
	{"unsubscribed", mutable, func(s *consent.Subscriber) any { return &s.Unsubscribed }},
	{"suppressed", mutable, func(s *consent.Subscriber) any { return (*string)(&s.Suppressed) }},
	{"suppressed_at", mutable, func(s *consent.Subscriber) any { return &s.SuppressedAt }},
	{"suppression_entry", mutable, func(s *consent.Subscriber) any { return &s.SuppressionEntry }},
	{"suppression_lifted_at", mutable, func(s *consent.Subscriber) any { return &s.SuppressionLiftedAt }},
	{"ledger_length", mutable, func(s *consent.Subscriber) any { return &s.LedgerLength }},
	{"left_all_position", mutable, func(s *consent.Subscriber) any { return &s.LeftAllPosition }},
})

var subscriptions = newTable("subscriptions", "", []column[consent.Subscription]{
	{"subscriber_id", key, func(s *consent.Subscription) any { return &s.SubscriberID }},
	{"list", key, func(s *consent.Subscription) any { return &s.List }},
	{"status", mutable, func(s *consent.Subscription) any { return (*string)(&s.Status) }},
	{"basis", mutable, func(s *consent.Subscription) any { return &s.Basis }},
	{"evidence", mutable, func(s *consent.Subscription) any { return &s.Evidence }},
	{"confirmed_at", mutable, func(s *consent.Subscription) any { return &s.ConfirmedAt }},
	{"opted_out_at", mutable, func(s *consent.Subscription) any { return &s.OptedOutAt }},
	{"opt_out_undated", mutable, func(s *consent.Subscription) any { return &s.OptOutUndated }},
	{"status_at", computed, func(s *consent.Subscription) any { return new(cmp.Or(s.StatusAt(), store.Undated)) }},
	{"source", mutable, func(s *consent.Subscription) any { return &s.Source }},
	{"open_signup", mutable, func(s *consent.Subscription) any { return &s.OpenSignup }},
	{"mailed_at", mutable, func(s *consent.Subscription) any { return &s.MailedAt }},
	{"policy_version", mutable, func(s *consent.Subscription) any { return &s.PolicyVersion }},
	{"remind_at", mutable, func(s *consent.Subscription) any { return &s.RemindAt }},
	{"imported_at", mutable, func(s *consent.Subscription) any { return &s.ImportedAt }},
	{"invited", mutable, func(s *consent.Subscription) any { return &s.Invited }},
	{"misdated", mutable, func(s *consent.Subscription) any { return &s.Misdated }},
	{"status_position", mutable, func(s *consent.Subscription) any { return &s.Position }},
	{"imported_opt_out", mutable, func(s *consent.Subscription) any { return &s.ImportedOptOut }},
	{"needs_reconfirming", mutable, func(s *consent.Subscription) any { return &s.NeedsReconfirming }},
})

var ledger = newTable("consent_events", "", []column[consent.Event]{
	{"subscriber_id", key, func(e *consent.Event) any { return &e.SubscriberID }},
	{"position", key, func(e *consent.Event) any { return &e.Position }},
	{"id", fixed, func(e *consent.Event) any { return &e.ID }},
	{"action", fixed, func(e *consent.Event) any { return (*string)(&e.Action) }},
	{"list", fixed, func(e *consent.Event) any { return &e.List }},
	{"source", fixed, func(e *consent.Event) any { return &e.Source }},
	{"form_version", fixed, func(e *consent.Event) any { return &e.FormVersion }},
	{"policy_version", fixed, func(e *consent.Event) any { return &e.PolicyVersion }},
	{"consent_text", fixed, func(e *consent.Event) any { return &e.ConsentText }},
	{"claimed_at", fixed, func(e *consent.Event) any { return &e.ClaimedAt }},
	{"attempt_id", fixed, func(e *consent.Event) any { return &e.AttemptID }},
	{"occurred_at", fixed, func(e *consent.Event) any { return &e.OccurredAt }},
})

var events = newTable("events", "", []column[store.Event]{
	{"id", key, func(e *store.Event) any { return &e.ID }},
	{"type", fixed, func(e *store.Event) any { return (*string)(&e.Type) }},
	{"subscriber_id", fixed, func(e *store.Event) any { return &e.SubscriberID }},
	{"detail", fixed, func(e *store.Event) any { return &e.Detail }},
	{"occurred_at", fixed, func(e *store.Event) any { return &e.OccurredAt }},
})

var jobs = newTable("jobs", "ON CONFLICT (id) DO NOTHING", []column[store.Job]{
	{"id", key, func(j *store.Job) any { return &j.ID }},
	{"kind", mutable, func(j *store.Job) any { return (*string)(&j.Kind) }},
	{"subject_id", fixed, func(j *store.Job) any { return &j.SubjectID }},
	{"payload", fixed, func(j *store.Job) any { return &j.Payload }},
	{"created_at", fixed, func(j *store.Job) any { return &j.CreatedAt }},
	{"state", mutable, func(j *store.Job) any { return (*string)(&j.State) }},
	{"run_at", mutable, func(j *store.Job) any { return &j.RunAt }},
	{"lease", mutable, func(j *store.Job) any { return &j.Lease }},
	{"tries", mutable, func(j *store.Job) any { return &j.Tries }},
	{"outcome_unknown", mutable, func(j *store.Job) any { return &j.OutcomeUnknown }},
	{"batch_id", mutable, func(j *store.Job) any { return &j.BatchID }},
	{"problem", mutable, func(j *store.Job) any { return &j.Problem }},
	{"paused_sender", mutable, func(j *store.Job) any { return &j.PausedSender }},
})

var inbox = newTable("inbox", "", []column[store.CapturedMail]{
	{"id", key, func(m *store.CapturedMail) any { return &m.ID }},
	{"recipient", fixed, func(m *store.CapturedMail) any { return &m.Recipient }},
	{"sealed", fixed, func(m *store.CapturedMail) any { return &m.Sealed }},
})

var seen = newTable("seen", "", []column[store.Seen]{
	{"id", key, func(s *store.Seen) any { return &s.ID }},
	{"kept_until", fixed, func(s *store.Seen) any { return &s.KeptUntil }},
})

var marks = newTable("marks", "", []column[store.Entry]{
	{"name", key, func(m *store.Entry) any { return &m.Name }},
	{"value", mutable, func(m *store.Entry) any { return &m.Value }},
})

var erasures = newTable("erasures", "", []column[store.Erasure]{
	{"id", key, func(e *store.Erasure) any { return &e.ID }},
	{"fingerprint", fixed, func(e *store.Erasure) any { return &e.Fingerprint }},
	{"erased_at", fixed, func(e *store.Erasure) any { return &e.ErasedAt }},
	{"subscriber_id", fixed, func(e *store.Erasure) any { return &e.SubscriberID }},
	{"proof", fixed, func(e *store.Erasure) any { return &e.Proof }},
})

var feed = newTable("feed", "", []column[store.Change]{
	{"seq", given, func(c *store.Change) any { return &c.Seq }},
	{"id", fixed, func(c *store.Change) any { return &c.ID }},
	{"type", fixed, func(c *store.Change) any { return (*string)(&c.Type) }},
	{"subject_id", fixed, func(c *store.Change) any { return &c.SubjectID }},
	{"list", fixed, func(c *store.Change) any { return &c.List }},
	{"occurred_at", fixed, func(c *store.Change) any { return &c.OccurredAt }},
})

var stats = newTable("stats", "ON CONFLICT (day, step, list, source) DO UPDATE SET count = stats.count + excluded.count",
	[]column[store.Stat]{
		{"day", key, func(s *store.Stat) any { return &s.Day }},
		{"step", key, func(s *store.Stat) any { return (*string)(&s.Step) }},
		{"list", key, func(s *store.Stat) any { return &s.List }},
		{"source", key, func(s *store.Stat) any { return &s.Source }},
		{"count", fixed, func(s *store.Stat) any { return &s.Count }},
	})

var apiKeys = newTable("api_keys", "", []column[access.Key]{
	{"id", key, func(k *access.Key) any { return &k.ID }},
	{"name", fixed, func(k *access.Key) any { return &k.Name }},
	{"digest", fixed, func(k *access.Key) any { return &k.Digest }},
	{"grants", fixed, func(k *access.Key) any { return &k.Grants }},
	{"created_at", fixed, func(k *access.Key) any { return &k.CreatedAt }},
	{"revoked_at", mutable, func(k *access.Key) any { return &k.RevokedAt }},
})
