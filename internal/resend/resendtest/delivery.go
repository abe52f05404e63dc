package resendtest

import (
	"maps"
	"strings"

	"github.com/google/uuid"
)

// Bounce reports that the last mail to an address bounced, or a broadcast did
// if there is none. A permanent bounce puts the address on the suppression list.
func (f *Fake) Bounce(address string, permanent bool) {
	f.locked(func() {
		f.reportBounce(f.lastMailTo(address), permanent)
		if permanent {
			f.giveUpOn(address, "bounce")
		}
	})
}

// Complain marks the last mail to an address as spam, or a broadcast if there
// is none, and puts the address on the suppression list.
func (f *Fake) Complain(address string) {
	f.locked(func() {
		f.reportMail("email.complained", f.lastMailTo(address), nil)
		f.giveUpOn(address, "complaint")
	})
}

// Fail reports that the last mail to an address failed after it was accepted.
func (f *Fake) Fail(address, reason string) {
	f.locked(func() { f.reportFailure(f.lastMailTo(address), reason) })
}

func (f *Fake) lastMailTo(address string) Mail {
	if sent := f.mailbox(address).mails; len(sent) > 0 {
		return f.mails[sent[len(sent)-1]]
	}
	return Mail{ID: uuid.NewString(), To: address, From: "broadcast@" + testDomain, Subject: "A broadcast", SentAt: f.now()}
}

func (f *Fake) giveUpOn(address, origin string) {
	f.suppress(address, origin)
	if c := f.byAddress[address]; c != nil && f.options.Unknowns.SuppressionUnsubscribes {
		f.setUnsubscribed(c, true)
	}
}

// dispatch sends a mail unless it is suppressed, and plays Resend's test addresses.
func (f *Fake) dispatch(mail Mail) {
	if entry := f.suppressionOf(strings.ToLower(mail.To)); entry != nil || strings.EqualFold(mail.To, "suppressed@"+testDomain) {
		details := object{"type": "OnAccountSuppressionList", "message": "Resend has suppressed sending to " + mail.To + "."}
		// The spec has a reason for these two causes, and none that fits an entry made by hand.
		if entry != nil && entry.origin != "manual" {
			details["reason"], details["diagnosticCode"] = "previous_"+entry.origin, []string{}
		}
		f.reportMail("email.suppressed", mail, object{"suppressed": details})
		return
	}
	f.deliver(mail)
	f.reportMail("email.sent", mail, nil)
	switch testRole(mail.To) {
	case "bounced":
		f.reportBounce(mail, true)
		return
	case "complained":
		f.reportMail("email.complained", mail, nil) // Before the delivery, as Resend does it.
	}
	f.reportMail("email.delivered", mail, nil)
}

// testRole gives "bounced" for bounced+label@resend.dev, and "" outside that domain.
func testRole(address string) string {
	local, isTest := strings.CutSuffix(strings.ToLower(address), "@"+testDomain)
	if !isTest {
		return ""
	}
	role, _, _ := strings.Cut(local, "+")
	return role
}

func (f *Fake) reportBounce(mail Mail, permanent bool) {
	bounce := object{"type": "Transient", "subType": "MailboxFull", "message": "The mailbox of " + mail.To + " is full."}
	if permanent {
		bounce = object{"type": "Permanent", "subType": "General", "message": "There is no " + mail.To + "."}
	}
	bounce["diagnosticCode"] = []string{"smtp; the server refused " + mail.To}
	f.reportMail("email.bounced", mail, object{"bounce": bounce})
}

func (f *Fake) reportFailure(mail Mail, reason string) {
	f.reportMail("email.failed", mail, object{"failed": object{"reason": reason}})
}

func (f *Fake) reportMail(eventType string, mail Mail, details object) {
	f.emit(eventType, mail.To, func() object {
		data := object{
			"email_id": mail.ID, "from": mail.From, "to": []string{mail.To}, "subject": mail.Subject,
			"created_at": offsetTime(mail.SentAt), "message_id": "<" + mail.ID + "@resend.invalid>",
		}
		if len(mail.Tags) > 0 {
			data["tags"] = mail.Tags
		}
		maps.Copy(data, details)
		return data
	})
}
