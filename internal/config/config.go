// Package config reads the environment and the config file, and refuses
// settings that are unknown or wrong.
package config

import (
	"net/mail"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/address"
)

// Config is every setting, checked and with its default filled in.
type Config struct {
	Listen string
	// Origin has no trailing slash. It is nil when it follows the listen
	// address, whose port may not be known yet: see OriginFor.
	Origin *url.URL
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
	From   mail.Address
	// SMTPURL is checked by the SMTP sender when it is made.
	SMTPURL string
	Resend  Resend

	Name  string
	Brand Brand
	// Locale is the language for a reader who asks for none that is available.
	Locale string
	// Templates is the folder whose pages, mails and languages replace the built-in ones, or empty.
	Templates string
	// RecordIPs keeps the IP addresses of signups and confirmations, as evidence.
	RecordIPs      bool
	TrustedProxies []netip.Prefix
	ClientIPHeader string
	// AllowedOrigins are spelled as browsers send them: scheme://host[:port], lower case.
	AllowedOrigins []string
	Lists          []List
	Verification   Verification
	Limits         Limits
	Blocked        address.Blocklist
	Webhooks       []Webhook
	// Retention is how long finished records are kept. It does not apply to consent or opt-outs.
	Retention time.Duration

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

// Brand is how pages and mails look, and who answers replies. Each field may be empty.
type Brand struct {
	LogoURL string
	// Color is #rrggbb, in lower case.
	Color   string
	ReplyTo mail.Address
}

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

// List is a newsletter and the words that a reader agrees to.
type List struct {
	Key             string
	Name            string
	ConsentText     string
	FormVersion     string
	PolicyVersion   string
	PolicyURL       string
	LinkLifetime    time.Duration
	PendingURL      string
	ConfirmedURL    string
	ResendTopicID   string
	ResendSegmentID string
	WelcomeTemplate string
	AskFirstName    bool
	// From and ReplyTo are empty where the site's own apply.
	From, ReplyTo mail.Address
	// Locale is the language of Name and ConsentText, and the list's default. Empty means the site's.
	Locale string
	// Translations are by language tag.
	Translations map[string]Translation
}

// Translation is a list's words in another language.
type Translation struct {
	Name, ConsentText string
}

// Verification is how applications' users are verified.
type Verification struct {
	OnNewKey     string
	LinkLifetime time.Duration
	LinkURL      string
	Mode         string
}

// Limits bound what anonymous requests can cause. Zero turns a limit off.
type Limits struct {
	IPPerMinute   int
	Cooldown      time.Duration
	MailboxPerDay int
	SurgePerHour  int
	Challenge     string
}

// IsSynced reports whether the list has a topic or a segment at Resend.
func (l List) IsSynced() bool { return l.ResendTopicID != "" || l.ResendSegmentID != "" }

// List is nil for a key that is not, or no longer, in the settings.
func (c *Config) List(key string) *List {
	for i := range c.Lists {
		if c.Lists[i].Key == key {
			return &c.Lists[i]
		}
	}
	return nil
}

// Syncs reports whether this process syncs any list to Resend.
func (c *Config) Syncs() bool {
	return c.Resend.APIKey != "" && slices.ContainsFunc(c.Lists, List.IsSynced)
}
