package server

import (
	"net/url"

	"github.com/assent-mail/assent/internal/app"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/events"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/resend"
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
			VerificationCooldown: cfg.Verification.Cooldown,
			VerificationMode:     attempt.Mode(cfg.Verification.Mode),
			OwnOrigin:            origin.Scheme + "://" + origin.Host,
			RecordIPs:            cfg.RecordIPs,
		},
		File:      cfg.File,
		Retention: cfg.Retention,
		APIKey:    cfg.APIKey,

		UsesResend: cfg.Resend.APIKey != "",
	}
	for _, webhook := range cfg.Webhooks {
		settings.Endpoints = append(settings.Endpoints, endpointOf(webhook))
	}
	return settings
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
