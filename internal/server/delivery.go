package server

import (
	"cmp"
	"context"
	"net/url"
	"time"

	"github.com/assent-mail/assent/internal/api"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/delivery"
	"github.com/assent-mail/assent/internal/events"
	"github.com/assent-mail/assent/internal/mail"
	"github.com/assent-mail/assent/internal/mail/smtp"
	"github.com/assent-mail/assent/internal/metrics"
	"github.com/assent-mail/assent/internal/outbox"
)

func (s *Server) addMailWorkers() (err error) {
	origin := s.Origin.String()
	c := &delivery.Mailer{
		Jobs: s.app.Delivery, Queue: s.db, Composer: s.composer, Origin: origin, Log: s.log,
		LinkURLs: map[attempt.Flow]*url.URL{},
	}
	for flow, link := range map[attempt.Flow]string{
		attempt.Newsletter:   origin + "/api/newsletter/confirm",
		attempt.Verification: cmp.Or(s.config.Verification.LinkURL, origin+"/api/verify/confirm"),
	} {
		c.LinkURLs[flow], err = url.Parse(link)
		if err != nil {
			return err
		}
	}

	s.workers = append(s.workers, c.ForTestRuns(s.inbox).Run)
	switch s.config.Sender {
	case config.SenderCapture:
		s.workers = append(s.workers, c.OneByOne(s.inbox, 1).Run)
	case config.SenderResend:
		s.workers = append(s.workers, c.ThroughResend(s.resend).Run)
		s.app.Invitations.SpareMails = s.resend.SpareMails
	case config.SenderSMTP:
		sender, err := smtp.New(s.config.SMTPURL, smtp.Options{HelloName: s.Origin.Hostname()})
		if err != nil {
			return err
		}
		worker := c.OneByOne(timedSender{sender, s.metrics}, sender.Connections())
		s.workers = append(s.workers, func(ctx context.Context) {
			defer sender.Close()
			worker.Run(ctx)
		})
	}
	return nil
}

type timedSender struct {
	mail.Sender
	metrics *metrics.Metrics
}

func (t timedSender) Send(ctx context.Context, message *mail.Message) *outbox.Failure {
	start := time.Now()
	failure := t.Sender.Send(ctx, message)
	t.metrics.TimeProvider(metrics.SMTP, time.Since(start), failure == nil)
	return failure
}

func (s *Server) addHooks(ctx context.Context) error {
	for _, webhook := range s.config.Webhooks {
		hook, err := events.NewSender(endpointOf(webhook), webhook.Secret, events.SenderOptions{
			Webhooks: s.app.Webhooks, Queue: s.db, Encode: api.EventEncoder(s.app.Subscribers, s.Origin.String()),
			UserAgent: "assent/" + s.version, Log: s.log,
			Timed: func(took time.Duration, ok bool) { s.metrics.TimeProvider(metrics.Webhook, took, ok) },
		})
		if err != nil {
			return err
		}
		s.workers = append(s.workers, hook.Run)
	}
	return s.app.Webhooks.Start(ctx)
}
