// Package config reads the environment and the config file, and refuses
// settings that are unknown or wrong.
package config

import (
	"net/mail"
	"net/netip"
	"net/url"
	"time"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/lists"
)

// Config is every setting, checked and with its default filled in.
type Config struct {
	Listen string
	// Origin has no trailing slash. It is nil when it follows the listen
	// address, whose port may not be known yet: see OriginFor.
	Origin *url.URL
	// ACMEURL is the directory of the authority that certifies Origin. It is nil if Assent speaks plain HTTP.
	ACMEURL *url.URL
	// DatabaseURL is empty for SQLite in DataDir.
	DatabaseURL string
	// DatabaseSchema holds all of Assent in PostgreSQL.
	DatabaseSchema string
	DataDir        string
	// SecretKeys holds the current key first, then keys being retired.
	SecretKeys []string
	APIKey     string
	// APIKeyFile is where the API key is kept, or empty if it came from the environment.
	APIKeyFile string

	Sender Sender
	// ReplyTo is empty if replies go to From.
	From, ReplyTo mail.Address
	// SMTPURL is checked by the SMTP sender when it is made.
	SMTPURL  string
	Resend   Resend
	Listmonk Listmonk

	// File is what the file says of the lists and their publisher. More is stored, so read a lists.Snapshot.
	File lists.File
	// Templates is the folder whose pages, mails and languages replace the built-in ones, or empty.
	Templates string
	// RecordIPs keeps the IP addresses of signups and confirmations, as evidence.
	RecordIPs      bool
	TrustedProxies []netip.Prefix
	ClientIPHeader string
	Verification   Verification
	Limits         Limits
	Blocked        address.Blocklist
	Webhooks       []Webhook
	// Retention is how long finished records are kept. It does not apply to consent or opt-outs.
	Retention time.Duration
	Backup    Backup

	// Warnings name settings that are valid but have no effect, or are unwise.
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

// Webhook is an endpoint of the operator's that receives events.
type Webhook struct {
	URL, Secret string
	// Events are the types that it wants, or empty for all.
	Events []string
}

// Resend is the account at Resend.
type Resend struct {
	APIKey        string
	WebhookSecret string
	BaseURL       string
	// ReconcileEvery is the time from the end of one reconciliation to the next.
	ReconcileEvery time.Duration
}

// Verification is how applications' users are verified.
type Verification struct {
	OnNewKey     string
	LinkLifetime time.Duration
	LinkURL      string
	Mode         string
	Cooldown     time.Duration
}

// Limits bound what anonymous requests can cause. Zero turns a limit off.
type Limits struct {
	IPPerMinute   int
	Cooldown      time.Duration
	MailboxPerDay int
	SurgePerHour  int
	Challenge     string
}

// SyncsToResend reports whether this process syncs any of the lists to Resend.
func (c *Config) SyncsToResend(current *lists.Snapshot) bool {
	return c.Resend.APIKey != "" && current.SyncsToResend()
}
