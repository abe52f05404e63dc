// Package view renders the public pages. It holds their looks and decides
// nothing. Their words are in package locale.
package view

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/assent-mail/assent/internal/address"
)

// Site is what every page needs.
type Site struct {
	// Name is the publisher's name.
	Name string
	// LogoURL, if set, stands in place of the name.
	LogoURL string
	// Base is the origin's path: empty, or like "/assent". Every URL on a page starts with it.
	Base string
	// HasSignup is false on a server with no lists, where Base+"/" has no form.
	HasSignup bool
	// Capturing is true when mail goes to the local inbox.
	Capturing bool
}

const (
	// SubscribePath is where the signup form posts.
	SubscribePath = "/api/newsletter/subscribe"
	// SignupAgainPath is the form with what the reader entered before: after a mistake, or to correct the address.
	SignupAgainPath = "/newsletter/signup"
	// WaitsField is sent by the challenge page's button, for a browser that cannot solve it.
	WaitsField = "waits"
)

// Flow is the path segment that tells the two flows' routes apart.
type Flow string

// The flows.
const (
	Newsletter Flow = "newsletter"
	Verify     Flow = "verify"
)

// List is a newsletter as a page shows it.
type List struct {
	Key         string
	Name        string
	ConsentText string
	PolicyURL   string
	// Language is that of Name and ConsentText, where it is not the page's.
	Language string
	// Wording is the ID by which a form says that it showed these words.
	Wording       string
	AsksFirstName bool
	// Ticked is only ever the reader's own choice, shown again beside an error.
	Ticked bool
}

// Signup is the form.
type Signup struct {
	Lists  []List
	Fields []Field
	// Offer is nil unless the form promises a download.
	Offer *Offer
	// The rest is set when the form comes back: with a mistake, or to have its address corrected.
	Email, FirstName, Source string
	Problem                  *FieldProblem
}

// AsksFirstName reports whether any of the lists does.
func (s Signup) AsksFirstName() bool {
	return slices.ContainsFunc(s.Lists, func(list List) bool { return list.AsksFirstName })
}

// Providers are the domains that a mistyped one may have meant, between spaces.
func (Signup) Providers() string { return providers }

var providers = strings.Join(address.LargeProviders, " ")

// FieldProblem says what is wrong with one field: "email", "consent", "list" or another.
type FieldProblem struct {
	Field   string
	Message string
}

// Challenge solves a proof of work, and then sends Fields to Path once more.
type Challenge struct {
	// Path is without Site.Base.
	Path   string
	Fields url.Values
	// Challenge is JSON, for the script.
	Challenge string
}

// Confirm is the page with the one button.
type Confirm struct {
	Flow      Flow
	AttemptID string
	Email     string
	Lists     []List
	// NeedsCode is set where the link alone is not enough, and Failed after a code that did not work.
	NeedsCode, Failed bool
	// Moves is set in a change of address.
	Moves bool
	// ChangesEmail is set in the verification of an account's new address.
	ChangesEmail bool
	// Again is set for a reader who is on the lists already, and is asked to agree again.
	Again bool
}

// Code asks for the address and the six digits.
type Code struct {
	Flow Flow
	// Failed is set after a try that did not work. The page never says why.
	Failed bool
	// TimedOut is set after a press on a confirm page that had been open for too long.
	TimedOut bool
	// Email, Entry and Lists are what the reader entered before, if that is known.
	Email, Entry string
	Lists        []string
	// ResendLists are set when one press can ask for a new mail.
	ResendLists []string
}

// Confirmed ends a flow. Lists may be empty.
type Confirmed struct {
	Flow  Flow
	Lists []List
	// Waiting were asked for too, and are not confirmed yet.
	Waiting []List
	// Downloads are what the signup was promised.
	Downloads []Download
}

// Invalid is where a link that no longer works leads.
type Invalid struct {
	Flow Flow
	Why  Why
	// AttemptID and Email are set when one press can send a new link.
	AttemptID string
	Email     string
	// ReplacedAt is when the newer mail was asked for, if that is known.
	ReplacedAt time.Time
	// ReturnURL leads back to the application that asked for a verification, if it gave one.
	ReturnURL string
}

// Why says what became of a link.
type Why string

// What can become of a link.
const (
	Damaged   Why = "damaged"   // unknown: cut off, mistyped or long gone
	Expired   Why = "expired"   // its time ran out
	Replaced  Why = "replaced"  // a newer mail was sent
	Left      Why = "left"      // the reader unsubscribed after it was sent
	Cancelled Why = "cancelled" // its application called the verification off
	Spent     Why = "spent"     // it needs its code, and too many wrong ones were tried
	Needless  Why = "needless"  // it ended unused, but the reader has since confirmed
)

// Trouble is any other error, in plain words.
type Trouble struct {
	Title   string
	Message string
	// Detail is for a developer, and in English. Most have none.
	Detail string
}

// Inbox shows captured mail, newest first.
type Inbox struct {
	Mails []Mail
	// Open is the mail being read, or nil when there is none.
	Open *Mail
}

// Mail is one captured message.
type Mail struct {
	ID      string
	From    string
	To      string
	Subject string
	Text    string
	Link    string
	Code    string
	Date    time.Time
}

// Previews links to the samples of every page and mail, in each language.
type Previews struct {
	Languages []string
	Groups    []PreviewGroup
}

// PreviewGroup has its samples at Path/NAME?locale=TAG, below Site.Base.
type PreviewGroup struct {
	Heading, Path string
	Names         []string
}
