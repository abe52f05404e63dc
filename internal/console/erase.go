package console

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/input"
	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
)

var keepInWords = map[store.Keep]string{
	store.KeepFingerprint: "keeping a fingerprint", store.KeepProof: "keeping the proof", store.KeepNothing: "keeping nothing",
}

func (c *Console) erase(v *visit) error {
	who, err := c.personToErase(v)
	if err != nil {
		return err
	}
	keep := store.Keep(v.field("keep"))
	if who.UserID != "" {
		who.Email = strings.TrimSpace(v.field("email"))
	}
	if v.field("sure") == "" {
		return c.show(v, "erase", struct {
			person
			FormID string
		}{who, rand.Text()})
	} else if keepInWords[keep] == "" {
		return httperror.InvalidField("keep", "Choose what to keep. Nothing was erased.")
	}
	if who.Email != "" {
		if _, err := input.ParseEmail(who.Email); err != nil {
			return err
		}
	}
	// The second press of a double-click ends the first request, and then waits for its work.
	v.ctx = context.WithoutCancel(v.ctx)
	form := string(secret.Digest(cmp.Or(v.field("form_id"), rand.Text()) + v.r.PostForm.Encode()))
	receipt, err := c.receipts.once(form, func() (*privacy.Receipt, error) {
		if err := c.record(v, "Erase a person, "+keepInWords[keep], who.id); err != nil {
			return nil, err
		}
		return c.Eraser.Erase(v.ctx, who.Email, who.UserID, keep)
	})
	if err != nil {
		return err
	}
	text, err := json.MarshalIndent(receipt, "", "  ")
	if err != nil {
		return err
	}
	return c.show(v, "receipt", struct {
		*privacy.Receipt
		Text string
	}{receipt, string(text)})
}

func (c *Console) personToErase(v *visit) (person, error) {
	userID := v.field("user_id")
	if userID == "" {
		h, err := c.historyOf(v, v.field("email"))
		if err != nil {
			return person{}, err
		}
		return personOf(h), nil
	}
	page, err := c.pageOfUser(v.ctx, userID)
	return person{UserID: userID, Back: cmp.Or(page, "/search"), Unknown: page == ""}, err
}

// downloadReceipt hands back what the page showed, as no receipt is stored.
func (c *Console) downloadReceipt(v *visit) error {
	var receipt privacy.Receipt
	if json.Unmarshal([]byte(v.field("receipt")), &receipt) != nil || receipt.ID == uuid.Nil {
		return httperror.InvalidField("receipt", "That is not the receipt of an erasure.")
	}
	if err := c.record(v, "Download the receipt of an erasure", uuid.Nil); err != nil {
		return err
	}
	v.attachment("erasure-"+receipt.ID.String()+".json", "application/json")
	return json.NewEncoder(v.w).Encode(receipt)
}
