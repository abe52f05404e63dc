// Package console is the operator's side: pages for the person who runs the
// newsletter, who need not be a programmer. Each calls the same commands as the API.
package console

import (
	"html/template"
	"log/slog"
	"net/http"
	"net/url"

	"github.com/assent-mail/assent/internal/access"
	"github.com/assent-mail/assent/internal/admin"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/doctor"
	"github.com/assent-mail/assent/internal/httplimit"
	"github.com/assent-mail/assent/internal/httpreq"
	"github.com/assent-mail/assent/internal/locale"
	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	"github.com/assent-mail/assent/internal/transfer"
	"github.com/assent-mail/assent/internal/txn"
)

// Path is where the console is, below the origin.
const Path = "/console"

// Options are what the console needs.
type Options struct {
	APIKeys       *admin.APIKeys
	Allowance     *optin.Allowance
	Attempts      *optin.Attempts
	Commits       *txn.Runner
	Eraser        *privacy.Eraser
	Exporter      *transfer.Exporter
	Importer      *transfer.Importer
	Outbox        *admin.Outbox
	Proofs        *privacy.Proofs
	Records       *privacy.Records
	RestoreGuard  *store.RestoreGuard
	SignIns       *admin.SignIns
	Signups       *optin.Signups
	Statistics    *admin.Statistics
	Subscribers   *optin.Subscribers
	Verifications *optin.Verifications

	Keys      *secret.Keys
	Composer  *mail.Composer
	Languages *locale.Catalog
	Doctor    doctor.Doctor
	Origin    *url.URL
	// InboxLink is empty unless mail is captured.
	InboxLink string
	Config    *config.Config
	Proxies   *httpreq.Proxies
	Log       *slog.Logger
}

// Console serves the operator's pages.
type Console struct {
	Options
	*background
	// base starts every link and redirect.
	base          string
	templates     map[string]*template.Template
	signIns       *httplimit.Limiter
	outboxCounter outboxCounter
	archives      archives
	receipts      receipts
}

// Register adds the console's routes. The inbox's must be there already. Close the console before the app.
func Register(mux *http.ServeMux, options Options) (*Console, error) {
	c := &Console{
		Options: options, background: newBackground(), base: options.Origin.EscapedPath() + Path,
		signIns: httplimit.NewLimiter(signInsPerMinute),
	}
	c.templates = c.parseTemplates()

	mux.HandleFunc("GET "+Path+"/assets/{file}", serveAsset)
	mux.Handle("GET "+Path+"/{$}", http.RedirectHandler(c.base, http.StatusSeeOther))
	mux.HandleFunc("GET "+Path+"/sign-in", c.open(c.showSignIn))
	mux.HandleFunc("POST "+Path+"/sign-in", c.open(c.signIn))

	for _, route := range []struct {
		method, path string
		// needs is the scope that the route requires besides access.Read, which every page requires.
		needs  access.Scope
		handle handler
	}{
		{"GET", "", access.Read, c.showOverview},
		{"POST", "/sign-out", access.Read, c.signOut},

		{"GET", "/search", access.Read, c.showSearch},
		{"POST", "/search", access.Read, c.search},
		{"GET", "/readers/{id}", access.Read, c.showReader},
		{"GET", "/users/{id}", access.Read, c.showUser},
		{"POST", "/resend", access.Subscribe, c.aboutAddress(c.resend)},
		{"POST", "/unsubscribe", access.Subscribe, c.aboutAddress(c.unsubscribe)},
		{"POST", "/lift", access.Manage, c.aboutAddress(c.lift)},
		{"POST", "/proof", access.Read, c.aboutAddress(c.downloadProof)},
		{"POST", "/erase", access.Erase, c.erase},
		{"POST", "/erase/receipt", access.Erase, c.downloadReceipt},

		{"GET", "/outbox", access.Read, c.showOutbox},
		{"POST", "/outbox", access.Manage, c.workOutbox},
		{"GET", "/import", access.Manage, c.showImport},
		{"GET", "/export", access.Read, c.showExport},
		{"POST", "/export", access.Read, c.export},
		{"GET", "/checkup", access.Read, c.showCheckup},
		{"POST", "/checkup", access.Manage, c.runCheckup},
		{"GET", "/lists", access.Read, c.showLists},
		{"GET", "/mails", access.Read, c.showMails},
		{"GET", "/mails/html", access.Read, c.showMailHTML},
		{"GET", "/keys", access.Keys, c.showKeys},
		{"POST", "/keys", access.Keys, c.createKey},
		{"POST", "/keys/revoke", access.Keys, c.revokeKey},
		{"GET", "/activity", access.Read, c.showActivity},
	} {
		mux.HandleFunc(route.method+" "+Path+route.path, c.open(c.signedIn(route.needs, route.handle)))
	}
	mux.HandleFunc("POST "+Path+"/import", c.open(c.allowed(access.Manage, c.importFiles)))
	return c, c.shareInboxLink(mux)
}

// listName falls back to the key for a list that has left the settings.
func (c *Console) listName(key string) string {
	if list := c.Config.List(key); list != nil {
		return list.Name
	}
	return key
}

func (c *Console) capturing() bool { return c.InboxLink != "" }
