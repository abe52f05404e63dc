package console

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/httpreq"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/transfer"
)

// A person's page is found by the ID of one of their records: URLs end up in proxies' logs.

const (
	// addressesShown bounds the histories that a user's page reads.
	addressesShown = 5
	// relativesShown bounds a page's list of addresses or users.
	relativesShown = 20
)

var errNoSuchPerson = httperror.New(http.StatusNotFound, "not_found",
	"This person is no longer on record. They were erased, or never confirmed and have been forgotten.")

// orGone explains the page of a person who is gone, which is where Back leads after an erasure.
func (s *shell) orGone(show handler) handler {
	return func(v *visit) error {
		err := show(v)
		if errors.Is(err, errNoSuchPerson) {
			return s.showWith(v, http.StatusNotFound, "gone", errNoSuchPerson.Detail)
		}
		return err
	}
}

func (c *Console) search(v *visit) error {
	return c.redirect(v, v.sealedPath("/search", strings.TrimSpace(v.field("who"))), notice{})
}

// showSearch looks for both an address and a user ID, as some apps use the address as the user's ID.
// Any other text is taken for a part of an address or name.
func (c *Console) showSearch(v *visit) error {
	term, ok := unseal[string](v)
	if !ok {
		return c.show(v, "search", nil)
	}
	var h *privacy.History
	sought, notAnAddress := input.ParseEmail(transfer.BareAddress(term))
	if notAnAddress == nil {
		var err error
		if h, err = c.Records.History(v.ctx, sought); err != nil {
			return err
		} else if h.ID() != uuid.Nil {
			return c.redirect(v, readerPath(h), notice{})
		}
	}
	page, err := c.pageOfUser(v.ctx, term)
	_, notAnID := errors.AsType[*input.FieldError](err)
	switch {
	case err != nil && !notAnID:
		return err
	case page != "":
		return c.redirect(v, page, notice{})
	case h != nil:
		return c.showHistory(v, h)
	}
	return c.redirect(v, v.readersPath(readerFilters{"q": term}), notice{})
}

func readerPath(h *privacy.History) string { return "/readers/" + h.ID().String() }

func (s *shell) historyByID(ctx context.Context, id uuid.UUID) (*privacy.History, error) {
	of, err := s.Records.AddressByID(ctx, id)
	if errors.Is(err, store.ErrNotFound) {
		return nil, errNoSuchPerson
	} else if err != nil {
		return nil, err
	}
	return s.Records.History(ctx, of)
}

// personPage is what the pages of a reader and of a user share.
type personPage struct {
	Status    []statement
	Timeline  []entry
	Shortened bool
}

type readerPage struct {
	personPage
	Address     address.Address
	Subscriber  *consent.Subscriber
	Erasures    []*store.Erasure
	Suppressed  consent.Suppression
	Known       bool
	Memberships []membership
	Fields      []shownField
	MayMove     bool
	Users       []relative
	MoreUsers   bool
	MayResend   bool
	// MaySendFor are the lists that a first confirmation mail can be sent for.
	MaySendFor []option
	HasProof   bool
}

// relative is a user who has this address, or an address of this user.
type relative struct {
	Name     string
	ID       uuid.UUID
	Verified bool

	address address.Address
}

// relatives groups verifications by a name, the latest first.
func relatives(attempts []*attempt.Attempt, name func(*attempt.Attempt) string) (all []relative) {
	for _, a := range slices.Backward(attempts) {
		if a.Flow != attempt.Verification {
			continue
		}
		i := slices.IndexFunc(all, func(r relative) bool { return r.Name == name(a) })
		if i < 0 {
			i, all = len(all), append(all, relative{Name: name(a), ID: a.ID, address: a.Address})
		}
		all[i].Verified = all[i].Verified || a.Status == attempt.Consumed
	}
	return all
}

func firstRelatives(all []relative) (shown []relative, more bool) {
	return all[:min(len(all), relativesShown)], len(all) > relativesShown
}

func (c *Console) showReader(v *visit) error {
	h, err := c.historyByID(v.ctx, httpreq.ParseID(v.r.PathValue("id")))
	if err != nil {
		return err
	}
	return c.showHistory(v, h)
}

func (c *Console) showHistory(v *visit, h *privacy.History) error {
	mailBlockers, err := c.mailBlockers(v.ctx)
	if err != nil {
		return err
	}
	earlier, err := c.earlierAddresses(v.ctx, h)
	if err != nil {
		return err
	}
	page := &readerPage{
		Address: h.Address, Subscriber: h.Subscriber, Erasures: h.Erasures, Suppressed: h.Suppression(),
		Known: h.ID() != uuid.Nil, Memberships: c.memberships(h), MayResend: len(c.openLists(h)) > 0,
		Users:    withVerified(relatives(h.Attempts, func(a *attempt.Attempt) string { return a.UserID }), h.Users, userOf),
		HasProof: h.HasProof(), MaySendFor: c.listsToOffer(h), Fields: c.fieldsOf(h.Subscriber),
		MayMove: h.Subscriber != nil && len(c.Signups.ListsToMove(h.Subscriber)) > 0,
	}
	page.Users, page.MoreUsers = firstRelatives(page.Users)
	t := timeline{Console: c}
	t.addHistory(h)
	page.Status = slices.Concat(mailBlockers, c.addressStatus(h), earlier)
	page.Timeline, page.Shortened = t.newestFirst()
	return c.show(v, "reader", page)
}

type userPage struct {
	personPage
	UserID        string
	Addresses     []relative
	MoreAddresses bool
}

func (c *Console) showUser(v *visit) error {
	userID, err := c.userByID(v.ctx, httpreq.ParseID(v.r.PathValue("id")))
	if err != nil {
		return err
	}
	verified, err := c.Records.AddressesOfUser(v.ctx, userID, store.Page{Limit: relativesShown + 1})
	if err != nil {
		return err
	}
	attempts, shortened, err := c.Records.LatestVerifications(v.ctx, userID)
	if err != nil {
		return err
	}
	page := &userPage{UserID: userID, Addresses: relatives(attempts, func(a *attempt.Attempt) string { return a.Address.Key })}
	page.Addresses, page.MoreAddresses = firstRelatives(withVerified(page.Addresses, verified, addressOf))
	page.MoreAddresses = page.MoreAddresses || shortened
	if page.Status, err = c.mailBlockers(v.ctx); err != nil {
		return err
	}
	t := timeline{Console: c, shortened: shortened || len(page.Addresses) > addressesShown}
	for i, each := range page.Addresses[:min(len(page.Addresses), addressesShown)] {
		h, err := c.Records.History(v.ctx, each.address)
		if err != nil {
			return err
		}
		if !each.Verified { // anybody can claim an address, so the rest of its history may be another person's
			h.Attempts = slices.DeleteFunc(h.Attempts, func(a *attempt.Attempt) bool { return a.UserID != userID })
			h.Ledger, h.Events, h.Actions, h.Erasures, h.Syncs = nil, nil, nil, nil, nil
		}
		if i == 0 {
			page.Status = append(page.Status, c.addressStatus(h)...)
		}
		if len(page.Addresses) > 1 {
			t.address = each.Name
		}
		t.addHistory(h)
	}
	page.Timeline, page.Shortened = t.newestFirst()
	return c.show(v, "user", page)
}
