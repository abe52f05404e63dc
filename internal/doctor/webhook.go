package doctor

import (
	"context"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
)

// webhook only warns: without one, mail still goes, and reconciliation finds the opt-outs.
func (d Doctor) webhook(ctx context.Context) Report {
	endpoints, failure := Ask(ctx, d, (*resend.Turn).Endpoints)
	if failure != nil {
		return Report{unread(CheckWebhook, failure)}
	}
	ours := d.originURL().String() + resend.WebhookPath
	var best Report
	// If there are several, as after a change of secret, one that works is enough.
	for _, endpoint := range endpoints {
		if !endpoint.LeadsTo(ours) {
			continue
		}
		report := d.judgeEndpoint(ctx, endpoint, ours)
		if best == nil || report.Count(Warning) < best.Count(Warning) {
			best = report
		}
	}
	if best != nil {
		return best
	}
	missing := CheckWebhook.Warn("Resend has no webhook for %s, so %s.", ours, d.withoutWebhook())
	if !d.isPublic() {
		return Report{missing.WithFix("Resend cannot reach a local origin. Add the webhook once ASSENT_ORIGIN is public.")}
	}
	return Report{
		missing.WithFix("Add one with the events %s, and put its secret in ASSENT_RESEND_WEBHOOK_SECRET.",
			strings.Join(d.neededEvents(), ", ")),
	}
}

func (d Doctor) judgeEndpoint(ctx context.Context, endpoint resend.Endpoint, ours string) (report Report) {
	if endpoint.Status != "enabled" {
		report = append(report, CheckWebhook.Warn("The webhook is disabled, so %s.", d.withoutWebhook()).
			WithFix("Enable it at Resend, which turns off a webhook that keeps failing."))
	}
	if missing := slices.DeleteFunc(d.neededEvents(),
		func(event string) bool { return slices.Contains(endpoint.Events, event) }); len(missing) > 0 {
		report = append(report, CheckWebhook.Warn("The webhook lacks the events %s.", strings.Join(missing, ", ")).
			WithFix("Add them on the webhook's page at Resend."))
	}
	report = append(report, d.signingSecret(ctx, endpoint)...)
	if report == nil {
		return Report{
			CheckWebhook.Pass("The webhook for %s is enabled, with the events and the secret that Assent needs.", ours),
		}
	}
	return report
}

func (d Doctor) signingSecret(ctx context.Context, endpoint resend.Endpoint) Report {
	const fix = "Copy the signing secret from the webhook's page at Resend into ASSENT_RESEND_WEBHOOK_SECRET."
	if d.Config.Resend.WebhookSecret == "" {
		return Report{
			CheckWebhook.Warn("ASSENT_RESEND_WEBHOOK_SECRET is not set, so every event is refused, and %s.",
				d.withoutWebhook()).WithFix(fix),
		}
	}
	theirs, failure := Ask(ctx, d, func(turn *resend.Turn, ctx context.Context) (string, *outbox.Failure) {
		return turn.SigningSecret(ctx, endpoint.ID)
	})
	switch {
	case failure != nil:
		return Report{unread(CheckWebhook, failure)}
	case theirs == "":
		return Report{CheckWebhook.Skip("The webhook is there, but Resend did not give its secret to compare.")}
	case theirs != d.Config.Resend.WebhookSecret:
		return Report{
			CheckWebhook.Warn("ASSENT_RESEND_WEBHOOK_SECRET is not the webhook's secret, so its events are refused, and %s.",
				d.withoutWebhook()).WithFix(fix),
		}
	}
	return nil
}

func (d Doctor) neededEvents() []string {
	return slices.DeleteFunc(resend.EventTypes(), func(event string) bool {
		return !d.syncs() && strings.HasPrefix(event, "contact.")
	})
}

// withoutWebhook describes what is missed without a webhook.
func (d Doctor) withoutWebhook() string {
	if d.syncs() {
		return "bounces and complaints are missed, and opt-outs at Resend wait for the next reconciliation"
	}
	return "bounces and complaints are missed"
}
