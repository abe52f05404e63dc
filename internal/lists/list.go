// Package lists knows the newsletters, their publisher, and the words in which each asks for consent.
//
// [Settings] are a list as it is written in the file, the API or the console, and [Parse] checks them for all three.
// The [Catalog] holds the [Snapshot] that everything else reads, and the [Editor] changes it.
package lists

import (
	"cmp"
	"net/mail"
	"slices"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
)

// Settings are a list as it is written, and as it is stored. The names are those of [[lists]] in the file.
type Settings struct {
	Key           string `json:"key"`
	Name          string `json:"name"`
	ConsentText   string `json:"consent_text"`
	FormVersion   string `json:"form_version"`
	PolicyVersion string `json:"policy_version"`
	PolicyURL     string `json:"policy_url,omitempty"`
	// Locale is the language of Name and ConsentText, and the list's default. Empty means the site's.
	Locale string `json:"locale,omitempty"`
	// Translations are by language tag.
	Translations map[string]Translation `json:"translations,omitempty"`

	AskFirstName bool    `json:"ask_first_name,omitempty"`
	Fields       []Field `json:"fields,omitempty"`
	Offers       []Offer `json:"offers,omitempty"`
	PendingURL   string  `json:"pending_url,omitempty"`
	ConfirmedURL string  `json:"confirmed_url,omitempty"`

	From            string `json:"from,omitempty"`
	ReplyTo         string `json:"reply_to,omitempty"`
	LinkLifetime    string `json:"link_lifetime,omitempty"`
	RemindAfter     string `json:"remind_after,omitempty"`
	WelcomeTemplate string `json:"welcome_template,omitempty"`
	WelcomeText     string `json:"welcome_text,omitempty"`

	ResendTopicID   string `json:"resend_topic_id,omitempty"`
	ResendSegmentID string `json:"resend_segment_id,omitempty"`
	ListmonkListID  int    `json:"listmonk_list_id,omitempty"`

	// Archived lists take no signups. They keep their readers, who can still leave.
	Archived bool `json:"archived,omitempty"`
}

// Translation is a list's words in another language. Where Name or WelcomeText is empty, the list's own applies.
type Translation struct {
	Name        string `json:"name,omitempty"`
	ConsentText string `json:"consent_text"`
	WelcomeText string `json:"welcome_text,omitempty"`
}

// Field is an extra text about a reader. The signup form asks for it if it has a label.
type Field struct {
	Key      string `json:"key"`
	Label    string `json:"label,omitempty"`
	Required bool   `json:"required,omitempty"`
}

// Offer is a download or page that a form promises for signing up.
type Offer struct {
	Key  string `json:"key"`
	Name string `json:"name"`
	URL  string `json:"url"`
}

// List is a newsletter. Everything shares one value, so nothing may change it.
type List struct {
	Settings

	// These are the parsed values of the settings with the same names.
	// From and ReplyTo are empty where the site's own apply, and RemindAfter is zero for no reminder.
	From, ReplyTo             mail.Address
	LinkLifetime, RemindAfter time.Duration

	// Wording is in the list's own language, and translated has the others, by order of their tags.
	Wording    attempt.Wording
	translated []attempt.Wording

	// InFile lists are changed only in the settings file.
	InFile bool
	// Revision counts the saves of a list. It is zero for one that has never been stored.
	Revision int
}

// In returns the wording in a language, or the list's own if it has no such translation.
func (l *List) In(language string) attempt.Wording {
	if i := slices.IndexFunc(l.translated, func(w attempt.Wording) bool { return w.Locale == language }); i >= 0 {
		return l.translated[i]
	}
	return l.Wording
}

// Wordings has every language. The list's own comes last, and so is the one that a version falls back to.
func (l *List) Wordings() []attempt.Wording { return append(slices.Clone(l.translated), l.Wording) }

// IsDemo is true of the default list, until it is saved or gives way to another.
func (l *List) IsDemo() bool { return !l.InFile && l.Revision == 0 }

// Welcomes reports whether a confirmation is followed by a welcome mail.
func (l *List) Welcomes() bool { return l.WelcomeTemplate != "" || l.WelcomeText != "" }

// WelcomeTextIn is empty where the built-in text applies.
func (l *List) WelcomeTextIn(language string) string {
	return cmp.Or(l.Translations[language].WelcomeText, l.WelcomeText)
}

// SyncsToResend reports whether the list has a topic or a segment at Resend.
func (s *Settings) SyncsToResend() bool { return s.ResendTopicID != "" || s.ResendSegmentID != "" }

// IsSynced reports whether any provider holds a copy of the list.
func (l *List) IsSynced() bool { return l.SyncsToResend() || l.ListmonkListID != 0 }

// Offer is nil if the list has none with that key.
func (l *List) Offer(key string) *Offer {
	if i := slices.IndexFunc(l.Offers, func(offer Offer) bool { return offer.Key == key }); i >= 0 {
		return &l.Offers[i]
	}
	return nil
}
