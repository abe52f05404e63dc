// Package console is the operator's side: pages for the person who runs the
// newsletter, who need not be a programmer. Each calls the same commands as the API.
package console

import (
	"html/template"
	"log/slog"
	"net/http"
	"net/url"

	"github.com/assent-mail/assent/internal/admin"
	"github.com/assent-mail/assent/internal/autotls"
	"github.com/assent-mail/assent/internal/backup"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/doctor"
	"github.com/assent-mail/assent/internal/httpreq"
	"github.com/assent-mail/assent/internal/invite"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/locale"
	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/optin"
	"github.com/assent-mail/assent/internal/privacy"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
	resendsync "github.com/assent-mail/assent/internal/sync/resend"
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
	Audit         *admin.AuditLog
	Commits       *txn.Runner
	Eraser        *privacy.Eraser
	Exporter      *transfer.Exporter
	Importer      *transfer.Importer
	ListEditor    *lists.Editor
	Lists         *lists.Catalog
	Invitations   *invite.Invitations
	Outbox        *admin.Outbox
	Proofs        *privacy.Proofs
	Records       *privacy.Records
	Reports       *privacy.Reports
	ResendLists   *resendsync.ListEditor
	RestoreGuard  *store.RestoreGuard
	SignIns       *admin.SignIns
	Signups       *optin.Signups
	Statistics    *admin.Statistics
	Submissions   *admin.Submissions
	Subscribers   *optin.Subscribers
	Verifications *optin.Verifications

	Keys      *secret.Keys
	Composer  *mail.Composer
	Languages *locale.Catalog
	Doctor    doctor.Doctor
	// Backups is nil without [backup].
	Backups *backup.Schedule
	// Certificate is nil if a proxy has it.
	Certificate *autotls.Certificate
	Origin      *url.URL
	// InboxLink is empty unless mail is captured.
	InboxLink string
	Config    *config.Config
	Proxies   *httpreq.Proxies
	Log       *slog.Logger
}

// shell is what all sections share: the commands, signing in, rendering and redirects.
type shell struct {
	Options
	*background
	// base starts every link and redirect.
	base      string
	templates map[string]func() *template.Template
}

// Console serves the operator's pages.
type Console struct {
	*shell
	outboxCounter outboxCounter
	archives      archives
}

// Register adds the console's routes. The inbox's must be there already. Close the console before the app.
func Register(mux *http.ServeMux, options Options) (*Console, error) {
	s := &shell{Options: options, background: newBackground(), base: options.Origin.EscapedPath() + Path}
	s.templates = s.parseTemplates()
	c := &Console{shell: s}

	mux.HandleFunc("GET "+Path+"/assets/{file}", serveAsset)
	mux.Handle("GET "+Path+"/{$}", http.RedirectHandler(s.base, http.StatusSeeOther))
	newSignInPages(s).register(mux)
	for _, each := range c.sections() {
		for _, r := range each.routes() {
			mux.HandleFunc(r.method+" "+Path+r.path, s.open(s.guard(r)))
		}
	}
	return c, s.shareInboxLink(mux)
}

// listName falls back to the key for a list of which nothing is stored.
func (s *shell) listName(key string) string {
	if list := s.Lists.Get(key); list != nil {
		return list.Name
	}
	return key
}

func (s *shell) capturing() bool { return s.InboxLink != "" }
