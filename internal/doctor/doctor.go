// Package doctor finds what would stop mail or consent, and says how to fix it. It reads, and only SendTest and
// TryResend have an effect anywhere.
//
// Run has the checks that make sense at any time. Settings and Storage have
// those that a running server passed by starting.
package doctor

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/lists"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/store"
)

// defaultTimeout is longer than the senders' own timeouts, whose errors are more specific.
const defaultTimeout = 20 * time.Second

// Doctor examines one deployment. Its methods are safe for concurrent use.
type Doctor struct {
	Config *config.Config
	// Resend is the process's one client. It is needed if Config has a key.
	Resend *resend.Client
	// Origin is the running server's. If it is nil, Config decides.
	Origin *url.URL
	// Entries is the running server's key-value store. If it is nil, only Storage reads the database.
	Entries store.Entries
	// Lists are the running server's. If it is nil, they are read from the file and the database.
	Lists *lists.Catalog
	// CheckSignupForm, if set, says why nobody could sign up for a list on the hosted form.
	CheckSignupForm func(*lists.List) error
	// Timeout bounds each check. Zero means 20 s.
	Timeout time.Duration
	// Transport, if set, takes the place of the network in reaching the origin.
	Transport http.RoundTripper

	// snapshot is the lists that one examination is about.
	snapshot *lists.Snapshot
}

// Run checks the settings that are unwise, the origin, the sender and the providers.
func (d Doctor) Run(ctx context.Context) Report {
	d.snapshot = d.readLists(ctx)
	return together(ctx, d.settingWarnings, d.origin, d.health, d.proxies, d.wording, d.versionsOfServer, d.sender, d.account, d.listmonk,
		d.signupForms, d.backups, d.restoreOfServer)
}

type examination func(context.Context) Report

// together runs examinations side by side, so that one that hangs holds up no other, and keeps their order.
func together(ctx context.Context, examinations ...examination) Report {
	reports := make([]Report, len(examinations))
	var running sync.WaitGroup
	for i, examine := range examinations {
		running.Go(func() { reports[i] = examine(ctx) })
	}
	running.Wait()
	return slices.Concat(reports...)
}

func (d Doctor) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, cmp.Or(d.Timeout, defaultTimeout))
}
