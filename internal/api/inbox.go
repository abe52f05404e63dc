package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/store"
)

// inboxWait is how long a request waits for a mail. It is shorter than the server's request timeout.
const inboxWait = 8 * time.Second

func (a *api) registerInbox() {
	route(a, access.Manage, "POST /v1/inbox/wait", http.StatusOK, "wait-for-mail",
		"Wait for the next captured mail to an address", a.waitForMail, a.longPoll, notAudited)
}

// explainNoInbox keeps a test that has the wrong server from taking the 404 for a mail that did not come.
func explainNoInbox(w http.ResponseWriter, _ *http.Request) {
	httperror.New(http.StatusNotFound, "not_found",
		"This server sends its mail, so it has no inbox. Use a test run, or a server with ASSENT_MAIL=capture.").Write(w)
}

// CapturedMail is what a test needs of a mail.
type CapturedMail struct {
	Link      string `json:"link" doc:"Empty in a mail that has only a code."`
	Code      string `json:"code"`
	MessageID string `json:"message_id"`
}

func (a *api) waitForMail(ctx context.Context, in *emailInput) (*reply[CapturedMail], error) {
	to, err := input.ParseEmail(in.Body.Email)
	if err != nil {
		return nil, err
	}
	return a.nextMail(ctx, to)
}

func (a *api) nextMail(ctx context.Context, to address.Address) (*reply[CapturedMail], error) {
	message, err := a.Inbox.Wait(ctx, to, inboxWait)
	if errors.Is(err, store.ErrNotFound) {
		return nil, httperror.New(http.StatusNotFound, "not_found",
			fmt.Sprintf("No new mail for that address came within %s.", inboxWait))
	}
	if err != nil {
		return nil, err
	}
	return &reply[CapturedMail]{CapturedMail{message.Link, message.Code, message.ID}}, nil
}
