package server

import (
	"context"
	"net/http"

	"github.com/assent-mail/assent/internal/admin"
	"github.com/assent-mail/assent/internal/console"
	"github.com/assent-mail/assent/internal/doctor"
	"github.com/assent-mail/assent/internal/httpreq"
)

// registerConsole must run after registerPages, because it lets the inbox's link open the console too.
func (s *Server) registerConsole(mux *http.ServeMux, proxies *httpreq.Proxies) error {
	c, err := console.Register(mux, console.Options{
		APIKeys: s.app.APIKeys, Allowance: s.app.Allowance, Attempts: s.app.Attempts, Audit: s.app.Audit,
		Commits: s.app.Commits, Eraser: s.app.Eraser,
		Exporter: s.app.Exporter, Importer: s.app.Importer, Invitations: s.app.Invitations, Outbox: s.app.Outbox,
		Proofs: s.app.Proofs, Records: s.app.Records, Reports: s.app.Reports, RestoreGuard: s.app.RestoreGuard,
		SignIns: s.app.SignIns, Signups: s.app.Signups, Statistics: s.app.Statistics,
		Subscribers: s.app.Subscribers, Verifications: s.app.Verifications,
		Submissions: &admin.Submissions{Store: s.db, Commits: s.app.Commits, Log: s.log},
		Lists:       s.app.Lists, ListEditor: s.app.ListEditor, ResendLists: s.resendLists(),
		Keys: s.keys, Composer: s.composer, Languages: s.languages, Backups: s.backups, Certificate: s.certificate,
		Doctor: doctor.Doctor{
			Config: s.config, Resend: s.resend, Origin: s.Origin, Entries: s.db, Lists: s.app.Lists,
			CheckSignupForm: SignupFormCheck(s.config),
		},
		Origin: s.Origin, InboxLink: s.InboxLink, Config: s.config, Proxies: proxies, Log: s.log,
	})
	if err != nil {
		return err
	}
	s.workers = append(s.workers, func(ctx context.Context) {
		<-ctx.Done()
		c.Close()
	})
	return nil
}
