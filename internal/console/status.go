package console

import (
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/admin"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/store"
)

// addressStatus answers "why did I get no mail?": what stops mail to an address now, and what became of the last
// mail.
func (c *Console) addressStatus(h *privacy.History) (found []statement) {
	if h.Blocked {
		found = append(found,
			say(bad, "This address is blocked", "It, or its domain, is on the block list in the settings, so it gets no mail.",
				"Whoever looks after the server can take it off."))
	}
	if isSuppressed(h) {
		found = append(found, say(bad, "All mail to this address is stopped", suppressionInWords(h.Suppression()),
			"Signing up again sends nothing until you allow mail again."))
	}
	for _, flow := range []attempt.Flow{attempt.Newsletter, attempt.Verification} {
		if wait := h.CapWait[flow]; wait > 0 {
			found = append(found, say(wary, "This mailbox has had its "+string(flow)+" mails for the day",
				fmt.Sprintf("The limit is %d, and spellings such as name+tag count together. The next can go in %s.",
					c.Config.Limits.MailboxPerDay, span(wait))))
		}
	}
	if h.ID() == uuid.Nil {
		return append(found, c.nothingKnown(h))
	}
	found = append(found, c.lastRequest(h)...)
	if len(found) == 0 && len(h.Attempts) == 0 && h.Subscriber != nil &&
		slices.ContainsFunc(h.Subscriber.Subscriptions, isUnasked) {
		found = append(found, say(neutral, "They have not confirmed, and no mail is on record",
			"That is how an import leaves someone who had not confirmed in your old tool, as it sends no mail. Ask them to fill in your signup form."))
	}
	for _, status := range pendingSyncs(h) {
		found = append(found, c.syncOf(status))
	}
	return found
}

func isUnasked(held *consent.Subscription) bool {
	return held.Status == consent.Pending && !held.IsOpen()
}

func isSuppressed(h *privacy.History) bool { return h.Suppression() != "" }

func (c *Console) nothingKnown(h *privacy.History) statement {
	if h.Kept.IsInForce() {
		title := "This address was erased, and only its fingerprint is kept"
		if len(h.Erasures) == 0 {
			title = "Only a fingerprint of this address is kept"
		}
		return say(neutral, title,
			"The fingerprint does not show the address. It keeps the block in place, so that nobody else's signup can mail them.")
	}
	if last := len(h.Erasures) - 1; last >= 0 {
		erased := say(neutral, "This address complained or opted out, and only its fingerprint is kept",
			"It gets no mail, and no import can bring it back. They can still sign up again themselves.")
		if at := h.Erasures[last].ErasedAt; !at.Equal(store.NeverErased) {
			erased.Title, erased.On = "This address was erased", at
		}
		return erased
	}
	return say(neutral, "Nothing is on record for this address",
		"They may have mistyped their address or used another, or the form may have taken them for a bot.",
		"A signup that was never confirmed is also forgotten after "+span(c.Config.Retention)+". Ask them to sign up again.")
}

// lastRequest is empty if they have confirmed what the last mail asked, and none was asked for since.
func (c *Console) lastRequest(h *privacy.History) (found []statement) {
	var last *attempt.Attempt
	if len(h.Attempts) > 0 {
		last = h.Attempts[len(h.Attempts)-1]
	}
	for _, event := range slices.Backward(h.Events) {
		if event.Type == store.SignupSkipped {
			if last == nil || event.OccurredAt.After(last.CreatedAt) {
				found = append(found, say(wary, "Their last request, "+c.ago(event.OccurredAt)+", sent no mail",
					c.skipInWords(consent.Skip(event.Detail))))
			}
			break
		}
	}
	if last != nil && last.Mode == attempt.OfferOnly && last.MayHaveArrived() { // A download needs no answer.
		return found
	}
	if last != nil && !admin.IsAnswered(last, h.Subscriber, h.Users) && last.Reason != attempt.Cancelled && !isSuppressed(h) {
		found = append(found, c.unconfirmed(last))
	}
	return found
}

func (c *Console) unconfirmed(a *attempt.Attempt) statement {
	delivery := c.deliveryOf(a)
	switch {
	case a.Mail.Delivery != attempt.Sent && a.Mail.Delivery != attempt.Delivered:
		return delivery
	case a.Status == attempt.Pending && a.CodeTries >= attempt.MaxCodeTries:
		return say(wary, "Their code no longer works", "Too many wrong ones were tried. A new mail brings a new code.")
	case a.Status == attempt.Pending:
		return say(neutral, "Waiting for them to confirm", delivery.Title+" "+c.ago(a.Mail.HandedOverAt)+".",
			"It works for another "+span(a.ExpiresAt.Sub(c.Commits.Now()))+
				".", "If they cannot find it, ask them to look in their spam folder.")
	}
	return say(wary, "They did not confirm", delivery.Title+" "+c.ago(a.Mail.HandedOverAt)+", and no longer works.", endOf(a))
}

// membership is a reader's place on one list.
type membership struct {
	List, Status, Detail string
	Tone                 tone
	ConfirmedAt          time.Time
	// MayLeave says that there is something to unsubscribe from.
	MayLeave bool
}

func (c *Console) memberships(h *privacy.History) (all []membership) {
	if h.Subscriber == nil {
		return nil
	}
	for _, held := range h.Subscriber.Subscriptions {
		m := membership{List: held.List, MayLeave: held.Status != consent.Unsubscribed || held.IsOpen()}
		m.Status, m.Tone = statusInWords(held.Status)
		switch held.Status {
		case consent.Confirmed:
			m.ConfirmedAt = held.ConfirmedAt
			if held.Basis == consent.CarriedOver {
				m.Detail, m.ConfirmedAt = "Imported, with consent given elsewhere.", time.Time{}
			}
			if list := c.Lists.Get(held.List); held.NeedsReconfirming && list != nil && list.ResendTopicID != "" {
				m.Tone, m.Detail = wary, prose(m.Detail, "Its topic is switched off for them at Resend.")
			}
		case consent.Unsubscribed:
			m.Detail = "Only they can sign up again."
		case consent.Pending:
			m.Detail = "Gets no newsletter until they confirm."
		}
		m.Detail = prose(m.Detail, whoKnows(h, held.List))
		all = append(all, m)
	}
	return all
}
