// Package pages is the public side: the routes that readers' browsers and
// other sites call. Package view draws what it decides to show.
package pages

import (
	"log/slog"
	"net/http"
	"net/url"
	"sync/atomic"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/challenge"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/funnel"
	"github.com/assent-mail/assent/internal/httplimit"
	"github.com/assent-mail/assent/internal/httpreq"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/locale"
	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/mail/inbox"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/txn"
)

// Options are what the public side needs.
type Options struct {
	Allowance   *optin.Allowance
	Commits     *txn.Runner
	Links       *optin.Links
	Lists       *lists.Catalog
	Signups     *optin.Signups
	Subscribers *optin.Subscribers
	// ReaderRequests are those for a reader's own data.
	ReaderRequests *privacy.ReaderRequests
	// Observe counts a step of the funnel that commits nothing.
	Observe func(funnel.Count)

	Keys      *secret.Keys
	Languages *locale.Catalog
	// Renderer has the templates. Pages are drawn by a copy of it that has the latest brand.
	Renderer *view.Renderer
	// Composer is for the previews of mails.
	Composer *mail.Composer
	// Inbox is nil unless mail is captured.
	Inbox *inbox.Inbox
	// Origin is the only source of links and redirects.
	Origin  *url.URL
	Config  *config.Config
	Proxies *httpreq.Proxies
	Log     *slog.Logger
}

// Pages serves the public side.
type Pages struct {
	Options
	origin      string
	limiter     *httplimit.Limiter
	turnLimiter *httplimit.Limiter
	challenges  *challenge.Issuer
	latest      atomic.Pointer[site]
}

// flow is one of the two flows, as routes and pages name it.
type flow struct {
	of   attempt.Flow
	name view.Flow
}

var (
	newsletter   = flow{attempt.Newsletter, view.Newsletter}
	verification = flow{attempt.Verification, view.Verify}
)

// on makes a handler this flow's.
func (f flow) on(next handler) handler {
	return func(v *visit) error {
		v.flow = f
		return next(v)
	}
}

// Register adds the public routes.
func Register(mux *http.ServeMux, options Options) *Pages {
	p := &Pages{
		Options: options, origin: options.Origin.String(),
		limiter: httplimit.NewLimiter(options.Config.Limits.IPPerMinute), challenges: challenge.NewIssuer(options.Keys),
		turnLimiter: httplimit.NewLimiter(turnsPerRequest * options.Config.Limits.IPPerMinute),
	}
	p.Lists.OnChange(p.follow)
	p.route(mux)
	return p
}

func (p *Pages) route(mux *http.ServeMux) {
	handle := func(pattern string, handle handler) { mux.Handle(pattern, p.serve(handle)) }
	// An open POST needs no cookie. Any site's form may send it, and the scripts of allowed sites may read the answer.
	handleOpenPost := func(path string, post handler) {
		handle("POST "+path, shared(limited(post)))
		handle("OPTIONS "+path, (*visit).preflight)
	}

	for _, path := range []string{"/assets/{file}", "/embed.js", "/solver.js"} {
		handle("GET "+path, shared((*visit).sendAsset))
	}
	handle("GET /{$}", (*visit).showSignup)
	handle("GET "+view.SignupAgainPath, (*visit).showSignup)
	handle("POST "+view.SignupAgainPath, showingPosted((*visit).signupPage))
	handle("GET "+checkInboxPath, showing((*visit).checkInboxPage))
	handle("GET /api/newsletter/form", shared((*visit).describeForm))
	handle("GET /api/newsletter/challenge", shared(limited((*visit).offerChallenge)))
	handleOpenPost(view.SubscribePath, (*visit).subscribe)
	handleOpenPost(resendPath, (*visit).resend)
	handle("GET "+linePath, (*visit).showLine)
	handle("POST "+view.TurnPath, shared((*visit).askForTurn))
	handle("OPTIONS "+view.TurnPath, (*visit).preflight)

	handle("POST /api/newsletter/renew", newsletter.on(fromOwnPage(limited((*visit).renew))))
	for _, f := range []flow{newsletter, verification} {
		path := "/" + string(f.name)
		handle("GET /api"+path+"/confirm", f.on((*visit).openLink))
		handle("POST /api"+path+"/confirm", f.on(fromOwnPage((*visit).confirm)))
		handleOpenPost("/api"+path+"/code", f.on((*visit).confirmByCode))
		handle("GET "+path+"/confirm", f.on((*visit).showConfirm))
		handle("GET "+path+"/code", f.on(showing((*visit).codePage)))
		handle("POST "+path+"/code", f.on(showingPosted((*visit).codePage)))
		handle("GET "+path+"/confirmed", f.on((*visit).showConfirmed))
		handle("GET "+path+"/invalid", f.on((*visit).showInvalid))
	}

	handle("GET /u/{signed}", (*visit).showPreferences)
	handle("POST /u/{signed}", (*visit).changePreferences)
	handle("GET /u/{signed}"+view.MovePath, showMove)
	handle("POST /u/{signed}"+view.MovePath, limited(askToMove))
	routePersonalData(handle)

	if p.Inbox != nil {
		handle("GET /inbox", signedIn((*visit).showInbox))
		handle("GET "+previewsPath, signedIn((*visit).listPreviews))
		handle("GET "+previewsPath+"/page/{name}", signedIn((*visit).previewPage))
		handle("GET "+previewsPath+"/html/{name}", signedIn(previewMail((*visit).sendHTMLPart)))
		handle("GET "+previewsPath+"/text/{name}", signedIn(previewMail((*visit).sendTextPart)))
		handle("GET /inbox/{id}/html", signedIn((*visit).showMail))
	}
}

func (v *visit) sendAsset() error {
	v.renderer.ServeAsset(v.w, v.r)
	return nil
}
