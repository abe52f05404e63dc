package resendsync_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func TestAnImportReachesResendInBulkAndUndoesNoOptOut(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := launchAndReconcile(t, deploySynced(t, db, resendtest.Options{ImportTime: time.Minute, Unknowns: resendtest.Unknowns{SkippedRowsJoin: true}}))
		s.Resend.CreateContacts(resendtest.Contact{Unsubscribed: true}, "Ana@example.org")
		s.Resend.CreateContacts(resendtest.Contact{Topics: map[string]bool{weekly.topic: false}}, ben)
		var newcomers []string
		for i := range 6 {
			newcomers = append(newcomers, fmt.Sprintf("old%d@example.org", i))
		}
		file := "email,status\n"
		for _, email := range append([]string{ana, ben, cy, dee}, newcomers...) {
			file += email + ",active\n"
		}
		expect.Equal[any](t, "the rows sent on", s.Import(t, "list=weekly&consent_source=old+form", file).Expect(t, http.StatusOK).JSON(t)["syncing"], 10.0)

		harness.Eventually(t, "a file is sent", func() bool {
			return slices.ContainsFunc(s.Resend.Requests(), func(r resendtest.Request) bool {
				return r.Path == "/contacts/imports" && r.Status == http.StatusCreated
			})
		})
		s.Leave(t, cy, weekly.key)
		s.Call(t, "/v1/erasures", object{"email": dee}).Expect(t, http.StatusOK)
		harness.Eventually(t, "both have found no contact", func() bool {
			return harness.CountRows(t, s.DB, `jobs WHERE kind = 'sync-opt-out'`) == 0 && slices.Contains(requestsSince(s, 0), "DELETE /contacts/*")
		})
		s.Resend.Advance(time.Minute)
		harness.Eventually(t, "the file is settled", func() bool { return harness.CountRows(t, s.DB, `jobs WHERE kind = 'bulk-sync'`) == 0 })
		settle(t, s)

		for _, email := range newcomers {
			expectOnly(t, s, email, weekly)
		}
		expectOnly(t, s, cy)
		expect.Equal(t, "the ledger of "+ana, ledgerOf(t, s, ana), []string{"imported weekly", "opt_out everything by resend:read"})
		expect.Equal(t, "the contacts", s.Resend.ContactCount(), len(newcomers)+3)
		expect.Equal(t, "a create one by one", slices.Contains(requestsSince(s, 0), "POST /contacts"), false)
		expectConsent(t, s, ben, weekly)
		expectBroadcasts(t, s, ben)
		expect.Text(t, subscriberOf(t, s, ben).Sync.Problem, "--join-topic")
		expect.Text(t, program.Output(t, s.Env, "outbox"), "sync-unclear")

		path := filepath.Join(t.TempDir(), "old.csv")
		expect.NoError(t, os.WriteFile(path, []byte(file), 0o600))
		again := []string{"import", path, "--list", "weekly", "--consent-source", "old form"}
		expect.Text(t, program.Output(t, s.Env, again...), "may have left the topic at Resend: 1.")
		expect.Text(t, program.Output(t, s.Env, append(again, "--join-topic", "--dry-run")...), "by the server: 1.")
		expect.Equal(t, "the sync after a dry run", subscriberOf(t, s, ben).Sync.Status, "failed")
		s.Import(t, "list=weekly&consent_source=old+form&join_topic=true", file).Expect(t, http.StatusOK)
		settle(t, s)
		expectOnly(t, s, ben, weekly)
		expect.Equal(t, "the flag of "+ana, contactOf(t, s, "Ana@example.org").Unsubscribed, true)
	})
}

func TestJoinTopicIsRefusedForAListWithoutOne(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploySynced(t, db, resendtest.Options{})
		s.Configure(t, unsynced)
		launch(t, s)
		expect.Text(t, s.Import(t, "list=weekly&consent_source=old+form&join_topic=true", "email,status\n"+ana+",active").Expect(t, http.StatusUnprocessableEntity).Body, "join_topic")
	})
}
