package mail

import (
	"strconv"
	"strings"
	"time"
	"unicode"
)

// wording is what the templates are given. Both flows share one layout and
// differ only in these sentences.
type wording struct {
	Site    string
	Lists   []List
	Subject string
	// Preview is what an inbox shows after the subject.
	Preview   string
	Heading   string
	Request   string
	Button    string
	IfIgnored string

	// These differ from mail to mail, and so are blanks: see stencil.
	Link, Code, Lifetime, Deadline string
}

// The buttons say "Continue" because a reader who has pressed "Confirm"
// believes the job done, and closes the page that follows.
func newWording(site string, lists []List) wording {
	if len(lists) == 0 {
		return wording{
			Site:      site,
			Subject:   "Verify your email address for " + site,
			Preview:   "Show that this address is yours.",
			Heading:   "Verify your email address",
			Request:   "Someone asked to use this address with " + site + ".",
			Button:    "Continue to verify",
			IfIgnored: "The address will not be verified.",
		}
	}
	words := wording{
		Site:      site,
		Preview:   "You are not subscribed until you confirm.",
		Heading:   "Confirm your subscription",
		Request:   "Someone asked " + site + " to subscribe this address to:",
		Button:    "Continue to confirm",
		IfIgnored: "You will not be subscribed.",
	}
	for _, list := range lists {
		words.Lists = append(words.Lists, List{Name: oneLine(list.Name), ConsentText: oneLine(list.ConsentText)})
	}
	words.Subject = "Confirm your subscription to " + words.Lists[0].Name
	if len(lists) > 1 {
		words.Heading = "Confirm your subscriptions"
		words.Subject = "Confirm your subscriptions to " + site
	}
	return words
}

// deadlineLayout spells the month, since 03/04 is two different days.
const deadlineLayout = "15:04 UTC on 2 January 2006"

// spellLifetime rounds down, so that it never promises time the reader lacks.
func spellLifetime(lifetime time.Duration) string {
	const day = 24 * time.Hour
	// Timestamps taken a moment apart should not turn 30 minutes into 29.
	lifetime = lifetime.Round(time.Second)
	switch {
	case lifetime >= 2*day && lifetime%day < time.Hour:
		return count(lifetime, day, "day")
	case lifetime >= 2*time.Hour || lifetime == time.Hour:
		return count(lifetime, time.Hour, "hour")
	case lifetime >= time.Minute:
		return count(lifetime, time.Minute, "minute")
	default:
		return count(lifetime, time.Second, "second")
	}
}

func count(total, unit time.Duration, name string) string {
	n := int(total / unit)
	if n == 1 {
		return "1 " + name
	}
	return strconv.Itoa(n) + " " + name + "s"
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, isSpaceOrControl), " ")
}

func isSpaceOrControl(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
