package doctor

import (
	"strings"
	"testing"

	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/store/sqlstore"
)

// These are the cases that the end-to-end tests cannot set up.

func TestAnOlderSchemaWarnsToTakeABackup(t *testing.T) {
	got := migrations(sqlstore.Inspection{Version: 1, Known: 2})
	if got.Status != Warning || !strings.Contains(got.Fix, "backup") {
		t.Errorf("got %+v", got)
	}
}

func TestResendsSMTPServiceCountsAsResend(t *testing.T) {
	for url, want := range map[string]bool{"smtps://resend:re_key@smtp.resend.com": true, "smtp://relay.test": false, "nonsense": false} {
		d := Doctor{Config: &config.Config{Sender: config.SenderSMTP, SMTPURL: url}}
		if got := d.resendCarriesMail(); got != want {
			t.Errorf("%s: got %v", url, got)
		}
	}
}
