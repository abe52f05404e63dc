package console

import (
	"context"
	"errors"
	"net/http"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/httpreq"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/signupform"
	"github.com/assent-mail/assent/internal/store"
)

// movePages start a change of a reader's address.
type movePages struct{ *shell }

func (p *movePages) routes() []route {
	return []route{
		get("/readers/{id}/move", access.Subscribe, p.askForAddress),
		post("/readers/{id}/move", access.Subscribe, p.move),
	}
}

type movePage struct {
	Reader *consent.Subscriber
	// Lists names those that would move.
	Lists             string
	NewEmail, Problem string
}

func (p *movePages) open(v *visit) (*movePage, error) {
	reader, err := p.Subscribers.ByID(v.ctx, httpreq.ParseID(v.r.PathValue("id")))
	if errors.Is(err, store.ErrNotFound) {
		return nil, errNoSuchPerson
	}
	if err != nil {
		return nil, err
	}
	var names []string
	for _, key := range p.Signups.ListsToMove(reader) {
		names = append(names, p.listName(key))
	}
	return &movePage{Reader: reader, Lists: and(names)}, nil
}

// earlierAddresses names the records that a reader has moved from. Nothing else leads to them, and an erasure leaves them.
func (s *shell) earlierAddresses(ctx context.Context, h *privacy.History) (found []statement, err error) {
	var ids []uuid.UUID
	for _, a := range h.Attempts {
		if a.IsMove() && a.Status == attempt.Consumed {
			ids = append(ids, a.MovedFrom)
		}
	}
	if len(ids) == 0 {
		return nil, nil
	}
	earlier, err := s.Subscribers.ByIDs(ctx, ids)
	for _, old := range earlier {
		note := say(neutral, "They had the address "+old.Address.Typed+" before",
			"It has a record of its own, which is downloaded and erased separately.")
		found = append(found, note.see("/readers/"+old.ID.String(), "Open that record"))
	}
	return found, err
}

func (p *movePages) askForAddress(v *visit) error {
	page, err := p.open(v)
	if err != nil {
		return err
	}
	return p.show(v, "move", page)
}

func (p *movePages) move(v *visit) error {
	page, err := p.open(v)
	if err != nil {
		return err
	}
	page.NewEmail = v.field("new_email")
	v.describe("Start a change of address", page.Reader.ID)
	_, err = p.Signups.ChangeAddress(v.ctx, optin.Move{
		From: page.Reader, To: page.NewEmail, Source: signupform.SourceConsole,
		Visitor: optin.Visitor{Trust: optin.Operator, WantsReason: true},
	})
	notSent, isNotSent := errors.AsType[*optin.NotSentError](err)
	mistake, isMistake := errors.AsType[*input.FieldError](err)
	switch {
	case isNotSent:
		page.Problem = prose("No mail was sent.", p.skipInWords(notSent.Reason))
	case isMistake:
		page.Problem = mistake.Message
	case err != nil:
		return err
	default:
		return p.redirect(v, "/readers/"+page.Reader.ID.String(),
			success("A confirmation mail is on its way to the new address. Nothing changes until they confirm it."))
	}
	return p.showWith(v, http.StatusUnprocessableEntity, "move", page)
}
