package console

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/admin"
	"github.com/assent-mail/assent/internal/httperror"
)

const (
	signInCookie = "assent_console"
	// signInLife is a working day.
	signInLife = 12 * time.Hour
	// signInsPerMinute counts correct keys too. A limit on failures alone would still reveal when a guess was right.
	signInsPerMinute = 10
)

func (c *Console) showSignIn(v *visit) error { return c.askForKey(v, http.StatusOK, "") }

func (c *Console) askForKey(v *visit, status int, problem string) error {
	return c.showWith(v, status, "sign_in", problem)
}

func (c *Console) signIn(v *visit) error {
	if wait := c.signIns.Wait(c.Proxies.ClientIP(v.r), c.Commits.Now()); wait > 0 {
		new(httperror.Problem).RetryAfter(wait).SetHeaders(v.w)
		return c.askForKey(v, http.StatusTooManyRequests,
			"Too many tries came from your network. Wait a minute, then try again.")
	}
	key, err := c.APIKeys.Authenticate(v.ctx, strings.TrimSpace(v.field("key")))
	switch {
	case errors.Is(err, access.ErrUnauthorized):
		c.Log.WarnContext(v.ctx, "a sign-in to the console was refused")
		return c.askForKey(v, http.StatusUnauthorized,
			"That key is not in use. Check that you copied all of it, and that it has not been revoked.")
	case err != nil:
		return err
	case !key.Allows(access.Read):
		return c.askForKey(v, http.StatusForbidden,
			"That key is not allowed to look at readers. Use one that has the permission “read”.")
	}
	if err := c.admit(v, key, admin.SignIn{KeyID: key.ID}); err != nil {
		return err
	}
	return c.redirect(v, "", notice{})
}

func (c *Console) admit(v *visit, key *access.Key, signIn admin.SignIn) error {
	if err := c.Records.RecordAction(v.ctx, key, "Sign in", uuid.Nil); err != nil {
		return err
	}
	signIn.Until = c.Commits.Now().Add(signInLife)
	token, err := c.SignIns.Start(v.ctx, signIn)
	if err == nil {
		c.setCookie(v, signInCookie, token, signInLife)
	}
	return err
}

// recognise asks the database each time, so that a revocation or a sign-out holds at once on every replica.
func (c *Console) recognise(v *visit) error {
	cookie, err := v.r.Cookie(signInCookie)
	if err != nil {
		return access.ErrUnauthorized
	}
	signIn, err := c.SignIns.ByToken(v.ctx, cookie.Value)
	if err != nil {
		return err
	}
	key, err := c.APIKeys.LiveKey(v.ctx, signIn.KeyID)
	switch {
	case err != nil:
		return err
	case signIn.ByLink && !c.capturing():
		return access.ErrUnauthorized
	case signIn.ByLink:
		key = linkKey
	}
	v.key, v.token = key, cookie.Value
	return nil
}

func (c *Console) signOut(v *visit) error {
	if err := c.record(v, "Sign out", uuid.Nil); err != nil {
		return err
	}
	if err := c.SignIns.End(v.ctx, v.token); err != nil {
		return err
	}
	c.setCookie(v, signInCookie, "", 0)
	return c.redirect(v, "/sign-in", success("You are signed out."))
}
