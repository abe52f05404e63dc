package server

import (
	"net/url"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/service"
)

func serviceSettings(cfg *config.Config, origin *url.URL) service.Settings {
	settings := service.Settings{
		Cooldown:             cfg.Limits.Cooldown,
		MailboxPerDay:        cfg.Limits.MailboxPerDay,
		OnNewKey:             attempt.Policy(cfg.Verification.OnNewKey),
		VerificationLifetime: cfg.Verification.LinkLifetime,
		ReturnOrigins:        append([]string{origin.Scheme + "://" + origin.Host}, cfg.AllowedOrigins...),
		SyncToResend:         cfg.Resend.APIKey != "",
	}
	for _, list := range cfg.Lists {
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
