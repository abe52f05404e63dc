package api

import (
	"context"
	"net/http"
	"strconv"

	"github.com/danielgtaylor/huma/v2"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/invite"
)

func (a *api) registerInvitations() {
	route(a, access.Manage, "POST /v1/invitations", http.StatusAccepted, "invite",
		"Invite readers to confirm", a.invite, a.describeDryRun)
	route(a, access.Read, "GET /v1/invitations", http.StatusOK, "get-invitations",
		"See who is under which policy version, and follow the answers", a.getInvitations, notAudited)
	route(a, access.Manage, "POST /v1/invitations/stop", http.StatusOK, "stop-invitations",
		"Stop a list's invitations", a.stopInvitations)
	route(a, access.Manage, "POST /v1/invitations/unsubscribe", http.StatusAccepted, "unsubscribe-unanswered",
		"Unsubscribe the readers who did not answer", a.unsubscribeUnanswered, a.describeDryRun)
}

// Reach is how many readers a request reaches, or would.
type Reach struct {
	Count   int    `json:"count"`
	Message string `json:"message,omitempty" doc:"If the count is 0, why nothing happens."`
}

type reachOutput struct {
	Status int
	Body   Reach
}

func (a *api) describeDryRun(operation *huma.Operation) {
	content := asJSON(schemaOf[Reach](a))
	operation.Responses = responses{"200": {Content: content}, "202": {Description: "The run has started.", Content: content}}
}

// RunBody is what every request for a run has.
type RunBody struct {
	List   string `json:"list"`
	DryRun bool   `json:"dry_run,omitempty" doc:"Only count."`
}

type inviteInput struct {
	Body struct {
		RunBody
		Audience string `json:"audience" enum:"outdated,pending" doc:"outdated: confirmed under another policy_version, or imported. pending: imported and unconfirmed."`
	}
}

func (a *api) invite(ctx context.Context, in *inviteInput) (*reachOutput, error) {
	audit.Note(ctx, "audience", in.Body.Audience)
	return a.startRun(ctx, in.Body.RunBody, invite.Kind(in.Body.Audience))
}

type unsubscribeUnansweredInput struct {
	Body struct{ RunBody }
}

func (a *api) unsubscribeUnanswered(ctx context.Context, in *unsubscribeUnansweredInput) (*reachOutput, error) {
	return a.startRun(ctx, in.Body.RunBody, invite.RemoveUnanswered)
}

func (a *api) startRun(ctx context.Context, asked RunBody, kind invite.Kind) (*reachOutput, error) {
	audit.Note(ctx, "list", asked.List)
	out, run := &reachOutput{Status: http.StatusAccepted}, a.Invitations.Start
	if asked.DryRun {
		audit.Note(ctx, "dry_run", strconv.FormatBool(asked.DryRun))
		out.Status, run = http.StatusOK, a.Invitations.Count
	}
	var err error
	out.Body.Count, err = run(ctx, asked.List, kind)
	if out.Body.Count == 0 {
		out.Body.Message = kind.Nobody()
	}
	return out, err
}

type getInvitationsInput struct {
	List string `query:"list" required:"true"`
}

func (a *api) getInvitations(ctx context.Context, in *getInvitationsInput) (*reply[*invite.Overview], error) {
	overview, err := a.Invitations.Overview(ctx, in.List)
	return &reply[*invite.Overview]{overview}, err
}

type stopInvitationsInput struct {
	Body struct {
		List string `json:"list"`
	}
}

func (a *api) stopInvitations(ctx context.Context, in *stopInvitationsInput) (*reply[*invite.Overview], error) {
	audit.Note(ctx, "list", in.Body.List)
	if _, err := a.Invitations.Stop(ctx, in.Body.List); err != nil {
		return nil, err
	}
	return a.getInvitations(ctx, &getInvitationsInput{in.Body.List})
}
