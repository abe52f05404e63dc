package metrics

import (
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/funnel"
)

// funnelMetrics maps each step of the funnel to its counter.
type funnelMetrics map[funnel.Step]func(funnel.Count)

// Observe counts a step of the funnel.
func (m *Metrics) Observe(count funnel.Count) {
	if observe := m.funnel[count.Step]; observe != nil {
		observe(count)
	}
}

func labelOf[T ~string](name string, values ...T) label {
	l := label{name: name}
	for _, value := range values {
		l.values = append(l.values, string(value))
	}
	return l
}

var flows = labelOf("flow", attempt.Newsletter, attempt.Verification)

func (m *Metrics) newFunnel() funnelMetrics {
	plain := func(name, help string) func(funnel.Count) {
		counter := m.counter(name, help).WithLabelValues()
		return func(funnel.Count) { counter.Inc() }
	}
	byDetail := func(name, help string, detail label) func(funnel.Count) {
		counter := m.counter(name, help, detail)
		return func(c funnel.Count) { counter.WithLabelValues(c.Detail).Inc() }
	}
	byFlow := func(name, help string) func(funnel.Count) {
		counter := m.counter(name, help, flows)
		return func(c funnel.Count) { counter.WithLabelValues(string(c.Flow)).Inc() }
	}
	byBoth := func(name, help string, detail label) func(funnel.Count) {
		counter := m.counter(name, help, flows, detail)
		return func(c funnel.Count) { counter.WithLabelValues(string(c.Flow), c.Detail).Inc() }
	}
	byList := func(name, help string) func(funnel.Count) {
		counter := m.counter(name, help, label{name: "list"})
		m.byList = append(m.byList, counter)
		return func(c funnel.Count) { counter.WithLabelValues(c.Lists[0]).Inc() }
	}

	confirmed := byBoth("assent_confirmations_total", "Attempts that were consumed.",
		labelOf("method", attempt.ByLink, attempt.ByCode))
	timeToConfirm := m.histogram("assent_time_to_confirm_seconds", "Time from a request to its confirmation.",
		[]float64{10, 30, 60, 120, 300, 600, 1800, 3600, 4 * 3600, 24 * 3600}, flows)
	return funnelMetrics{
		funnel.Requested: either(func(c funnel.Count) bool { return c.Flow == attempt.Newsletter },
			plain("assent_signups_total",
				"Well-formed signups, resends and renewals that were answered with \"check your inbox\"."),
			plain("assent_verifications_total", "Verifications that were created.")),
		funnel.Throttled: byDetail("assent_requests_throttled_total", "Requests that a limit stopped.",
			labelOf("reason", funnel.IPLimit, consent.SkipCooldown, consent.SkipMailboxLimit, consent.SkipSurge)),
		funnel.Skipped: byDetail("assent_signups_skipped_total", "Signups that were due no mail.",
			labelOf("reason", consent.SkipConfirmed, consent.SkipSuppressed, consent.SkipBlocked,
				consent.SkipNothingToResend, funnel.Honeypot)),
		funnel.Challenged: plain("assent_signups_challenged_total", "Signups that were sent back for a proof of work."),
		funnel.Held:       plain("assent_mail_held_total", "Mails that were held in a surge."),
		funnel.Released:   plain("assent_mail_held_released_total", "Held mails that were let go."),
		funnel.Dropped: plain("assent_mail_held_dropped_total",
			"Held mails that were discarded, called off or held for too long."),

		funnel.Mailed:    byFlow("assent_mail_accepted_total", "Mails that the provider accepted."),
		funnel.Delivered: byFlow("assent_mail_delivered_total", "Mails that the provider reported as delivered."),
		funnel.Undelivered: byBoth("assent_mail_delivery_failures_total", "Mails that were given up or came back.",
			labelOf("delivery", attempt.Failed, attempt.Bounced, attempt.Unknown)),
		funnel.PageShown: byFlow("assent_confirm_pages_shown_total",
			"Views of the page with the confirm button, also by link scanners."),
		funnel.Confirmed: func(c funnel.Count) {
			confirmed(c)
			timeToConfirm.WithLabelValues(string(c.Flow)).Observe(c.Took.Seconds())
		},
		funnel.Expired: byBoth("assent_attempts_expired_total", "Attempts that ended unused.",
			labelOf("reason", attempt.Timeout, attempt.Replaced, attempt.Cancelled, attempt.Undeliverable)),

		funnel.Imported: byList("assent_imported_readers_total", "Readers who were carried over by an import."),
		funnel.OptedOut: either(func(c funnel.Count) bool { return len(c.Lists) > 0 },
			byList("assent_list_opt_outs_total", "Opt-outs of one list."),
			plain("assent_global_opt_outs_total", "Opt-outs of every list.")),
		funnel.Suppressed: either(func(c funnel.Count) bool { return c.Detail == string(consent.Bounce) },
			plain("assent_bounces_total", "Addresses that were suppressed after a hard bounce."),
			plain("assent_complaints_total", "Addresses that were suppressed after a spam complaint.")),
		funnel.SyncFailed: plain("assent_sync_failures_total", "Tries to bring a contact at Resend up to date that failed."),
	}
}

func either(isFirst func(funnel.Count) bool, first, second func(funnel.Count)) func(funnel.Count) {
	return func(c funnel.Count) {
		if isFirst(c) {
			first(c)
		} else {
			second(c)
		}
	}
}
