package console

import (
	"errors"
	"net/http"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/admin"
)

const signInLinkPath = Path + "/sign-in/link"

// SignInLink is the URL for a token of admin.SignIns.NewLink. The token is in the query, which proxies do not log.
func SignInLink(origin, token string) string { return origin + signInLinkPath + "?token=" + token }

// showLink only shows a button, so that a chat's preview or a scanner does not use the link up.
func (p *signInPages) showLink(v *visit) error { return p.show(v, "sign_in_link", v.query("token")) }

func (p *signInPages) useLink(v *visit) error {
	keyID, err := p.SignIns.UseLink(v.ctx, v.field("token"))
	var key *access.Key
	if err == nil {
		key, err = p.APIKeys.LiveKey(v.ctx, keyID)
	}
	switch {
	case err == nil:
		err = p.admit(v, key, admin.SignIn{KeyID: key.ID})
	case errors.Is(err, access.ErrUnauthorized):
		err = p.recognise(v) // Whoever pressed Back is signed in still.
	}
	if errors.Is(err, access.ErrUnauthorized) {
		return p.askForKey(v, http.StatusUnauthorized,
			"That link has been used or has run out. Paste a key, or run “assent init” on the server for a new link.")
	} else if err != nil {
		return err
	}
	return p.redirect(v, "", notice{})
}
