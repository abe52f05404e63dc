package proof_test

import (
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/proof"
	"github.com/assent-mail/assent/internal/sync/resend/contact"
)

func pageOf(t *testing.T, p *proof.Proof, publisher string) string {
	t.Helper()
	var page strings.Builder
	if err := p.WritePage(&page, publisher); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

// filledWith has the text in every field that can hold one.
func filledWith(text string) *proof.Proof {
	p := proof.Proof{
		SubscriberID: text, Email: text, Suppressed: text,
		Subscriptions: []proof.SubscriptionState{{List: text, Status: text}},
		Suppressions:  []proof.Suppression{{Reason: text}, {Reason: text, Lifted: true}},
		Verifications: []proof.AddressVerification{{UserID: text, Status: "consumed", MessageID: text, VerifiedBy: text, ConfirmIP: text}},
	}
	for _, action := range []string{"opt_in", "opt_out", "imported", text} {
		p.Events = append(p.Events, proof.Event{
			ID: text, Action: action, List: text, Source: text, ListName: text, ConsentText: text, FormVersion: text,
			PolicyVersion: text, RequestIP: text, MessageID: text, ConfirmIP: text, ConfirmedBy: text, Evidence: text,
		})
	}
	p.Earlier = []proof.Proof{p}
	return &p
}

func TestGivenTextMakesNoMarkup(t *testing.T) {
	const text = `"></title><marquee>`
	if page := pageOf(t, filledWith(text), text); strings.Contains(page, "<marquee") || !strings.Contains(page, "&lt;marquee&gt;") {
		t.Errorf("the text is not shown as text in:\n%s", page)
	}
}

func TestGivenTextCannotSteerATerminal(t *testing.T) {
	text := filledWith("Zoë\x1b[2J\u009b\r\u202e\nforged").Text()
	if strings.ContainsAny(text, "\x1b\u009b\r\u202e") || !strings.Contains(text, `Zoë\u001b[2J\u009b\u000d\u202e`) {
		t.Errorf("control characters are not spelled out in %q", text)
	}
	for line := range strings.Lines(text) {
		if at := strings.Index(line, "forged"); at >= 0 && at < 20 {
			t.Errorf("the text starts a line of its own: %q", line)
		}
	}
}

func TestTimesAreToldInUTC(t *testing.T) {
	p := &proof.Proof{GeneratedAt: time.Date(2026, 3, 1, 0, 30, 0, 0, time.FixedZone("CET", 3600))}
	for _, told := range []string{p.Text(), pageOf(t, p, "")} {
		if !strings.Contains(told, "28 February 2026, 23:30:00 UTC") {
			t.Errorf("no time in UTC in:\n%s", told)
		}
	}
}

func TestOptOutSourcesAreExplainedButNotWhenASignupBorrowsThem(t *testing.T) {
	for _, source := range []string{
		"one-click", "console", "import:file", contact.SourceWebhook, contact.SourceRead, contact.SourceOutcomeUnknown, contact.SourceDeleted, contact.SourceComplaint,
		consent.SourceRestore,
	} {
		for action, onlyQuoted := range map[string]bool{"opt_out": false, "opt_in": true} {
			text := (&proof.Proof{Events: []proof.Event{{Action: action, Source: source}}}).Text()
			if strings.Contains(text, "“"+source+"”") != onlyQuoted {
				t.Errorf("%s from %s is told as:\n%s", action, source, text)
			}
		}
	}
}
