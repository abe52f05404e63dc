package server

import (
	"net/url"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/contact"
	"github.com/assent-mail/assent/internal/service"
)

func serviceSettings(cfg *config.Config, origin *url.URL) service.Settings {
	settings := service.Settings{
		Cooldown:             cfg.Limits.Cooldown,
		MailboxPerDay:        cfg.Limits.MailboxPerDay,
		OnNewKey:             attempt.Policy(cfg.Verification.OnNewKey),
		VerificationLifetime: cfg.Verification.LinkLifetime,
		ReturnOrigins:        append([]string{origin.Scheme + "://" + origin.Host}, cfg.AllowedOrigins...),
		RecordIPs:            cfg.RecordIPs,
	}
	for _, list := range cfg.Lists {
		// Without a key too: what is owed then waits in the outbox, and is not forgotten.
		if list.IsSynced() {
			settings.Targets = append(settings.Targets, contact.Target{List: list.Key, Topic: list.ResendTopicID, Segment: list.ResendSegmentID})
		}
		settings.Lists = append(settings.Lists, service.List{
			LinkLifetime: list.LinkLifetime,
			Wording: attempt.Wording{
				List: list.Key, Name: list.Name, ConsentText: list.ConsentText,
				FormVersion: list.FormVersion, PolicyVersion: list.PolicyVersion,
			},
		})
	}
	return settings
}
