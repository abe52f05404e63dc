package client

import (
	"context"
	"iter"
	"time"
)

// AuditLine says who changed something or read in bulk.
type AuditLine struct {
	ID         string    `json:"id"`
	OccurredAt time.Time `json:"occurred_at"`
	// Via is api, cli, console, sql or reader.
	Via          string `json:"via"`
	KeyName      string `json:"key_name"`
	Action       string `json:"action"`
	Detail       string `json:"detail"`
	SubscriberID string `json:"subscriber_id"`
}

// AuditSearch selects lines of the audit. A field that is empty matches any.
type AuditSearch struct {
	KeyName, Via, Action, SubscriberID string
	Since, Until                       time.Time
	NewestFirst                        bool
}

// Audit yields the lines that match. It ends after an error.
func (c *Client) Audit(ctx context.Context, s AuditSearch) iter.Seq2[*AuditLine, error] {
	return each[AuditLine](ctx, c, "/v1/audit", queryOf(map[string]string{
		"key_name": s.KeyName, "via": s.Via, "action": s.Action, "subscriber_id": s.SubscriberID,
		"since": timeParameter(s.Since), "until": timeParameter(s.Until), "order": orderParameter(s.NewestFirst),
	}))
}
