package server

import (
	"net/url"

	"github.com/assent-mail/assent/internal/app"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/events"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
)

func appSettings(cfg *config.Config, origin *url.URL) app.Settings {
	settings := app.Settings{
		OptIn: optin.Options{
			Cooldown:             cfg.Limits.Cooldown,
			MailboxPerDay:        cfg.Limits.MailboxPerDay,
			SurgePerHour:         cfg.Limits.SurgePerHour,
			Challenge:            optin.ChallengePolicy(cfg.Limits.Challenge),
			Blocked:              cfg.Blocked,
			OnNewKey:             attempt.Policy(cfg.Verification.OnNewKey),
			VerificationLifetime: cfg.Verification.LinkLifetime,
			VerificationMode:     attempt.Mode(cfg.Verification.Mode),
			ReturnOrigins:        append([]string{origin.Scheme + "://" + origin.Host}, cfg.AllowedOrigins...),
			RecordIPs:            cfg.RecordIPs,
		},
		Locale:    cfg.Locale,
		Retention: cfg.Retention,
		APIKey:    cfg.APIKey,
	}
	for _, list := range cfg.Lists {
		// Targets are set even without an API key, so that pending changes wait in the outbox and are not lost.
		if list.IsSynced() {
			settings.Targets = append(settings.Targets, contact.Target{
				List: list.Key, Topic: list.ResendTopicID, Segment: list.ResendSegmentID,
			})
		}
		settings.Lists = append(settings.Lists, listOf(cfg, list))
	}
	for _, webhook := range cfg.Webhooks {
		settings.Endpoints = append(settings.Endpoints, endpointOf(webhook))
	}
	return settings
}

func listOf(cfg *config.Config, list config.List) lists.List {
	own, translations := cfg.WordingsOf(list)
	return lists.List{
		Wording: own, Translations: translations, LinkLifetime: list.LinkLifetime, Welcomes: list.WelcomeTemplate != "",
	}
}

func endpointOf(webhook config.Webhook) events.Endpoint {
	return events.Endpoint{URL: webhook.URL, Events: webhook.Events}
}

func resendOptions(cfg *config.Config, version string) resend.Options {
	return resend.Options{APIKey: cfg.Resend.APIKey, BaseURL: cfg.Resend.BaseURL, UserAgent: "assent/" + version}
}

// NewToolClient leaves half of Resend's rate to a server that is running.
func NewToolClient(cfg *config.Config, version string) *resend.Client {
	options := resendOptions(cfg, version)
	options.RateShare = 0.5
	return resend.New(options)
}

func listKeys(cfg *config.Config) (keys []string) {
	for _, list := range cfg.Lists {
		keys = append(keys, list.Key)
	}
	return keys
}
