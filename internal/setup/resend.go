package setup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/doctor"
	"github.com/assent-mail/assent/internal/outbox"
	"github.com/assent-mail/assent/internal/resend"
	"github.com/assent-mail/assent/internal/server"
	resendsync "github.com/assent-mail/assent/internal/sync/resend"
)

// account makes calls to Resend as the doctor does, and waits out the rate limit.
func (r *run) account(cfg *config.Config) doctor.Doctor {
	return doctor.Doctor{Config: cfg, Resend: server.NewToolClient(cfg, r.Version)}
}

// checkResendKey keeps a mistyped key out of the settings.
func (r *run) checkResendKey(ctx context.Context, key string) error {
	if strings.ContainsFunc(key, func(c rune) bool { return c <= ' ' || c > '~' }) {
		return errors.New("must be one word, as in re_…")
	}
	cfg, err := r.draftConfig()
	if err != nil {
		return err
	}
	cfg.Resend.APIKey = key
	if _, err := r.hasFullAccess(ctx, cfg); err != nil {
		return fmt.Errorf("could not be used: %w", err)
	}
	return nil
}

// hasFullAccess is false with no key, or with one that can only send.
func (r *run) hasFullAccess(ctx context.Context, cfg *config.Config) (bool, error) {
	if cfg.Resend.APIKey == "" {
		return false, nil
	}
	account := r.account(cfg)
	defer account.Resend.Close()
	onlySends, failure := doctor.Ask(ctx, account, (*resend.Turn).KeyOnlySends)
	if failure != nil {
		return false, failure
	}
	return !onlySends, nil
}

// connectList gives the list a topic and a segment, unless it has either.
func (r *run) connectList(ctx context.Context, cfg *config.Config) error {
	if r.list.SyncsToResend() {
		return nil
	}
	if full, err := r.hasFullAccess(ctx, cfg); !full {
		return err
	}
	client := server.NewToolClient(cfg, r.Version)
	defer client.Close()
	var err error
	if r.list, err = resendsync.Connect(ctx, client, r.list, r.stored.All); err != nil {
		return fmt.Errorf("the list's topic and segment at Resend: %w", err)
	}
	r.did("Linked the list to its topic and segment at Resend.")
	return nil
}

func (r *run) setUpResend(ctx context.Context) error {
	cfg, err := config.Peek(r.settings.environ())
	if err != nil {
		return err
	}
	full, outage := r.hasFullAccess(ctx, cfg)
	if !full && outage == nil && r.keyIsGiven {
		r.result.Findings = append(r.result.Findings, doctor.CheckResendKey.
			Warn("The key can only send, so no topic, segment or webhook was made, and no DNS record was checked.").
			WithFix("To send the newsletter from Resend, make a key with full access, and run this again with "+
				"--resend-key=KEY --overwrite."))
	}
	if !full {
		return nil // The doctor reports an outage, which must not keep the operator from a sign-in link.
	}
	account := r.account(cfg)
	defer account.Resend.Close()
	if err := r.addWebhook(ctx, account); err != nil {
		return fmt.Errorf("the webhook at Resend: %w", err)
	}
	if err := r.addDomain(ctx, account); err != nil {
		return fmt.Errorf("the sender's domain at Resend: %w", err)
	}
	return nil
}

// addWebhook leaves one that exists as it is. The doctor says what that lacks.
func (r *run) addWebhook(ctx context.Context, account doctor.Doctor) error {
	origin := account.Config.OriginFor(nil)
	if origin.Scheme != "https" || config.IsLoopback(origin.Hostname()) {
		return nil // Resend could not reach it.
	}
	url := origin.String() + resend.WebhookPath
	endpoints, failure := doctor.Ask(ctx, account, (*resend.Turn).Endpoints)
	if failure != nil {
		return failure
	}
	i := slices.IndexFunc(endpoints, func(endpoint resend.Endpoint) bool { return endpoint.LeadsTo(url) })
	if account.Config.Resend.WebhookSecret != "" {
		if i >= 0 || !r.settings.canSet(varWebhookSecret) ||
			!r.mayReplace(ctx, "Resend has no webhook for "+url+". Make one, and replace "+varWebhookSecret+"?") {
			return r.err
		}
	}
	secret, failure := doctor.Ask(ctx, account, func(turn *resend.Turn, ctx context.Context) (string, *outbox.Failure) {
		if i >= 0 {
			return turn.SigningSecret(ctx, endpoints[i].ID)
		}
		return turn.CreateEndpoint(ctx, url)
	})
	if failure != nil {
		return failure
	}
	if i < 0 {
		r.did("Made the webhook at Resend.")
	}
	if err := r.settings.set(varWebhookSecret, secret); err != nil {
		return err
	}
	return r.saveSettings(ctx)
}

// addDomain finds the DNS records that the sender lacks, and has Resend start to look for them.
func (r *run) addDomain(ctx context.Context, account doctor.Doctor) error {
	from := account.Config.From.Address
	name := from[strings.LastIndexByte(from, '@')+1:]
	if account.Config.Sender != config.SenderResend || name == resend.TestDomain {
		return nil
	}
	domains, failure := doctor.Ask(ctx, account, (*resend.Turn).Domains)
	if failure != nil {
		return failure
	}
	i := slices.IndexFunc(domains, func(domain resend.Domain) bool { return strings.EqualFold(domain.Name, name) })
	domain, failure := doctor.Ask(ctx, account, func(turn *resend.Turn, ctx context.Context) (resend.Domain, *outbox.Failure) {
		if i >= 0 {
			return turn.Domain(ctx, domains[i].ID)
		}
		return turn.CreateDomain(ctx, name)
	})
	if failure != nil {
		return failure
	}
	if i < 0 {
		r.did("Added the domain %s at Resend.", name)
	}
	missing := domain.MissingRecords()
	if len(missing) == 0 {
		return nil
	}
	r.result.Domain, r.result.MissingRecords = name, missing
	// A verification makes the domain pending for a while, which could stop one that sends already.
	if domain.Status != "not_started" && domain.Status != "failed" {
		return nil
	}
	_, failure = doctor.Ask(ctx, account, func(turn *resend.Turn, ctx context.Context) (bool, *outbox.Failure) {
		return true, turn.VerifyDomain(ctx, domain.ID)
	})
	if failure != nil {
		return failure
	}
	return nil
}
