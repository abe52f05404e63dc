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

func (s *site) upload(query, file string) harness.Reply {
	s.t.Helper()
	return s.Do(s.t, http.MethodPost, "/v1/imports?list=weekly&consent_source=old+form"+query, file, "Authorization", "Bearer "+harness.APIKey, "Content-Type", "text/csv")
}

func (s *site) assent(args ...string) string {
	s.t.Helper()
	return program.Output(s.t, s.Env, args...)
}

func TestAnImportReachesResendInBulkAndUndoesNoOptOut(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploy(t, db, resendtest.Options{ImportTime: time.Minute, Unknowns: resendtest.Unknowns{SkippedRowsJoin: true}}).start()
		s.resend.CreateContacts(resendtest.Contact{Unsubscribed: true}, "Ana@example.org")
		s.resend.CreateContacts(resendtest.Contact{Topics: map[string]bool{weekly.topic: false}}, ben)
		var newcomers []string
		for i := range 6 {
			newcomers = append(newcomers, fmt.Sprintf("old%d@example.org", i))
		}
		file := "email,status\n"
		for _, email := range append([]string{ana, ben, cy, dee}, newcomers...) {
			file += email + ",active\n"
		}
		expect.Equal[any](s.t, "the rows sent on", s.upload("", file).Expect(t, http.StatusOK).JSON(t)["syncing"], 10.0)

		harness.Eventually(t, "a file is sent", func() bool {
			return slices.ContainsFunc(s.resend.Requests(), func(r resendtest.Request) bool {
				return r.Path == "/contacts/imports" && r.Status == http.StatusCreated
			})
		})
		s.leave(cy, weekly)
		s.Call(t, "/v1/erasures", object{"email": dee}).Expect(t, http.StatusOK)
		harness.Eventually(t, "both have found no contact", func() bool {
			return s.count(`jobs WHERE kind = 'sync-opt-out'`) == 0 && slices.Contains(s.requestsSince(0), "DELETE /contacts/*")
		})
		s.resend.Advance(time.Minute)
		harness.Eventually(t, "the file is settled", func() bool { return s.count(`jobs WHERE kind = 'bulk-sync'`) == 0 })
		s.settle()

		for _, email := range newcomers {
			s.expectOnly(email, weekly)
		}
		s.expectOnly(cy)
		expect.Equal(s.t, "the ledger of "+ana, s.ledger(ana), []string{"imported weekly", "opt_out everything by resend:read"})
		expect.Equal(s.t, "the contacts", s.resend.ContactCount(), len(newcomers)+3)
		expect.Equal(s.t, "a create one by one", slices.Contains(s.requestsSince(0), "POST /contacts"), false)
		s.expectConsent(ben, weekly)
		s.expectBroadcasts(ben)
		expect.Text(s.t, s.subscriber(ben).Sync.Problem, "--join-topic")
		expect.Text(s.t, s.assent("outbox"), "sync-unclear")

		path := filepath.Join(t.TempDir(), "old.csv")
		expect.NoError(s.t, os.WriteFile(path, []byte(file), 0o600))
		again := []string{"import", path, "--list", "weekly", "--consent-source", "old form"}
		expect.Text(s.t, s.assent(again...), "may have left the topic at Resend: 1.")
		expect.Text(s.t, s.assent(append(again, "--join-topic", "--dry-run")...), "by the server: 1.")
		expect.Equal(s.t, "the sync after a dry run", s.subscriber(ben).Sync.Status, "failed")
		s.upload("&join_topic=true", file).Expect(t, http.StatusOK)
		s.settle()
		s.expectOnly(ben, weekly)
		expect.Equal(s.t, "the flag of "+ana, s.contact("Ana@example.org").Unsubscribed, true)
	})
}

func TestJoinTopicIsRefusedForAListWithoutOne(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploy(t, db, resendtest.Options{})
		s.Configure(t, unsynced)
		s.launch()
		expect.Text(s.t, s.upload("&join_topic=true", "email,status\n"+ana+",active").Expect(t, http.StatusUnprocessableEntity).Body, "join_topic")
	})
}
