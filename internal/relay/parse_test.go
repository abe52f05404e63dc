package relay

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"
)

const (
	ana  = "ana@example.org"
	when = "2026-09-14T09:30:02.5Z"
)

func sesBounce(kind, subType, status string) string {
	return fmt.Sprintf(`{"notificationType": "Bounce", "mail": {"headers": [{"name": "Message-ID", "value": "<ours@example.org>"}]},
		"bounce": {"bounceType": %q, "bounceSubType": %q, "timestamp": %q, "bouncedRecipients": [{"emailAddress": %q, "status": %q}]}}`,
		kind, subType, when, ana, status)
}

func sesComplaint(more string) string {
	return fmt.Sprintf(`{"eventType": "Complaint", "mail": {"headers": [{"name": "X-Entity-Ref-ID", "value": "ours"},
		{"name": "Message-ID", "value": "<theirs@email.amazonses.com>"}]},
		"complaint": {%s, "timestamp": %q, "complainedRecipients": [{"emailAddress": %q}]}}`, more, when, ana)
}

func inEnvelope(message string) string {
	body, _ := json.Marshal(snsMessage{Type: "Notification", Message: message})
	return string(body)
}

func postmark(record, kind string) string {
	return fmt.Sprintf(`{"RecordType": %q, "Type": %q, "ID": 42, "Email": %q, "BouncedAt": %q, "Metadata": {"assent-id": "ours", "n": 1}}`,
		record, kind, ana, when)
}

func mailgun(kind, severity, reason, status string) string {
	return fmt.Sprintf(`{"signature": {}, "event-data": {"event": %q, "severity": %q, "reason": %q, "recipient": %q,
		"timestamp": 1789378202.5, "delivery-status": {%s}, "message": {"headers": {"message-id": "ours@example.org"}}}}`,
		kind, severity, reason, ana, status)
}

func TestOnlyHardBouncesAndComplaintsSuppress(t *testing.T) {
	var ignored outcome
	cases := map[string]map[string]outcome{
		"ses": {
			inEnvelope(sesBounce("Permanent", "General", "5.1.1")):         hardBounce,
			sesBounce("Permanent", "OnAccountSuppressionList", ""):         hardBounce,
			sesBounce("Permanent", "UnsubscribedRecipient", ""):            dropped,
			sesBounce("Transient", "MailboxFull", ""):                      softBounce,
			sesBounce("Transient", "General", "4.4.7"):                     softBounce,
			sesBounce("Undetermined", "Undetermined", ""):                  softBounce,
			sesBounce("Transient", "General", ""):                          ignored,
			sesComplaint(`"complaintSubType": null`):                       complained,
			sesComplaint(`"complaintSubType": "OnAccountSuppressionList"`): droppedForComplaint,
			sesComplaint(`"complaintFeedbackType": "not-spam"`):            ignored,
			inEnvelope(`{"eventType": "Open"}`):                            ignored,
			inEnvelope(`{"eventType": "New", "delivery": "soon"}`):         ignored,
			inEnvelope("Successfully validated SNS topic."):                ignored,
			`{"Type": "UnsubscribeConfirmation"}`:                          ignored,
		},
		"postmark": {
			postmark("Bounce", "HardBounce"):           hardBounce,
			postmark("Bounce", "SoftBounce"):           softBounce,
			postmark("Bounce", "SpamNotification"):     softBounce,
			postmark("Bounce", "Transient"):            ignored,
			postmark("Bounce", "AutoResponder"):        ignored,
			postmark("SpamComplaint", "SpamComplaint"): complained,
			postmark("Open", "HardBounce"):             ignored,
		},
		"mailgun": {
			mailgun("delivered", "", "", ""):                                      delivered,
			mailgun("complained", "", "", ""):                                     complained,
			mailgun("failed", "permanent", "bounce", `"code": 550`):               hardBounce,
			mailgun("failed", "permanent", "bounce", `"bounce-type": "soft"`):     softBounce,
			mailgun("failed", "permanent", "generic", `"enhanced-code": "5.1.1"`): hardBounce,
			mailgun("failed", "permanent", "generic", `"enhanced-code": "5.7.1"`): softBounce,
			mailgun("failed", "permanent", "old", ""):                             softBounce,
			mailgun("failed", "permanent", "suppress-bounce", ""):                 droppedForBounce,
			mailgun("failed", "permanent", "suppress-complaint", ""):              droppedForComplaint,
			mailgun("failed", "permanent", "suppress-unsubscribe", ""):            dropped,
			mailgun("failed", "temporary", "bounce", ""):                          ignored,
			`{"event-data": {"event": "new", "message": "a text"}}`:               ignored,
			mailgun("opened", "", "", ""):                                         ignored,
		},
	}
	for _, from := range providers {
		for body, want := range cases[from.key] {
			said, err := from.parse([]byte(body))
			var got event
			if len(said.events) == 1 {
				got = said.events[0]
			}
			isWhole := got.recipient == ana && got.messageID == "ours" && got.at.UTC().Format(time.RFC3339Nano) == when
			if err != nil || got.outcome != want || want != ignored && !isWhole {
				t.Errorf("%s\nis %+v (%v), want %v", body, got, err, want)
			}
		}
	}
}

func TestAMalformedPayloadIsAnError(t *testing.T) {
	for _, from := range providers {
		for _, body := range []string{
			"", "{", "[]", "null", "{}", inEnvelope("{"), `{"notificationType": "Bounce"}`,
			`{"Type": "SubscriptionConfirmation", "SubscribeURL": "javascript:alert(1)"}`,
			`{"RecordType": "SpamComplaint"}`, `{"RecordType": "Delivery", "Recipient": "a@example.org", "DeliveredAt": "noon"}`,
			`{"event-data": {"event": "complained"}}`,
			`{"event-data": {"event": "complained", "recipient": "a@example.org", "timestamp": 1e30}}`,
		} {
			if _, err := from.parse([]byte(body)); err == nil {
				t.Errorf("%s took %s", from.name, body)
			}
		}
	}
}
