package config

import "time"

const defaultLinkLifetime = 30 * time.Minute

// The words of the list that there is until the settings name one.
const (
	DemoConsentText = "Send me The Weekly by email. I can leave at any time."
	DemoVersion     = "demo"
)

// defaults are the config file's. The environment's are in its struct tags.
func defaults() *Config {
	return &Config{
		Name:      "Assent",
		Locale:    "en",
		RecordIPs: true,
		// A day more than an expired link can be renewed.
		Retention: 31 * 24 * time.Hour,
		Resend:    Resend{ReconcileEvery: 24 * time.Hour},
		Lists: []List{{
			Key:           "weekly",
			Name:          "The Weekly",
			ConsentText:   DemoConsentText,
			FormVersion:   DemoVersion,
			PolicyVersion: DemoVersion,
			LinkLifetime:  defaultLinkLifetime,
		}},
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
