package resend

import (
	"net/http"
	"regexp"

	"github.com/assent-mail/assent/internal/outbox"
)

// An error about contacts, topics or segments can also mean one of these.
var (
	narrowKey = outbox.Failure{
		Verdict: outbox.Paused,
		Reason:  "syncing contacts needs an active ASSENT_RESEND_API_KEY with full access, not one that can only send",
	}
	noRoute = outbox.Failure{
		Verdict: outbox.Paused, Reason: "Resend's API has no such route; check ASSENT_RESEND_BASE_URL and any proxy",
	}
	noContact   = outbox.Failure{Verdict: outbox.Refused, Reason: "Resend has no such contact"}
	noSegment   = outbox.Failure{Verdict: outbox.Refused, Reason: "Resend has no such segment"}
	noTopic     = outbox.Failure{Verdict: outbox.Refused, Reason: "Resend has no such topic"}
	noCursor    = outbox.Failure{Verdict: outbox.Refused, Reason: "Resend no longer knows where the page starts"}
	syncRefused = outbox.Failure{Verdict: outbox.Refused, Reason: "Resend refused the request"}
)

// Only the message tells one 404 from another. The patterns are anchored because
// the message for a missing route may quote a path with the same words in it.
var (
	contactMissing = regexp.MustCompile(`(?i)^contact( with (id|email) \S+)? not found\.?$`)
	segmentMissing = regexp.MustCompile(`(?i)^(the |one or more )?(audience|segment)s?\b[^/]*(not found|not exist)`)
	topicMissing   = regexp.MustCompile(`(?i)^(the |one or more )?topics?\b[^/]*(not found|not exist)`)
	cursorMissing  = regexp.MustCompile(`(?i)^[^/]*\bcursor\b`)
)

// classifySync says what an error about contacts, topics or segments means.
func classifySync(e apiError) outbox.Failure {
	forMail := classify(e)
	switch {
	case e.Status >= http.StatusInternalServerError:
		return down
	case e.Name == "restricted_api_key", e.Name == "invalid_permission":
		return narrowKey
	case forMail == badKey, forMail == down, forMail == locked, e.Status == http.StatusTooManyRequests:
		return forMail
	case e.Name == "", e.Status < http.StatusBadRequest, e.Status == http.StatusMethodNotAllowed:
		return badBaseURL
	case segmentMissing.MatchString(e.Message):
		return noSegment
	case topicMissing.MatchString(e.Message):
		return noTopic
	case e.Status != http.StatusNotFound:
		return syncRefused
	case contactMissing.MatchString(e.Message):
		return noContact
	case cursorMissing.MatchString(e.Message):
		return noCursor
	}
	return noRoute
}
