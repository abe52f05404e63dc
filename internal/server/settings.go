package server

import (
	"net/url"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/contact"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/service"
)

func serviceSettings(cfg *config.Config, origin *url.URL) service.Settings {
	settings := service.Settings{
		Locale:               cfg.Locale,
		Cooldown:             cfg.Limits.Cooldown,
		MailboxPerDay:        cfg.Limits.MailboxPerDay,
		SurgePerHour:         cfg.Limits.SurgePerHour,
		Challenge:            service.ChallengePolicy(cfg.Limits.Challenge),
		Blocked:              cfg.Blocked,
		OnNewKey:             attempt.Policy(cfg.Verification.OnNewKey),
		VerificationLifetime: cfg.Verification.LinkLifetime,
		VerificationMode:     attempt.Mode(cfg.Verification.Mode),
		ReturnOrigins:        append([]string{origin.Scheme + "://" + origin.Host}, cfg.AllowedOrigins...),
		RecordIPs:            cfg.RecordIPs,
		Retention:            cfg.Retention,
		APIKey:               cfg.APIKey,
	}
	for _, list := range cfg.Lists {
		// Without a key too: what is owed then waits in the outbox, and is not forgotten.
		if list.IsSynced() {
			settings.Targets = append(settings.Targets, contact.Target{List: list.Key, Topic: list.ResendTopicID, Segment: list.ResendSegmentID})
		}
		settings.Lists = append(settings.Lists, serviceList(cfg, list))
	}
	for _, webhook := range cfg.Webhooks {
		settings.Endpoints = append(settings.Endpoints, endpointOf(webhook))
	}
	return settings
}

func serviceList(cfg *config.Config, list config.List) service.List {
	own, translations := cfg.WordingsOf(list)
	return service.List{Wording: own, Translations: translations, LinkLifetime: list.LinkLifetime, Welcomes: list.WelcomeTemplate != ""}
}

func endpointOf(webhook config.Webhook) service.Endpoint {
	return service.Endpoint{URL: webhook.URL, Events: webhook.Events}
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
