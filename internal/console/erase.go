package console

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/store"
)

// erasePages ask before an erasure, carry it out and show its receipt.
type erasePages struct{ *shell }

func (p *erasePages) routes() []route {
	return []route{
		get("/erase", access.Erase, p.askToErase),
		post("/erase", access.Erase, p.erase),
		get("/erase/receipt", access.Erase, p.showReceipt),
		postQuery("/erase/receipt", access.Erase, p.downloadReceipt),
	}
}

// erasureTarget is an address, or a user with an optional further address.
type erasureTarget struct{ Email, UserID string }

func (p *erasePages) askToErase(v *visit) error {
	target, ok := unseal[erasureTarget](v)
	if !ok {
		return p.redirect(v, "/search", notice{neutral, "To erase someone, find them first."})
	}
	who, err := p.personToErase(v, target)
	if err != nil {
		return err
	}
	return p.show(v, "erase", who)
}

func (p *erasePages) erase(v *visit) error {
	target := erasureTarget{strings.TrimSpace(v.field("email")), v.field("user_id")}
	who, err := p.personToErase(v, target)
	if err != nil {
		return err
	}
	keep := store.Keep(v.field("keep"))
	if v.field("sure") == "" {
		return p.redirect(v, v.sealedPath("/erase", target), notice{})
	} else if keep == "" {
		return httperror.InvalidField("keep", "Choose what to keep. Nothing was erased.")
	}
	if who.Email != "" {
		if _, err := input.ParseEmail(who.Email); err != nil {
			who.Problem, who.Keep = err.Error(), keep
			return p.showWith(v, http.StatusUnprocessableEntity, "erase", who)
		}
	}
	v.describe("Erase a person", who.id)
	receipt, err := p.Eraser.Erase(v.ctx, who.Email, who.UserID, keep)
	if err != nil {
		return err
	}
	return p.redirect(v, v.sealedPath("/erase/receipt", receipt), notice{})
}

type erasePage struct {
	person
	// Earlier are the addresses that this erasure leaves.
	Earlier []statement
	// Problem is with the further address of a user.
	Problem string
	Keep    store.Keep
}

func (p *erasePages) personToErase(v *visit, target erasureTarget) (erasePage, error) {
	if target.UserID == "" {
		h, err := p.historyOf(v, target.Email)
		if err != nil {
			return erasePage{}, err
		}
		earlier, err := p.earlierAddresses(v.ctx, h)
		return erasePage{person: personOf(v, h), Earlier: earlier}, err
	}
	page, err := p.pageOfUser(v.ctx, target.UserID)
	who := person{Email: target.Email, UserID: target.UserID, Back: cmp.Or(page, "/search"), Unknown: page == ""}
	return erasePage{person: who}, err
}

func (p *erasePages) showReceipt(v *visit) error {
	receipt, ok := unseal[privacy.Receipt](v)
	if !ok {
		return p.redirect(v, "/search", warning("A receipt is shown only until you are signed out."))
	}
	text, err := json.MarshalIndent(receipt, "", "  ")
	if err != nil {
		return err
	}
	return p.show(v, "receipt", struct {
		privacy.Receipt
		Text string
	}{receipt, string(text)})
}

// downloadReceipt hands back what the page showed, as no receipt is stored.
func (p *erasePages) downloadReceipt(v *visit) error {
	var receipt privacy.Receipt
	if json.Unmarshal([]byte(v.field("receipt")), &receipt) != nil || receipt.ID == uuid.Nil {
		return httperror.InvalidField("receipt", "That is not the receipt of an erasure.")
	}
	if err := p.record(v, "Download the receipt of an erasure", uuid.Nil); err != nil {
		return err
	}
	v.attachment("erasure-"+receipt.ID.String()+".json", "application/json")
	return json.NewEncoder(v.w).Encode(receipt)
}
