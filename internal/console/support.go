package console

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/printable"
	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/signupform"
)

// aboutAddress is for a form on a reader's page.
func (s *shell) aboutAddress(handle func(*visit, *privacy.History) error) handler {
	return func(v *visit) error {
		h, err := s.historyOf(v, v.field("email"))
		if err != nil {
			return err
		}
		return handle(v, h)
	}
}

func (s *shell) historyOf(v *visit, email string) (*privacy.History, error) {
	of, err := input.ParseEmail(email)
	if err != nil {
		return nil, err
	}
	return s.Records.History(v.ctx, of)
}

// unsubscription is what the operator is asked to confirm. An empty list means all.
type unsubscription struct{ Email, List string }

// askToUnsubscribe asks first, because only the reader can undo it.
func (c *Console) askToUnsubscribe(v *visit) error {
	asked, ok := unseal[unsubscription](v)
	if !ok {
		return c.redirect(v, "/search", notice{neutral, "To unsubscribe someone, find them first."})
	}
	h, err := c.historyOf(v, asked.Email)
	if err != nil {
		return err
	}
	return c.show(v, "unsubscribe", struct {
		person
		List, From string
	}{personOf(v, h), asked.List, cmp.Or(c.listName(asked.List), "everything")})
}

func (c *Console) unsubscribe(v *visit, h *privacy.History) error {
	list, from := v.field("list"), "everything"
	if list != "" {
		if c.Lists.Get(list) == nil && (h.Subscriber == nil || h.Subscriber.Subscription(list) == nil) {
			return httperror.InvalidField("list", "There is no such list.")
		}
		from = c.listName(list)
	}
	if v.field("sure") == "" {
		return c.redirect(v, v.sealedPath("/unsubscribe", unsubscription{h.Address.Typed, list}), notice{})
	}
	v.describe("Unsubscribe from "+from, h.ID())
	subscriber, err := c.Subscribers.Unsubscribe(v.ctx, h.Address.Typed, list, signupform.SourceConsole)
	if err == nil && subscriber.ID == uuid.Nil {
		return c.redirect(v, personOf(v, h).Back,
			success("They were erased, so they are on no list, and their address was not stored again."))
	}
	if err != nil {
		return err
	}
	return c.redirect(v, "/readers/"+subscriber.ID.String(), success("They are unsubscribed from "+from+"."))
}

func (c *Console) lift(v *visit, h *privacy.History) error {
	if h.Subscriber == nil && h.Kept == nil {
		return errNoSuchPerson
	} else if strings.TrimSpace(v.field("reason")) == "" {
		return c.redirect(v, personOf(v, h).Back,
			warning("Nothing was changed. Say why mail may go again: the reason is kept on record."))
	}
	v.describe("Allow mail again", h.ID())
	if _, err := c.Subscribers.LiftSuppression(v.ctx, h.Address.Typed, v.field("reason")); err != nil {
		return err
	}
	return c.redirect(v, personOf(v, h).Back,
		success("Mail can go to this address again. That does not subscribe them to anything."))
}

func (c *Console) downloadProof(v *visit, h *privacy.History) error {
	found, err := c.Proofs.ByEmail(v.ctx, h.Address.Typed)
	if err != nil {
		return err
	}
	if err := c.record(v, "Download the proof of consent", h.ID()); err != nil {
		return err
	}
	name := "proof-of-consent-" + cmp.Or(found.SubscriberID, h.ID().String())
	if v.field("format") == "json" {
		v.attachment(name+".json", "application/json")
		return json.NewEncoder(v.w).Encode(found)
	}
	v.attachment(name+".html", "text/html; charset=utf-8")
	v.w.Header().Set("Content-Security-Policy", printable.ContentPolicy)
	return found.WritePage(v.w, c.Lists.Current().Publisher.Name)
}

// person is whom a page asks about before something is done to them.
type person struct {
	Email, UserID string
	// Back is their page.
	Back string
	// Unknown says that nothing is on record of the address, which may well be mistyped.
	Unknown bool
	Erased  bool

	id uuid.UUID
}

func personOf(v *visit, h *privacy.History) person {
	if h.ID() == uuid.Nil {
		erased := len(h.Erasures) > 0
		return person{Email: h.Address.Typed, Back: v.sealedPath("/search", h.Address.Typed), Unknown: !erased, Erased: erased}
	}
	return person{Email: h.Address.Typed, Back: readerPath(h), id: h.ID()}
}
