package relay

import (
	"cmp"
	"encoding/json"
	"time"
)

// postmarkRecord is a delivery, a bounce or a spam complaint.
// See https://postmarkapp.com/developer/webhooks/webhooks-overview.
type postmarkRecord struct {
	Type, MessageID, Details string
	// A delivery has Recipient and DeliveredAt, and the others Email and BouncedAt.
	Recipient, Email       string
	DeliveredAt, BouncedAt time.Time
	// Metadata has the mail's X-PM-Metadata-* headers. Postmark replaces the Message-ID.
	Metadata struct {
		AssentID string `json:"assent-id"`
	}
}

// postmarkBounces leaves out the types that are no failure, such as a delay or an automatic reply.
var postmarkBounces = map[string]outcome{
	"HardBounce": hardBounce, "BadEmailAddress": hardBounce, "ManuallyDeactivated": droppedForBounce,
	"SpamComplaint": complained, "SMTPApiError": dropped,
	"SoftBounce": softBounce, "DnsError": softBounce, "Blocked": softBounce, "DMARCPolicy": softBounce,
	"SpamNotification": softBounce, "VirusNotification": softBounce,
}

func parsePostmark(body []byte) (payload, error) {
	// Other records use the same field names for other things, so the type is read first.
	var kind struct{ RecordType string }
	if err := json.Unmarshal(body, &kind); err != nil || kind.RecordType == "" {
		return payload{}, cmp.Or(err, errMalformed)
	}
	what, isKnown := map[string]outcome{"Delivery": delivered, "SpamComplaint": complained, "Bounce": {}}[kind.RecordType]
	if !isKnown {
		return payload{}, nil
	}
	var r postmarkRecord
	if err := json.Unmarshal(body, &r); err != nil {
		return payload{}, err
	}
	return only(event{
		outcome: cmp.Or(what, postmarkBounces[r.Type]), recipient: cmp.Or(r.Recipient, r.Email),
		at: cmp.Or(r.DeliveredAt, r.BouncedAt), providerID: r.MessageID, messageID: r.Metadata.AssentID,
		cause: r.Type + " " + r.Details,
	})
}
