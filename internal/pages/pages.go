// Package pages is the public side: the routes that readers' browsers and
// other sites call. Package view draws what it decides to show.
package pages

import (
	"log/slog"
	"net/http"
	"net/url"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/locale"
	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/mail/inbox"
	"github.com/assent-mail/assent/internal/pages/view"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/service"
	"github.com/assent-mail/assent/internal/web"
)

// Options are what the public side needs.
type Options struct {
	Service   *service.Service
	Keys      *secret.Keys
	Languages *locale.Catalog
	// Composer is for the previews of mails.
	Composer *mail.Composer
	// Inbox is nil unless mail is captured.
	Inbox *inbox.Inbox
	// Origin is the only source of links and redirects.
	Origin  *url.URL
	Config  *config.Config
	Proxies *web.Proxies
	Log     *slog.Logger
}

// Pages serves the public side.
type Pages struct {
	Options
	origin        string
	view          *view.Renderer
	limiter       *web.Limiter
	contentPolicy string
}

// flow is one of the two flows, as routes and pages name it.
type flow struct {
	*Pages
	of   attempt.Flow
	name view.Flow
}

// Register adds the public routes.
func Register(mux *http.ServeMux, options Options) *Pages {
	p := &Pages{
		Options: options, origin: options.Origin.String(), limiter: web.NewLimiter(options.Config.Limits.IPPerMinute),
		view: view.New(view.Site{
			Name: options.Config.Name, Base: options.Origin.EscapedPath(),
			HasSignup: len(options.Config.Lists) > 0, Capturing: options.Inbox != nil,
		}),
	}
	p.contentPolicy = p.newContentPolicy()

	mux.Handle("GET /assets/{file}", view.Assets())
	mux.HandleFunc("GET /{$}", p.showSignup)
	p.handleOpenPost(mux, "/api/newsletter/subscribe", p.subscribe)
	p.handleOpenPost(mux, "/api/newsletter/resend", p.resend)

	newsletter := flow{p, attempt.Newsletter, view.Newsletter}
	mux.HandleFunc("POST /api/newsletter/renew", p.fromOwnPage(p.limited(newsletter.renew)))
	for _, f := range []flow{newsletter, {p, attempt.Verification, view.Verify}} {
		path := "/" + string(f.name)
		mux.HandleFunc("GET /api"+path+"/confirm", f.openLink)
		mux.HandleFunc("POST /api"+path+"/confirm", p.fromOwnPage(f.confirm))
		p.handleOpenPost(mux, "/api"+path+"/code", f.confirmByCode)
		mux.HandleFunc("GET "+path+"/confirm", f.showConfirm)
		mux.HandleFunc("GET "+path+"/code", f.showCode)
		mux.HandleFunc("GET "+path+"/confirmed", f.showConfirmed)
		mux.HandleFunc("GET "+path+"/invalid", f.showInvalid)
	}

	mux.HandleFunc("GET /u/{signed}", p.showPreferences)
	mux.HandleFunc("POST /u/{signed}", p.changePreferences)

	if p.Inbox != nil {
		mux.HandleFunc("GET /inbox", p.signedIn(p.showInbox))
		mux.HandleFunc("GET /inbox/{id}/html", p.signedIn(p.showMail))
	}
	return p
}

// list returns a list's settings, which are empty if it has been removed.
func (p *Pages) list(key string) config.List {
	for _, list := range p.Config.Lists {
		if list.Key == key {
			return list
		}
	}
	return config.List{}
}

// ownPage is the site's own page for one step, from the first of the lists that has one.
func (p *Pages) ownPage(keys []string, step func(config.List) string) string {
	for _, key := range keys {
		if page := step(p.list(key)); page != "" {
			return page
		}
	}
	return ""
}
