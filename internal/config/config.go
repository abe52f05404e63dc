// Package config reads the environment and the config file, and refuses
// settings that are unknown or wrong.
package config

import (
	"net/mail"
	"net/netip"
	"net/url"
	"time"
)

// Config is every setting, checked and with its default filled in.
type Config struct {
	Listen string
	// Origin has no trailing slash. It is nil when it follows the listen
	// address, whose port may not be known yet: see OriginFor.
	Origin *url.URL
	// DatabaseURL is empty for SQLite in DataDir.
	DatabaseURL string
	DataDir     string
	// SecretKeys holds the current key first, then keys being retired.
	SecretKeys []string
	APIKey     string
	// APIKeyFile is where the API key is kept, or empty if it came from the environment.
	APIKeyFile string

	Sender Sender
	From   mail.Address
	// SMTPURL is checked by the SMTP sender when it is made.
	SMTPURL string
	Resend  Resend

	Name           string
	TrustedProxies []netip.Prefix
	ClientIPHeader string
	// AllowedOrigins are spelled as browsers send them: scheme://host[:port], lower case.
	AllowedOrigins []string
	Lists          []List
	Verification   Verification
	Limits         Limits

	// Warnings name settings that are valid but have no effect.
	Warnings []string
}

// Sender names what carries the mail.
type Sender string

// The senders.
const (
	SenderCapture Sender = "capture"
	SenderSMTP    Sender = "smtp"
	SenderResend  Sender = "resend"
)

// Resend is the account at Resend.
type Resend struct {
	APIKey        string
	WebhookSecret string
	BaseURL       string
}

// List is a newsletter and the words that a reader agrees to.
type List struct {
	Key             string        `toml:"key"`
	Name            string        `toml:"name"`
	ConsentText     string        `toml:"consent_text"`
	FormVersion     string        `toml:"form_version"`
	PolicyVersion   string        `toml:"policy_version"`
	PolicyURL       string        `toml:"policy_url"`
	LinkLifetime    time.Duration `toml:"link_lifetime"`
	PendingURL      string        `toml:"pending_url"`
	ConfirmedURL    string        `toml:"confirmed_url"`
	ResendTopicID   string        `toml:"resend_topic_id"`
	ResendSegmentID string        `toml:"resend_segment_id"`
	WelcomeTemplate string        `toml:"welcome_template"`
}

// Verification is how applications' users are verified.
type Verification struct {
	OnNewKey     string        `toml:"on_new_key"`
	LinkLifetime time.Duration `toml:"link_lifetime"`
	LinkURL      string        `toml:"link_url"`
}

// Limits bound what strangers can cause. Zero turns one off.
type Limits struct {
	IPPerMinute   int           `toml:"ip_per_minute"`
	Cooldown      time.Duration `toml:"cooldown"`
	MailboxPerDay int           `toml:"mailbox_per_day"`
	SurgePerHour  int           `toml:"surge_per_hour"`
	Challenge     string        `toml:"challenge"`
}
