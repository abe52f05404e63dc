package client

import (
	"context"
	"net/url"
	"time"
)

// InviteRequest asks a list's readers to confirm.
type InviteRequest struct {
	List string `json:"list"`
	// Audience is outdated, for readers who agreed to another policy version or were imported, or pending.
	Audience string `json:"audience"`
	// DryRun only counts them.
	DryRun bool `json:"dry_run,omitempty"`
}

// Invitations is the state of a list's invitations.
type Invitations struct {
	List          string            `json:"list"`
	PolicyVersion string            `json:"policy_version"`
	Versions      []VersionCount    `json:"versions"`
	Imported      int               `json:"imported"`
	Unconfirmed   int               `json:"unconfirmed"`
	Outdated      InvitationAnswers `json:"outdated"`
	Pending       InvitationAnswers `json:"pending"`
	Runs          []InvitationRun   `json:"runs"`
}

// VersionCount is how many readers agreed to a policy version.
type VersionCount struct {
	PolicyVersion string `json:"policy_version"`
	Readers       int    `json:"readers"`
}

// InvitationAnswers counts what became of an audience's invitations.
type InvitationAnswers struct {
	Invited    int `json:"invited"`
	Waiting    int `json:"waiting"`
	Open       int `json:"open"`
	Agreed     int `json:"agreed"`
	Left       int `json:"left"`
	Unanswered int `json:"unanswered"`
	Bounced    int `json:"bounced"`
	Complained int `json:"complained"`
	Unknown    int `json:"unknown"`
}

// InvitationRun is the progress of inviting an audience, or of unsubscribing those who did not answer.
type InvitationRun struct {
	Kind          string `json:"kind"`
	PolicyVersion string `json:"policy_version"`
	// State is running, finished or stopped, and Reason says why it stopped.
	State     string    `json:"state"`
	Reason    string    `json:"reason"`
	Count     int       `json:"count"`
	Done      int       `json:"done"`
	StartedAt time.Time `json:"started_at"`
}

// Invite starts mailing an audience, and returns its size. It is not retried once it may have taken effect,
// as that could go on with a run that has been stopped.
func (c *Client) Invite(ctx context.Context, asked InviteRequest) (int, error) {
	return c.startRun(ctx, post("/v1/invitations", asked))
}

// UnsubscribeUnanswered starts unsubscribing the readers whose invitations ran out, and returns how many
// they are. A dry run only counts them. Like Invite, it is not retried.
func (c *Client) UnsubscribeUnanswered(ctx context.Context, list string, dryRun bool) (int, error) {
	return c.startRun(ctx, post("/v1/invitations/unsubscribe", map[string]any{"list": list, "dry_run": dryRun}))
}

func (c *Client) startRun(ctx context.Context, r request) (int, error) {
	r.once = true
	reach, err := call[struct{ Count int }](ctx, c, r)
	if err != nil {
		return 0, err
	}
	return reach.Count, nil
}

// Invitations counts the whole list, so poll it no more than every few seconds.
func (c *Client) Invitations(ctx context.Context, list string) (*Invitations, error) {
	return call[Invitations](ctx, c, get("/v1/invitations?"+url.Values{"list": {list}}.Encode()))
}

// StopInvitations stops a list's runs. Whoever was not mailed is in the next one.
func (c *Client) StopInvitations(ctx context.Context, list string) (*Invitations, error) {
	return call[Invitations](ctx, c, post("/v1/invitations/stop", map[string]string{"list": list}))
}
