package console

import (
	"crypto/subtle"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/service"
	"github.com/assent-mail/assent/internal/web"
)

const (
	signInCookie = "assent_console"
	// signInLife is a working day.
	signInLife = 12 * time.Hour
	// signInsPerMinute counts right keys too: a guess that is only refused once it has failed has still been answered.
	signInsPerMinute = 10
)

// linkKey is what the link printed at start is good for. It cannot make keys, which would outlive it.
var linkKey = &access.Key{
	Name:   "the start-up link",
	Grants: strings.Join([]string{string(access.Read), string(access.Subscribe), string(access.Manage), string(access.Erase)}, " "),
}

func (c *Console) showSignIn(v *visit) error { return c.refuseSignIn(v, http.StatusOK, "") }

func (c *Console) refuseSignIn(v *visit, status int, problem string) error {
	return c.showWith(v, status, "sign_in", problem)
}

func (c *Console) signIn(v *visit) error {
	if wait := c.signIns.Wait(c.Proxies.ClientIP(v.r), c.Service.Now()); wait > 0 {
		new(web.Problem).RetryAfter(wait).SetHeaders(v.w)
		return c.refuseSignIn(v, http.StatusTooManyRequests, "Too many tries came from your network. Wait a minute, then try again.")
	}
	key, err := c.Service.Authenticate(v.ctx, strings.TrimSpace(v.field("key")))
	switch {
	case errors.Is(err, service.ErrUnauthorized):
		c.Log.WarnContext(v.ctx, "a sign-in to the console was refused")
		return c.refuseSignIn(v, http.StatusUnauthorized, "That key is not in use. Check that you copied all of it, and that it has not been revoked.")
	case err != nil:
		return err
	case !key.Allows(access.Read):
		return c.refuseSignIn(v, http.StatusForbidden, "That key is not allowed to look at readers. Use one that has the permission “read”.")
	}
	if err := c.admit(v, key, service.SignIn{KeyID: key.ID}); err != nil {
		return err
	}
	return c.redirect(v, "", notice{})
}

func (c *Console) admit(v *visit, key *access.Key, signIn service.SignIn) error {
	if err := c.Service.RecordAction(v.ctx, key, "Sign in", uuid.Nil); err != nil {
		return err
	}
	signIn.Until = c.Service.Now().Add(signInLife)
	token, err := c.Service.StartSignIn(v.ctx, signIn)
	if err == nil {
		c.setCookie(v, signInCookie, token, signInLife)
	}
	return err
}

// recognise asks the database each time, so that a revocation or a sign-out holds at once on every replica.
func (c *Console) recognise(v *visit) error {
	cookie, err := v.r.Cookie(signInCookie)
	if err != nil {
		return service.ErrUnauthorized
	}
	signIn, err := c.Service.SignInOf(v.ctx, cookie.Value)
	if err != nil {
		return err
	}
	key, err := c.Service.LiveKey(v.ctx, signIn.KeyID)
	switch {
	case err != nil:
		return err
	case signIn.ByLink && !c.capturing():
		return service.ErrUnauthorized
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
	if err := c.Service.EndSignIn(v.ctx, v.token); err != nil {
		return err
	}
	c.setCookie(v, signInCookie, "", 0)
	return c.redirect(v, "/sign-in", success("You are signed out."))
}

// shareInboxLink lets the link that this process printed open the console too.
// That of an earlier start does not: links land in logs, and both a new API key
// and real mail take a restart. A pattern with a host goes before the inbox's own.
func (c *Console) shareInboxLink(mux *http.ServeMux) error {
	if !c.capturing() {
		return nil
	}
	link, err := url.Parse(c.InboxLink)
	if err != nil {
		return errors.New("the inbox's link is not a URL")
	}
	pass := []byte(link.Query().Get("pass"))
	inbox, _ := mux.Handler(&http.Request{Method: http.MethodGet, URL: &url.URL{Path: "/inbox"}})
	mux.HandleFunc("GET "+link.Hostname()+"/inbox", func(w http.ResponseWriter, r *http.Request) {
		if v := (&visit{w: w, r: r, ctx: r.Context()}); subtle.ConstantTimeCompare([]byte(v.query("pass")), pass) == 1 {
			w = onRedirect{w, func() {
				if err := c.admit(v, linkKey, service.SignIn{KeyID: c.Service.SettingsKey().ID, ByLink: true}); err != nil {
					c.Log.ErrorContext(v.ctx, "the inbox's link did not open the console", "error", err)
				}
			}}
		}
		inbox.ServeHTTP(w, r)
	})
	return nil
}

// onRedirect leaves it to the inbox whether its link still lasts: it redirects if so.
type onRedirect struct {
	http.ResponseWriter
	do func()
}

func (w onRedirect) WriteHeader(status int) {
	if status == http.StatusSeeOther {
		w.do()
	}
	w.ResponseWriter.WriteHeader(status)
}
