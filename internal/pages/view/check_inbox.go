package view

import "net/url"

// CheckInbox follows a signup, a resend or a renewal. It shows what the reader
// entered, and nothing that is stored, so it is the same for every address.
type CheckInbox struct {
	// Lists are the keys that were asked for.
	Lists []string
	Delay Delay
	// Email is as it was typed. It is empty where cookies are blocked, and in the answer to a script.
	Email string
	// Entry is sent back by the page's forms, as "entry".
	Entry string
	// Webmail is nil unless the address is at a large provider.
	Webmail *Webmail
	// Resend is what became of a press of the resend button, and Wait how long until it works.
	Resend Resend
	Wait   Countdown
	// PerDay is the daily cap on one address's mails, or zero.
	PerDay int
	// Offer is the key of the download that the form promised, if it did.
	Offer string
}

// SignupPath leads back to the form, filled in as it was. It is without Site.Base.
func (c CheckInbox) SignupPath(language string) string {
	query := url.Values{"list": c.Lists, "locale": {language}}
	if c.Offer != "" {
		query.Set("offer", c.Offer)
	}
	if c.Entry != "" {
		query.Set("entry", c.Entry)
	}
	return SignupAgainPath + "?" + query.Encode()
}

// Providers are the domains that a mistyped one may have meant, between spaces.
func (CheckInbox) Providers() string { return providers }

// Delay is why a mail may be held. It is empty if there is no sign of that.
type Delay string

// The delays.
const (
	Surge    Delay = "surge"    // very many are signing up
	Unsolved Delay = "unsolved" // the browser could not solve the challenge
)

// Resend is what became of a request for another mail.
type Resend string

// What can become of one.
const (
	ResendAsked   Resend = "asked"
	ResendTooSoon Resend = "too-soon"
)

// Webmail is a site where the reader can open their mail.
type Webmail struct{ Name, URL string }

// Countdown is how long until a mail can be asked for. Its zero value is no wait.
type Countdown struct {
	Seconds int
	// Words are like "45 seconds", in the page's language.
	Words string
}

// NotSent tells the holder of a mailed link why their request led to no mail.
type NotSent struct {
	Why   NotSentWhy
	Email string
	// Wait is zero where waiting does not help.
	Wait Countdown
	// BackPath is the page with the button, without Site.Base.
	BackPath string
}

// NotSentWhy is the reason why no mail went.
type NotSentWhy string

// The reasons.
const (
	Cooldown    NotSentWhy = "cooldown"    // one went a moment ago
	DailyCap    NotSentWhy = "daily-cap"   // the mailbox has had its mails for the day
	Unreachable NotSentWhy = "unreachable" // the address is suppressed or blocked
)
