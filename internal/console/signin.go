package console

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"path"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/admin"
	"github.com/assent-mail/assent/internal/httperror"
	"github.com/assent-mail/assent/internal/httplimit"
)

const (
	signInCookie = "assent_console"
	// signInLife is a working day.
	signInLife = 12 * time.Hour
	// signInsPerMinute counts correct keys too. A limit on failures alone would still reveal when a guess was right.
	signInsPerMinute = 10
)

// signInPages are the only pages that need no sign-in.
type signInPages struct {
	*shell
	tries *httplimit.Limiter
}

func newSignInPages(s *shell) *signInPages {
	return &signInPages{s, httplimit.NewLimiter(signInsPerMinute)}
}

func (p *signInPages) register(mux *http.ServeMux) {
	mux.HandleFunc("GET "+Path+"/sign-in", p.open(p.showSignIn))
	mux.HandleFunc("POST "+Path+"/sign-in", p.open(p.signIn))
	mux.HandleFunc("GET "+signInLinkPath, p.open(p.showLink))
	mux.HandleFunc("POST "+signInLinkPath, p.open(p.useLink))
	mux.HandleFunc("POST "+Path+signOutPath, p.open(p.allowed(access.Read, ownForm(audited(p.signOut)))))
}

const signOutPath = "/sign-out"

// notDone says what an expired sign-in stopped. Its key travels in the sign-in page's URL.
var notDone = map[string]string{
	"form":   "You had been signed out, so nothing was changed.",
	"import": "You had been signed out, so nothing was imported.",
}

// signInPath is the sign-in page that leads back to where a visitor was.
func signInPath(v *visit) string {
	next, stopped := v.here(), ""
	switch form := strings.TrimPrefix(v.r.URL.Path, Path); {
	case v.r.Method != http.MethodPost:
	case form == signOutPath:
		next = ""
	case form == "/import":
		next, stopped = form, "import"
	default:
		stopped = "form"
	}
	query := url.Values{"next": {next}, "stopped": {stopped}}
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	return strings.TrimSuffix("/sign-in?"+query.Encode(), "?")
}

// pageInConsole returns a path and query below the console's, or the overview's for one that would lead elsewhere.
func pageInConsole(target string) string {
	parsed, err := url.Parse(Path + target)
	if err != nil || parsed.Path != path.Clean(parsed.Path) || !strings.HasPrefix(parsed.Path+"/", Path+"/") {
		return ""
	}
	return strings.TrimPrefix(parsed.RequestURI(), Path)
}

type signInPage struct{ Next, Stopped, NotDone, Problem string }

func (p *signInPages) showSignIn(v *visit) error { return p.askForKey(v, http.StatusOK, "") }

func (p *signInPages) askForKey(v *visit, status int, problem string) error {
	stopped := cmp.Or(v.field("stopped"), v.query("stopped"))
	return p.showWith(v, status, "sign_in", signInPage{
		Next: cmp.Or(v.field("next"), v.query("next")), Stopped: stopped, NotDone: notDone[stopped], Problem: problem,
	})
}

func (p *signInPages) signIn(v *visit) error {
	if wait := p.tries.Wait(p.Proxies.ClientIP(v.r), p.Commits.Now()); wait > 0 {
		new(httperror.Problem).RetryAfter(wait).SetHeaders(v.w)
		return p.askForKey(v, http.StatusTooManyRequests,
			"Too many tries came from your network. Wait a minute, then try again.")
	}
	key, err := p.APIKeys.Authenticate(v.ctx, strings.TrimSpace(v.field("key")))
	switch {
	case errors.Is(err, access.ErrUnauthorized):
		p.Log.WarnContext(v.ctx, "a sign-in to the console was refused")
		return p.askForKey(v, http.StatusUnauthorized,
			"That key is not in use. Check that you copied all of it, and that it has not been revoked.")
	case err != nil:
		return err
	case !key.Allows(access.Read):
		return p.askForKey(v, http.StatusForbidden,
			"That key is not allowed to look at readers. Use one that has the permission “read”.")
	}
	if err := p.admit(v, key, admin.SignIn{KeyID: key.ID}); err != nil {
		return err
	}
	var reminder notice
	if what := notDone[v.field("stopped")]; what != "" {
		reminder = warning(what + " You can try again now.")
	}
	return p.redirect(v, pageInConsole(v.field("next")), reminder)
}

func (s *shell) admit(v *visit, key *access.Key, signIn admin.SignIn) error {
	signIn.Until = s.Commits.Now().Add(signInLife)
	token, err := s.SignIns.Start(auditedAs(v.ctx, key, "sign-in", "Sign in"), signIn)
	if err == nil {
		s.setCookie(v, signInCookie, token, signInLife)
	}
	return err
}

// recognise asks the database each time, so that a revocation or a sign-out holds at once on every replica.
func (s *shell) recognise(v *visit) error {
	cookie, err := v.r.Cookie(signInCookie)
	if err != nil {
		return access.ErrUnauthorized
	}
	signIn, err := s.SignIns.ByToken(v.ctx, cookie.Value)
	if err != nil {
		return err
	}
	key, err := s.APIKeys.LiveKey(v.ctx, signIn.KeyID)
	switch {
	case err != nil:
		return err
	case signIn.ByLink && !s.capturing():
		return access.ErrUnauthorized
	case signIn.ByLink:
		key = linkKey
	}
	v.key, v.token = key, cookie.Value
	return nil
}

func (p *signInPages) signOut(v *visit) error {
	v.describe("Sign out", uuid.Nil)
	if err := p.SignIns.End(v.ctx, v.token); err != nil {
		return err
	}
	p.setCookie(v, signInCookie, "", 0)
	return p.redirect(v, "/sign-in", success("You are signed out."))
}
