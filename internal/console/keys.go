package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/httpreq"
	"github.com/assent-mail/assent/internal/input"
)

// keyPages list, make and revoke API keys.
type keyPages struct{ *shell }

func (p *keyPages) routes() []route {
	return []route{
		get("/keys", access.Keys, p.showKeys),
		post("/keys", access.Keys, p.createKey),
		get("/keys/new", access.Keys, p.showNewKey),
		get("/keys/revoke", access.Keys, p.askToRevoke),
		post("/keys/revoke", access.Keys, p.revokeKey),
	}
}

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
	access.Manage:    "Edit lists, import, allow mail again, work the outbox and run the check-up",
	access.Erase:     "Erase people",
	access.Keys:      "Make and revoke keys",
}

type keysPage struct {
	Keys          []*access.Key
	Permissions   []permission
	Name, Problem string
}

func (p *keyPages) showKeys(v *visit) error { return p.showKeysWith(v, http.StatusOK, "") }

func (p *keyPages) showKeysWith(v *visit, status int, problem string) (err error) {
	page := keysPage{Name: v.field("name"), Problem: problem}
	if page.Keys, err = p.APIKeys.List(v.ctx); err != nil {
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
	return p.showWith(v, status, "keys", page)
}

func (p *keyPages) createKey(v *visit) error {
	grants, err := access.Grants(v.r.PostForm["scope"])
	if err != nil {
		return p.showKeysWith(v, http.StatusUnprocessableEntity, "Tick at least one thing that the key may do.")
	}
	v.describe(fmt.Sprintf("Make the key “%.64s” (%s)", strings.TrimSpace(v.field("name")), grants), uuid.Nil)
	key, keySecret, err := p.APIKeys.Create(v.ctx, v.key, v.field("name"), strings.Fields(grants))
	if mistake, ok := errors.AsType[*input.FieldError](err); ok {
		return p.showKeysWith(v, http.StatusUnprocessableEntity, sentence(mistake.Message))
	} else if err != nil {
		return err
	}
	made := newKey{key.Name, keySecret, key.Allows(access.Read), p.Commits.Now().Add(newKeyShownFor)}
	return p.redirect(v, v.sealedPath("/keys/new", made), notice{})
}

// newKeyShownFor is long enough for a reload, and keeps the secret from whoever opens the browser's history later.
const newKeyShownFor = 10 * time.Minute

type newKey struct {
	Name, Secret string
	SignsIn      bool
	Until        time.Time
}

func (p *keyPages) showNewKey(v *visit) error {
	made, ok := unseal[newKey](v)
	if !ok || p.Commits.Now().After(made.Until) {
		return p.redirect(v, "/keys", warning("A key is shown only when it is made. If it is lost, revoke it and make another."))
	}
	return p.show(v, "new_key", made)
}

func (p *keyPages) askToRevoke(v *visit) error {
	key, err := p.APIKeys.LiveKey(v.ctx, httpreq.ParseID(v.query("id")))
	if err != nil {
		return p.explainRevoked(v, err)
	}
	return p.show(v, "revoke", key)
}

func (p *keyPages) explainRevoked(v *visit, err error) error {
	if errors.Is(err, access.ErrUnauthorized) {
		return p.redirect(v, "/keys", warning("That key has been revoked already."))
	}
	return err
}

func (p *keyPages) revokeKey(v *visit) error {
	key, err := p.APIKeys.LiveKey(v.ctx, httpreq.ParseID(v.field("id")))
	if err != nil {
		return p.explainRevoked(v, err)
	}
	v.describe("Revoke the key “"+key.Name+"”", uuid.Nil)
	if _, err := p.APIKeys.Revoke(v.ctx, v.key, key.ID.String()); err != nil {
		return err
	}
	return p.redirect(v, "/keys", success("The key “"+key.Name+"” no longer works."))
}
