package recovery_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

func TestTheLogBringsBackWhatWasWithdrawnBeforeAnythingIsSent(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploy(t, db).Restart(t)
		for _, email := range []string{ana, ben, cy, dee, eve} {
			s.JoinByCode(t, email, "weekly", "offers")
		}
		s.Leave(t, eve, "")
		s.JoinByCode(t, eve, "weekly") // her old opt-out is in the log
		s.Verify(t, "42", "k", "user@example.org").Expect(t, http.StatusCreated)
		s.Drain(t)
		key := strings.TrimSpace(run(t, s, "assent keys create app --scope all 2>/dev/null", 0))
		backUp(t, s)

		s.Leave(t, ana, "weekly")
		s.Leave(t, ben, "")
		s.Call(t, "/v1/erasures", object{"email": cy, "keep": "proof"}).Expect(t, http.StatusOK)
		s.Call(t, "/v1/erasures", object{"user_id": "42"}).Expect(t, http.StatusOK)
		run(t, s, "assent erase "+dee+" >> receipts.jsonl 2>> assent.log; assent keys revoke app 2>> assent.log", 0)
		s.JoinByCode(t, fay, "weekly")
		s.Leave(t, fay, "weekly")
		s.Leave(t, hal, "")
		s.Call(t, "/v1/erasures", object{"email": hal, "keep": "nothing"}).Expect(t, http.StatusOK)
		restoreBackup(t, s)

		run(t, s, "assent restore", 0, "A restore is pending", "last change was at")
		run(t, s, "assent doctor", 1, "FAILED   restore", "A restore is pending")
		mails := s.SMTP.Count()
		expectPaused(t, s.Restart(t))
		s.Subscribe(t, gus, "weekly").Expect(t, http.StatusAccepted)
		run(t, s, "assent restore finish", 1, "still pending", "--nothing-since")
		expect.Equal(t, "mails that were tried", s.Count(t, "jobs WHERE tries > 0")+s.SMTP.Count(), mails)

		run(t, s, documented(t, "Without the recovery log"), 0, "is finished", "Opt-outs brought back:         2", "Keys revoked again:            1")
		expect.Equal(t, "a signup from meanwhile confirms", s.TryCode(t, gus, s.SMTP.Wait(t, gus).Code), true)
		s.ExpectEligibility(t, "weekly", map[string]string{ana: "unsubscribed", ben: "unsubscribed_globally", cy: "not_subscribed", dee: "not_subscribed", eve: "confirmed"})
		s.ExpectEligibility(t, "offers", map[string]string{ana: "confirmed", eve: "unsubscribed"})
		s.Do(t, http.MethodGet, "/v1/subscribers", "", "Authorization", "Bearer "+key).Expect(t, http.StatusUnauthorized)
		expect.Equal(t, "the user's attempts", s.Count(t, "attempts WHERE user_id = '42'"), 0)
		run(t, s, "assent proof "+cy+"; assent ledger verify", 0)
		run(t, s, "assent doctor", 0, "No restore is pending")

		s.Drain(t)
		expect.Equal(t, "audit lines of the restore", s.Count(t, `actions WHERE action = 'restore-finish'`), 1)
		s.Exec(t, `DELETE FROM actions`)
		before := s.Dump(t)
		run(t, s, documented(t, "Without the recovery log"), 0, "No restore is pending")
		s.Exec(t, `DELETE FROM actions`) // A second run gets its own line.
		s.ExpectUnchanged(t, before)

		write(t, s, "readers.csv", "email\n"+strings.Join([]string{cy, dee, fay, hal}, "\n"))
		run(t, s, "assent import readers.csv --list weekly --status confirmed --consent-source form", 0)
		s.ExpectEligibility(t, "weekly", map[string]string{cy: "not_subscribed", dee: "not_subscribed", fay: "not_subscribed", hal: "confirmed"})
		s.JoinByCode(t, fay, "weekly")
	})
}

