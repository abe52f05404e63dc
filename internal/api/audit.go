package api

import (
	"context"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/sandbox"
)

// A route gets an audit line for each call that succeeds or writes, unless it has one of these as an option.
const auditOfRoute = "audit"

type auditRule int

const (
	never auditRule = iota + 1
	hourly
)

// notAudited is for a route that reads one record or none, or whose own record names the key, as a signup's does.
func notAudited(operation *huma.Operation) { setMetadata(operation, auditOfRoute, never) }

// auditedHourly is for a bulk read that programs repeat or page through.
func auditedHourly(operation *huma.Operation) { setMetadata(operation, auditOfRoute, hourly) }

func setMetadata(operation *huma.Operation, name string, value any) {
	if operation.Metadata == nil {
		operation.Metadata = map[string]any{}
	}
	operation.Metadata[name] = value
}

// beginAudit starts the request's line. It notes the parameters that cannot hold personal data.
func beginAudit(request huma.Context, key *access.Key) huma.Context {
	operation, author := request.Operation(), audit.Author{KeyName: key.Name, Via: audit.API}
	// A test run leaves nothing behind, and a key that is confined to one reaches no real person.
	if operation.Metadata[auditOfRoute] == never || sandbox.IsConfined(request.Context()) {
		return huma.WithContext(request, audit.WithAuthor(request.Context(), author))
	}
	ctx := audit.Begin(request.Context(), author, operation.OperationID, operation.Summary)
	for _, param := range operation.Parameters {
		value := request.Query(param.Name)
		if param.In == "path" {
			value = request.Param(param.Name)
		}
		isChoice := param.Schema != nil && (len(param.Schema.Enum) > 0 || param.Schema.Type == huma.TypeBoolean)
		if namesList := param.Name == "list" || param.Name == "key"; value != "" && (isChoice || namesList) {
			audit.Note(ctx, param.Name, value)
		}
	}
	return huma.WithContext(request, ctx)
}

// finishAudit stores the line of a request that has written nothing, before any of its answer is sent.
func (a *api) finishAudit(ctx context.Context, operation *huma.Operation) error {
	if operation.Metadata[auditOfRoute] == hourly {
		return a.Audit.RecordPoll(ctx)
	}
	return a.Audit.Record(ctx)
}

func (a *api) registerAudit() {
	route(a, access.Manage, "GET /v1/audit", http.StatusOK, "list-audit", "List who did what", a.listAudit, notAudited)
}

// AuditLine is one change or bulk read by an operator.
type AuditLine struct {
	ID           string    `json:"id"`
	OccurredAt   time.Time `json:"occurred_at"`
	KeyName      string    `json:"key_name" doc:"The key's name. For the command line, the system account."`
	Via          string    `json:"via" enum:"api,cli,console,reader,sql"`
	Action       string    `json:"action" doc:"A stable name, such as erase, export or unsubscribe."`
	Detail       string    `json:"detail" doc:"For people to read. Its wording may change."`
	SubscriberID *string   `json:"subscriber_id" doc:"Set if it was about one subscriber. After an erasure it leads to nobody."`
}

type listAuditInput struct {
	KeyName      string    `query:"key_name"`
	Via          string    `query:"via" enum:"api,cli,console,reader,sql"`
	Action       string    `query:"action"`
	SubscriberID string    `query:"subscriber_id"`
	Since        time.Time `query:"since" doc:"From this time on."`
	Until        time.Time `query:"until" doc:"Before this time."`
	Order        string    `query:"order" enum:"oldest,newest" default:"oldest"`
	Paging
}

func (a *api) listAudit(ctx context.Context, in *listAuditInput) (*reply[List[AuditLine]], error) {
	page, err := in.byID()
	if err != nil {
		return nil, err
	}
	filter := audit.Filter{
		Author: audit.Author{KeyName: in.KeyName, Via: audit.Via(in.Via)}, Action: in.Action,
		Since: in.Since, Until: in.Until, NewestFirst: in.Order == "newest",
	}
	if in.SubscriberID != "" {
		filter.SubscriberID, err = uuid.Parse(in.SubscriberID)
		if err != nil || filter.SubscriberID == uuid.Nil {
			return nil, httperror.InvalidField("subscriber_id", "subscriber_id must be the id of a subscriber.")
		}
	}
	lines, err := a.Audit.Lines(ctx, filter, page)
	return listOf(lines, in.Limit, showAuditLine, func(line *audit.Line) string { return line.ID.String() }), err
}

func showAuditLine(line *audit.Line) AuditLine {
	shown := AuditLine{
		ID: line.ID.String(), OccurredAt: line.OccurredAt, KeyName: line.KeyName, Via: string(line.Via),
		Action: line.Action, Detail: line.Detail,
	}
	if line.SubscriberID != uuid.Nil {
		shown.SubscriberID = new(line.SubscriberID.String())
	}
	return shown
}
