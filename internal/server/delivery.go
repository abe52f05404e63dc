package server

import (
	"cmp"
	"context"
	"log/slog"
	"net/url"
	"sync"
	"time"

	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/courier"
	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/mail/inbox"
	"github.com/assent-mail/assent/internal/mail/smtp"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/projection"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/secret"
	"github.com/assent-mail/assent/internal/store"
)

// delivery is the outbox's workers, and the sender that the settings chose.
type delivery struct {
	worker *outbox.Worker
	inbox  *inbox.Inbox
	smtp   *smtp.Sender
	// projection is nil unless a list is synced.
	projection     *projection.Projection
	reconcileEvery time.Duration
}

func (s *Server) newDelivery(cfg *config.Config, db store.Store, keys *secret.Keys, version string, log *slog.Logger) (d *delivery, err error) {
	c := &courier.Courier{Service: s.service, Queue: db, Composer: mail.NewComposer(cfg.Name, cfg.From), LinkURLs: map[attempt.Flow]*url.URL{}, Log: log}
	for flow, link := range map[attempt.Flow]string{
		attempt.Newsletter:   s.Origin.String() + "/api/newsletter/confirm",
		attempt.Verification: cmp.Or(cfg.Verification.LinkURL, s.Origin.String()+"/api/verify/confirm"),
	} {
		if c.LinkURLs[flow], err = url.Parse(link); err != nil {
			return nil, err
		}
	}

	d = &delivery{reconcileEvery: cfg.Resend.ReconcileEvery}
	client := newResendClient(cfg, version, 1)
	if cfg.Syncs() {
		d.projection = projection.New(s.service, db, client, log)
	}
	switch cfg.Sender {
	case config.SenderCapture:
		d.inbox = inbox.New(db, keys)
		d.worker = c.OneByOne(d.inbox, 1)
	case config.SenderSMTP:
		if d.smtp, err = smtp.New(cfg.SMTPURL, smtp.Options{HelloName: s.Origin.Hostname()}); err != nil {
			return nil, err
		}
		d.worker = c.OneByOne(d.smtp, d.smtp.Connections())
	case config.SenderResend:
		d.worker = c.ThroughResend(client)
	}
	return d, nil
}

func newResendClient(cfg *config.Config, version string, rateShare float64) *resend.Client {
	return resend.New(resend.Options{APIKey: cfg.Resend.APIKey, BaseURL: cfg.Resend.BaseURL, UserAgent: "assent/" + version, RateShare: rateShare})
}

func (d *delivery) run(ctx context.Context) {
	var syncing sync.WaitGroup
	defer syncing.Wait()
	if d.projection != nil {
		syncing.Go(func() { d.projection.Sync(ctx) })
		syncing.Go(func() { d.projection.ReconcileEvery(ctx, d.reconcileEvery) })
	}
	d.worker.Run(ctx)
	if d.smtp != nil {
		d.smtp.Close()
	}
}
