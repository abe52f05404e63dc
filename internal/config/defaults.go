package config

import (
	"time"

	"github.com/assent-mail/assent/internal/lists"
)

const defaultLinkLifetime = 30 * time.Minute

// defaults returns the defaults of the config file. Those of the environment are in its struct tags.
func defaults() *Config {
	return &Config{
		File:      lists.File{Locale: "en"},
		RecordIPs: true,
		// This is a day longer than the time in which an expired link can be renewed.
		Retention:    31 * 24 * time.Hour,
		Backup:       Backup{Every: 24 * time.Hour, Keep: 7},
		Resend:       Resend{ReconcileEvery: 24 * time.Hour},
		Verification: Verification{OnNewKey: "replace", Mode: "link", LinkLifetime: defaultLinkLifetime},
		Limits: Limits{
			IPPerMinute:   20,
			Cooldown:      time.Minute,
			MailboxPerDay: 10,
			SurgePerHour:  300,
			Challenge:     "auto",
		},
	}
}
