package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/httpreq"
	"github.com/assent-mail/assent/internal/input"
)

// permission is a scope as the form offers it.
type permission struct {
	Scope  access.Scope
	Allows string
	// ForPeople says that it has a use in the console.
	ForPeople, Ticked bool
}

var inTheConsole = map[access.Scope]string{
	access.Read:      "Look at everything, download proofs and export. A person needs this to sign in.",
	access.Send:      "Get unsubscribe links in exports and from the API, to send with another tool. Whoever has a link can unsubscribe that reader.",
	access.Subscribe: "Resend confirmation mails and unsubscribe people",
	access.Manage:    "Import, allow mail again, work the outbox and run the check-up",
	access.Erase:     "Erase people",
	access.Keys:      "Make and revoke keys",
}

type keysPage struct {
	Keys          []*access.Key
	Permissions   []permission
	Name, Problem string
}

func (c *Console) showKeys(v *visit) error { return c.showKeysWith(v, http.StatusOK, "") }

func (c *Console) showKeysWith(v *visit, status int, problem string) (err error) {
	page := keysPage{Name: v.field("name"), Problem: problem}
	if page.Keys, err = c.APIKeys.List(v.ctx); err != nil {
		return err
	}
	slices.Reverse(page.Keys)
	for _, each := range access.Scopes {
		if v.key.Allows(each.Scope) {
			page.Permissions = append(page.Permissions, permission{
				Scope: each.Scope, Allows: cmp.Or(inTheConsole[each.Scope], each.Allows),
				ForPeople: inTheConsole[each.Scope] != "",
				Ticked:    slices.Contains(v.r.PostForm["scope"], string(each.Scope)),
			})
		}
	}
	return c.showWith(v, status, "keys", page)
}

func (c *Console) createKey(v *visit) error {
	grants, err := access.Grants(v.r.PostForm["scope"])
	if err != nil {
		return c.showKeysWith(v, http.StatusUnprocessableEntity, "Tick at least one thing that the key may do.")
	}
	// The name has not been checked yet, so the record takes only what is printable of its start.
	name := strings.Map(printable, strings.TrimSpace(v.field("name")))
	if err := c.record(v, fmt.Sprintf("Make the key “%.64s” (%s)", name, grants), uuid.Nil); err != nil {
		return err
	}
	key, keySecret, err := c.APIKeys.Create(v.ctx, v.key, v.field("name"), strings.Fields(grants))
	if mistake, ok := errors.AsType[*input.FieldError](err); ok {
		return c.showKeysWith(v, http.StatusUnprocessableEntity, sentence(mistake.Message))
	} else if err != nil {
		return err
	}
	return c.show(v, "new_key", struct {
		Name, Secret string
		SignsIn      bool
	}{key.Name, keySecret, key.Allows(access.Read)})
}

func printable(r rune) rune {
	if !unicode.IsPrint(r) {
		return -1
	}
	return r
}

func (c *Console) revokeKey(v *visit) error {
	key, err := c.APIKeys.LiveKey(v.ctx, httpreq.ParseID(v.field("id")))
	switch {
	case errors.Is(err, access.ErrUnauthorized):
		return c.redirect(v, "/keys", warning("That key has been revoked already."))
	case err != nil:
		return err
	case v.field("sure") == "":
		return c.show(v, "revoke", key)
	}
	if err := c.record(v, "Revoke the key “"+key.Name+"”", uuid.Nil); err != nil {
		return err
	}
	if _, err := c.APIKeys.Revoke(v.ctx, v.key, key.ID.String()); err != nil {
		return err
	}
	return c.redirect(v, "/keys", success("The key “"+key.Name+"” no longer works."))
}
