package rig

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/assent-mail/assent/faults/history"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

// Origin is in the links. It resolves to nothing: clients take a link's path to any replica.
const Origin = "https://assent.invalid"

// Sender is the address that all mail comes from.
const Sender = "news@sender.example"

const (
	resendKey      = "re_faults_0c1b2a3948576"
	endpointSecret = "whsec_ZmF1bHRzLWVuZHBvaW50LXNpZ25pbmcta2V5"
)

// The crowd has one IP address and one mail domain, so the limits are raised.
const generalSettings = `name = "Faults"
trusted_proxies = ["127.0.0.0/8"]

[limits]
ip_per_minute = 100_000_000
cooldown = %q
mailbox_per_day = 1_000_000
%s

[verification]
link_lifetime = %q

[[webhooks]]
url = %q
secret = %q
events = %s
`

const listSettings = `
[[lists]]
key = %[1]q
name = %[1]q
consent_text = %q
form_version = "1"
policy_version = "1"
link_lifetime = %q
resend_topic_id = %q
resend_segment_id = %q
`

func (r *Rig) configure() error {
	events, _ := json.Marshal(history.PostedTypes) // strings always encode
	allowance := "surge_per_hour = 100_000_000"
	if r.Flooded {
		allowance = ""
	}
	settings := fmt.Sprintf(generalSettings, history.Cooldown, allowance, history.VerificationLife, r.Endpoint.url, endpointSecret, events)
	lives := map[string]time.Duration{history.Weekly: 30 * time.Minute, history.Brief: history.BriefLife}
	for _, list := range history.Lists {
		settings += fmt.Sprintf(listSettings, list, history.Wording, lives[list], r.Resend.topics[list], r.Resend.segments[list])
	}
	path := filepath.Join(r.folder, "assent.toml")
	r.secrets = append(r.secrets, resendKey, endpointSecret, resendtest.WebhookSecret)
	r.env = append(r.env,
		"ASSENT_CONFIG="+path, "ASSENT_ORIGIN="+Origin, "ASSENT_FROM=Faults <"+Sender+">",
		"ASSENT_SECRET_KEY="+r.newSecret(), "ASSENT_API_KEY="+r.APIKey,
		"ASSENT_RESEND_BASE_URL=http://"+r.Resend.address, "ASSENT_RESEND_API_KEY="+resendKey, "ASSENT_RESEND_WEBHOOK_SECRET="+resendtest.WebhookSecret)
	return os.WriteFile(path, []byte(settings), 0o600)
}

// Command runs one of assent's beside the replicas. Its error holds what it printed.
func (r *Rig) Command(ctx context.Context, args ...string) error {
	output, err := r.command(ctx, args...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("assent %s: %w: %.2000s", args[0], err, bytes.TrimSpace(output))
	}
	return os.WriteFile(filepath.Join(r.folder, args[0]+".log"), output, 0o600)
}

func (r *Rig) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, r.program, args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = r.folder, r.env, tiedToUs(os.Kill)
	return cmd
}

// CreateReadKey sets ReadKey.
func (r *Rig) CreateReadKey(ctx context.Context) error {
	output, err := r.command(ctx, "keys", "create", "reader", "--scope", "read").Output()
	if err != nil {
		return fmt.Errorf("creating a key: %w", err)
	}
	r.ReadKey = string(bytes.TrimSpace(output))
	r.secrets = append(r.secrets, r.ReadKey)
	return nil
}

// Build compiles assent from the module that the working directory is in.
func Build(ctx context.Context, program string, flags ...string) error {
	args := append([]string{"build", "-buildvcs=false", "-o", program}, flags...)
	if output, err := exec.CommandContext(ctx, "go", append(args, "github.com/assent-mail/assent/cmd/assent")...).CombinedOutput(); err != nil {
		return fmt.Errorf("building assent: %w\n%s", err, output)
	}
	return nil
}
