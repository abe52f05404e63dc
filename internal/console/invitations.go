package console

import (
	"context"
	"errors"
	"net/url"
	"slices"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/audit"
	"github.com/assent-mail/assent/internal/httplimit"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/invite"
	"github.com/assent-mail/assent/internal/lists"
)

// invitationPages show who is under which policy version, and start, follow and stop invitations.
type invitationPages struct{ *shell }

func (p *invitationPages) routes() []route {
	return []route{
		get("/invitations", access.Read, p.showInvitations),
		get("/invitations/start", access.Manage, p.askToStart),
		post("/invitations/start", access.Manage, p.startRun),
		post("/invitations/stop", access.Manage, p.stopRuns),
	}
}

func invitationsPath(list string) string { return "/invitations?list=" + url.QueryEscape(list) }

type invitationsPage struct {
	Lists []*lists.List
	List  *lists.List
	*invite.Overview
}

// IsRunning reports whether there is something to stop.
func (p invitationsPage) IsRunning() bool {
	return slices.ContainsFunc(p.Runs, func(run invite.Progress) bool { return run.State == invite.Running })
}

func (p *invitationPages) showInvitations(v *visit) error {
	current := p.Lists.Current()
	page := &invitationsPage{Lists: current.Active, List: current.Get(v.query("list"))}
	if page.List == nil && len(page.Lists) > 0 {
		page.List = page.Lists[0]
	}
	if page.List == nil {
		return p.show(v, "invitations", page)
	}
	return p.showAfterCounting(v, "invitations", page, func() (err error) {
		page.Overview, err = p.Invitations.Overview(v.ctx, page.List.Key)
		return err
	})
}

// stoppedInvitations warns, for a week, of each run that stopped by itself.
func (s *shell) stoppedInvitations(ctx context.Context) (found []statement, err error) {
	runs, err := s.Invitations.Runs(ctx)
	for _, run := range runs {
		isRecent := s.Commits.Now().Sub(run.EndedAt) < 7*day
		if run.State == invite.Stopped && run.Reason != invite.ByOperator && isRecent {
			warning := say(wary, "A run of invitations for "+s.listName(run.List)+" has stopped", run.Reason.Explain())
			found = append(found, warning.see(invitationsPath(run.List), "See the invitations"))
		}
	}
	return found, err
}

// askToStart shows the count, before anything is sent or changed.
func (p *invitationPages) askToStart(v *visit) error {
	page := &struct {
		List  string
		Kind  invite.Kind
		Count int
	}{List: v.query("list"), Kind: invite.Kind(v.query("kind"))}
	return p.showAfterCounting(v, "invite", page, func() (err error) {
		page.Count, err = p.Invitations.Count(v.ctx, page.List, page.Kind)
		return err
	})
}

func (p *invitationPages) startRun(v *visit) error {
	list, kind := v.field("list"), invite.Kind(v.field("kind"))
	action, doing := "Invite the "+string(kind)+" readers of ", "Inviting "
	if kind == invite.RemoveUnanswered {
		action, doing = "Unsubscribe who did not answer the invitation to ", "Unsubscribing "
		audit.SetAction(v.ctx, "unsubscribe-unanswered")
	}
	v.describe(action+p.listName(list), uuid.Nil)
	count, err := p.Invitations.Start(v.ctx, list, kind)
	httplimit.NewTransfer(v.w, v.r).ExpectAnswer()
	if err != nil || count == 0 {
		return p.explainNoRun(v, list, kind, err)
	}
	return p.redirect(v, invitationsPath(list), success(doing+counted(count, "reader")+". You can close this page."))
}

func (p *invitationPages) explainNoRun(v *visit, list string, kind invite.Kind, err error) error {
	if mistake, ok := errors.AsType[*input.FieldError](err); ok {
		return p.redirect(v, invitationsPath(list), warning(mistake.Message))
	}
	if err != nil {
		return err
	}
	return p.redirect(v, invitationsPath(list), warning(kind.Nobody()))
}

func (p *invitationPages) stopRuns(v *visit) error {
	list := v.field("list")
	v.describe("Stop the invitations to "+p.listName(list), uuid.Nil)
	stopped, err := p.Invitations.Stop(v.ctx, list)
	switch {
	case err != nil:
		return err
	case stopped == 0:
		return p.redirect(v, invitationsPath(list), warning("Nothing was running any more."))
	default:
		return p.redirect(v, invitationsPath(list), success("Stopped. Start again to reach the rest."))
	}
}