func TestOldTracesUndoNoLaterConsent(t *testing.T) {
	t.Parallel()
	s := deploy(t, harness.SQLite).Restart(t)
	for _, email := range []string{ana, ben, cy, dee} {
		s.JoinByCode(t, email, "weekly", "offers")
	}
	run(t, s, "assent export -o readers.csv", 0)
	backUp(t, s)
	s.Leave(t, ana, "weekly")
	s.Leave(t, ben, "")
	s.Call(t, "/v1/erasures", object{"email": dee, "keep": "nothing"}).Expect(t, http.StatusOK)
	restoreBackup(t, s)
	run(t, s, "assent restore finish --accept-loss", 0, "No log had a recovery record")

	// The log turns up only after these have come back.
	s.Restart(t)
	s.Leave(t, ana, "")
	s.JoinByCode(t, ana, "weekly")
	s.Leave(t, ben, "weekly")
	s.JoinByCode(t, ben, "weekly")
	run(t, s, "assent erase --keep nothing "+dee+"; assent import readers.csv --consent-source form", 0)
	// It is as PowerShell's >> leaves it: UTF-16 after a line of UTF-8.
	run(t, s, "{ echo started; iconv -f UTF-8 -t UTF-16 assent.log.1; } > mixed.log; assent restore finish --log mixed.log", 0)
	s.ExpectEligibility(t, "weekly", map[string]string{ana: "confirmed", ben: "confirmed", cy: "confirmed", dee: "confirmed"})
	s.ExpectEligibility(t, "offers", map[string]string{ben: "unsubscribed", cy: "confirmed"})
}

func TestARestoreEndsLinksWaitingMailAndPlacesInTheFeed(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		var heard harness.Logs
		receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&heard, r.Body) }))
		t.Cleanup(receiver.Close)
		s := deploy(t, db)
		s.Configure(t, settings(false)+fmt.Sprintf("[[webhooks]]\nurl = %q\nsecret = \"whsec_%s\"\n", receiver.URL, strings.Repeat("abcd", 8)))
		s.Restart(t).JoinByCode(t, dee, "weekly")
		used := s.SignUp(t, ana, "weekly").Code
		s.SMTP.Stop()
		s.Subscribe(t, ben, "weekly").Expect(t, http.StatusAccepted)
		s.Stop()
		run(t, s, "assent erase "+dee, 0) // no server has told the receiver
		backUp(t, s)
		s.SMTP.Resume()

		// The second round restores the same backup, and must pass the first one's numbers too.
		seen := []int{0, 1}
		for range 2 {
			restoreBackup(t, s, "assent restore begin")
			expectPaused(t, s.Restart(t))
			expect.Equal(t, "a code from before the backup confirms", s.TryCode(t, ana, used), false)
			for i := range 10 {
				s.Leave(t, fmt.Sprintf("reader%d@example.org", i), "")
			}
			for _, seq := range seen {
				feedAfter(t, s, seq).Expect(t, http.StatusGone)
			}
			expect.Equal(t, "events", len(s.ReadObject(t, "/v1/events")["data"].([]any)) >= 10, true)
			feedAfter(t, s, lastSeq(t, s)).Expect(t, http.StatusOK)
			seen = append(seen, lastSeq(t, s)-1)
		}
		run(t, s, "assent restore finish --accept-loss", 0)
		harness.Eventually(t, "the receiver has heard of before and after", func() bool {
			return strings.Contains(heard.String(), "subscriber.erased") && strings.Contains(heard.String(), "reader9@")
		})
		s.Drain(t)
		expect.Equal(t, "mails to ben", len(s.SMTP.Messages(ben)), 0)
		expect.Equal(t, "mails given up", s.Count(t, "attempts WHERE delivery = 'unknown'"), 1)
		s.Post(t, "/api/newsletter/resend", object{"email": ana, "list": "weekly"}).Expect(t, http.StatusAccepted)
		expect.Equal(t, "a new code confirms", s.TryCode(t, ana, s.SMTP.Wait(t, ana).Code), true)
	})
}

func TestAMoveLosesNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := deploy(t, db).Restart(t)
		code, seq := s.SignUp(t, ana, "weekly").Code, lastSeq(t, s)
		s.Stop()
		backUp(t, s)
		restoreBackup(t, s)
		run(t, s, "assent restore finish --nothing-since", 0, "is finished")
		expect.Equal(t, "the code confirms", s.Restart(t).TryCode(t, ana, code), true)
		feedAfter(t, s, seq).Expect(t, http.StatusOK)
	})
}

func TestBeginMarksACopiedFile(t *testing.T) {
	t.Parallel()
	s := deploy(t, harness.SQLite).Restart(t)
	s.JoinByCode(t, ana, "weekly")
	s.Stop()
	saveKey(t, s)
	run(t, s, "cp assent-data/assent.db backup.db", 0)
	s.Restart(t).Leave(t, ana, "weekly")
	restoreBackup(t, s, "assent restore begin")
	run(t, s, "assent restore finish --log assent.log.1", 1, "nothing to finish", "restore begin")
	run(t, s, "assent restore begin; assent restore status --json", 0, `"pending":true`)
	expectPaused(t, s.Restart(t))
	run(t, s, "assent restore finish --log - < assent.log.1", 0)
	s.ExpectEligibility(t, "weekly", map[string]string{ana: "unsubscribed"})
}

