package api

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/optin"
)

type historyInput struct {
	Identified
	Paging
}

// ConsentEvent is a line of the ledger.
type ConsentEvent struct {
	ID            string    `json:"id"`
	Action        string    `json:"action" enum:"opt_in,opt_out,imported"`
	List          *string   `json:"list" doc:"Null in a global opt-out."`
	Source        string    `json:"source"`
	FormVersion   *string   `json:"form_version"`
	PolicyVersion *string   `json:"policy_version"`
	ConsentText   *string   `json:"consent_text"`
	OccurredAt    time.Time `json:"occurred_at"`
	ClaimedAt     time.Time `json:"claimed_at,omitzero" doc:"The date that an imported file gave. occurred_at is the time of the import."`
}

func (a *api) listConsentEvents(ctx context.Context, in *historyInput) (*reply[List[ConsentEvent]], error) {
	after, err := strconv.ParseUint(cmp.Or(in.After, "0"), 10, 31)
	if err != nil {
		return nil, errBadCursor
	}
	events, err := a.Subscribers.Ledger(ctx, in.id(), int(after), in.Limit+1)
	show := func(e *consent.Event) ConsentEvent {
		return ConsentEvent{
			ID: e.ID.String(), Action: string(e.Action), List: textOrNull(e.List), Source: e.Source,
			OccurredAt: e.OccurredAt, ClaimedAt: e.ClaimedAt,
			FormVersion: textOrNull(e.FormVersion), PolicyVersion: textOrNull(e.PolicyVersion),
			ConsentText: textOrNull(e.ConsentText),
		}
	}
	return listOf(events, in.Limit, show, func(e *consent.Event) string { return strconv.Itoa(e.Position) }), err
}

// Signup is one signup, resend or renewal.
type Signup struct {
	OccurredAt time.Time      `json:"occurred_at"`
	Skipped    *string        `json:"skipped" enum:"already_confirmed,cooldown,mailbox_limit,surge,suppressed,blocked,nothing_to_resend,test_run" doc:"Why no mail was sent."`
	Attempt    *SignupAttempt `json:"attempt,omitempty" doc:"Present unless it was skipped."`
}

// SignupAttempt is an attempt of the newsletter flow.
type SignupAttempt struct {
	Attempt
	Origin      string   `json:"origin" doc:"What led to it, such as signup, resend, reminder or invitation."`
	Lists       []string `json:"lists" nullable:"false"`
	RequestIP   *string  `json:"request_ip"`
	ConfirmIP   *string  `json:"confirm_ip"`
	ConfirmedBy *string  `json:"confirmed_by" enum:"link,code"`
}

func (a *api) listSignups(ctx context.Context, in *historyInput) (*reply[List[Signup]], error) {
	page, err := in.byID()
	if err != nil {
		return nil, err
	}
	records, err := a.Subscribers.SignupHistory(ctx, in.id(), page)
	return listOf(records, in.Limit, showSignup, func(r optin.SignupRecord) string { return r.ID.String() }), err
}

func showSignup(record optin.SignupRecord) Signup {
	shown := Signup{OccurredAt: record.At, Skipped: textOrNull(record.Skip)}
	if a := record.Attempt; a != nil {
		shown.Attempt = &SignupAttempt{
			showAttempt(a), string(a.Origin), a.ListKeys(),
			textOrNull(a.RequestIP), textOrNull(a.Answer.IP), textOrNull(a.Answer.Method),
		}
	}
	return shown
}
