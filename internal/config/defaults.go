package config

import "time"

const defaultLinkLifetime = 30 * time.Minute

// The wording of the default list, which exists until the settings name one.
const (
	DemoConsentText = "Send me The Weekly by email. I can leave at any time."
	DemoVersion     = "demo"
)

// defaults returns the defaults of the config file. Those of the environment are in its struct tags.
func defaults() *Config {
	return &Config{
		Name:      "Assent",
		Locale:    "en",
		RecordIPs: true,
		// This is a day longer than the time in which an expired link can be renewed.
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