func TestTracesAreFoundInAnyTextAndBadSourcesAreRefused(t *testing.T) {
	t.Parallel()
	s, other := deploy(t, harness.SQLite).Restart(t), deploy(t, harness.SQLite).Restart(t)
	s.JoinByCode(t, ana, "weekly", "offers")
	backUp(t, s)
	s.Leave(t, ana, "weekly")
	other.Leave(t, ana, "offers")
	restoreBackup(t, s)

	_, word, _ := strings.Cut(s.Logs.String(), "trace=")
	word, _, _ = strings.Cut(word, "\n")
	write(t, s, "other.log", other.Logs.String())
	write(t, s, "changed.log", strings.Replace(word, "weekly", "offers", 1))
	write(t, s, "receipts.jsonl", "{}")
	for script, words := range map[string]string{
		"assent restore finish --log other.log":                                 "another database",
		"assent restore finish --log changed.log":                               "damaged",
		"assent restore finish --log missing.log":                               "no such file",
		"assent restore finish --log /dev/null":                                 "nothing says who has left",
		"assent restore finish --receipts receipts.jsonl":                       "Receipt 1 is damaged",
		"gzip < assent.log.1 > z; head -c 60 z | assent restore finish --log -": "unexpected EOF",
		`printf '\xfd7zXZ\0' | assent restore finish --log -`:                   "unpack it",
	} {
		run(t, s, script, 1, words)
	}
	run(t, s, "assent restore finish --nothing-since --log assent.log.1", 2, "goes alone")
	run(t, s, "assent restore", 0, "A restore is pending")

	write(t, s, "journal.json", fmt.Sprintf(`{"MESSAGE":%q}`, fmt.Sprintf(`{"time":%q,"trace":%q}`, time.Now(), word)))
	// Whatever the size of the reader's buffer, some words lie across its end.
	write(t, s, "one line", strings.Repeat(word+"x", 30_000)+word[:40])
	run(t, s, `gzip -k journal.json; assent restore finish --log journal.json* "one line"`, 0,
		"journal.json: 1 recovery records", "journal.json.gz: 1 recovery records", "one line: 30000 recovery records, and 1 that")
	s.Restart(t).ExpectEligibility(t, "weekly", map[string]string{ana: "unsubscribed"})
	s.ExpectEligibility(t, "offers", map[string]string{ana: "confirmed"})
}

func TestImportsAndTestRunsLeaveNoTraces(t *testing.T) {
	t.Parallel()
	s := deploy(t, harness.SQLite).Restart(t)
	write(t, s, "readers.csv", "email,status\n"+ana+",unsubscribed\n"+ben+",bounced\n")
	logged := run(t, s, "assent import readers.csv --list weekly", 0)
	s.ExpectEligibility(t, "weekly", map[string]string{ana: "unsubscribed", ben: "suppressed"})

	run := s.Call(t, "/v1/test-runs", object{"id": "run"}).Expect(t, http.StatusCreated).JSON(t)
	email, user := fmt.Sprint("ana@", run["domain"]), fmt.Sprint(run["user_id_prefix"], 1)
	s.Subscribe(t, email, "weekly").Expect(t, http.StatusAccepted)
	s.Verify(t, user, "k", email).Expect(t, http.StatusCreated)
	s.Leave(t, email, "")
	s.Call(t, "/v1/erasures", object{"user_id": user}).Expect(t, http.StatusOK)
	s.Do(t, http.MethodDelete, "/v1/test-runs/run", "", "Authorization", "Bearer "+harness.APIKey).Expect(t, http.StatusOK)
	expect.Equal(t, "traces", strings.Count(logged+s.Logs.String(), "assent1:"), 0)
}

func TestTracesSayWhatWasAskedFor(t *testing.T) {
	t.Parallel()
	s := deploy(t, harness.SQLite).Restart(t)
	s.Call(t, "/v1/unsubscribes", object{"email": ana, "source": "import"}).Expect(t, http.StatusOK)
	expect.Equal(t, "traces of an opt-out whose caller names an import", strings.Count(s.Logs.String(), "assent1:opt-out:"), 1)

	s.Call(t, "/v1/erasures", object{"email": ben, "keep": "fingerprint"}).Expect(t, http.StatusOK)
	expect.Equal(t, "traces of an erasure that found nobody", strings.Count(s.Logs.String(), ":fingerprint:"), 1)
}
