package upgrade_test

import (
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/server"
)

// migrate upgrades the database as a server's start does, and runs no worker.
func (s *oldRelease) migrate() error {
	cfg, err := config.Load(s.Env)
	expect.NoError(s.t, err)
	db, err := server.OpenStore(s.t.Context(), cfg)
	if err != nil {
		return err
	}
	return db.Close()
}

// rowsOf reads some columns of a table.
func rowsOf(t *testing.T, db *sql.DB, table string, columns []string) (rows []string) {
	t.Helper()
	for _, row := range harness.Rows(t, db, `SELECT `+strings.Join(columns, ", ")+` FROM `+table) {
		rows = append(rows, fmt.Sprintln(row...))
	}
	slices.Sort(rows)
	return rows
}

func columnsOf(t *testing.T, db *sql.DB, table string) []string {
	t.Helper()
	rows, err := db.Query(`SELECT * FROM ` + table)
	expect.NoError(t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	expect.NoError(t, errors.Join(err, rows.Err()))
	return columns
}

func TestAnUpgradeKeepsEveryValue(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := asItWasLeft(t, db)
		before, columns := map[string][]string{}, map[string][]string{}
		for _, match := range regexp.MustCompile(`CREATE TABLE (?:public\.)?(\w+)`).FindAllStringSubmatch(fixture(t, string(db)+".sql"), -1) {
			table := match[1]
			columns[table] = slices.DeleteFunc(columnsOf(t, s.old, table), func(name string) bool { return slices.Contains(syncColumns[table], name) })
			before[table] = rowsOf(t, s.old, table, columns[table])
			expect.Equal(t, table+" has rows", len(before[table]) > 0, true)
		}
		delete(before, "assent_migrations")
		expect.Equal(t, "tables", len(before), 15)
		for i, key := range before["api_keys"] {
			before["api_keys"][i] = strings.ReplaceAll(key, " send", "")
		}

		expect.NoError(t, s.migrate())
		upgraded := s.SQL(t)
		for table, want := range before {
			// Migrations add their columns at the end, and have renamed a few.
			got := rowsOf(t, upgraded, table, columnsOf(t, upgraded, table)[:len(columns[table])])
			for i := range got {
				if table == "api_keys" {
					got[i] = strings.ReplaceAll(got[i], " send", "")
				}
			}
			if table == "stats" { // It gains the total of readers who bounced.
				got = slices.DeleteFunc(got, func(row string) bool { return strings.Contains(row, " stopped ") })
			}
			expect.Equal(t, table, got, want)
		}
		expect.Equal(t, "verified addresses", harness.Rows(t, upgraded, `SELECT user_id, email FROM user_addresses ORDER BY email`),
			[][]any{{"42", at("member")}, {"42", at("second-address")}})
		if _, err := upgraded.Exec(`DELETE FROM consent_events`); err == nil || !strings.Contains(err.Error(), "append-only") {
			t.Errorf("deleting the ledger gave %v, want the trigger's refusal", err)
		}
		s.run("restore", 0, "No restore is pending")
		s.run("ledger verify", 0)
	})
}

// expectWithin lets an answer gain fields, and a list gain entries at its end.
func (s *oldRelease) expectWithin(path string, got, want any) {
	t := s.t
	t.Helper()
	switch want := want.(type) {
	case object:
		fields, _ := got.(object)
		for name, value := range want {
			s.expectWithin(path+"."+name, fields[name], value)
		}
	case []any:
		entries, _ := got.([]any)
		if len(entries) < len(want) {
			t.Fatalf("%s has %d entries, want %d", path, len(entries), len(want))
		}
		for i, value := range want {
			s.expectWithin(fmt.Sprintf("%s[%d]", path, i), entries[i], value)
		}
	default:
		// An unconfirmed reader has a new kind of link, beside the old one.
		if strings.HasSuffix(path, ".unsubscribe_url") && got != want {
			for _, link := range []any{want, got} {
				expect.Text(t, s.Do(t, http.MethodGet, fmt.Sprint(link), "").Expect(t, http.StatusOK).Body, "@example.org")
			}
			return
		}
		expect.Equal(t, path, got, want)
	}
}

func TestLinksCodesKeysAndFeedPositionsWorkAfterAnUpgrade(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := asItWasLeft(t, db)
		// Without Resend no sync runs, so the records stay as the release last showed them.
		s.Env["ASSENT_RESEND_API_KEY"], s.Env["ASSENT_SMTP_URL"] = "", s.SMTP.URL()
		s.Restart(t)
		for path, want := range s.Answers {
			s.expectWithin(path, s.ReadObject(t, path), want)
		}

		s.Confirm(t, s.Secrets["signup link"])
		s.EnterCode(t, "newsletter", at("code"), s.Secrets["signup code"]).Expect(t, http.StatusSeeOther)
		replay := s.Verify(t, "7", "first", at("pending-user")).Expect(t, http.StatusCreated)
		expect.Equal(t, "a retry is replayed", replay.Header.Get("Idempotent-Replayed"), "true")
		s.Confirm(t, s.Secrets["verification link"])
		s.PostForm(t, s.Secrets["unsubscribe link"], url.Values{"List-Unsubscribe": {"One-Click"}}).Expect(t, http.StatusOK)
		s.expectEligibility("weekly", map[string]string{
			"link": "confirmed", "code": "confirmed", "member": "confirmed", "reader": "unsubscribed", "left": "unsubscribed_globally", "bounced": "suppressed",
		})

		feed := s.withKey("events", http.MethodGet, "/v1/events?after="+s.Secrets["feed position"], "").Expect(t, http.StatusOK)
		expect.Text(t, feed.Body, "subscription.confirmed", "verification.consumed", "subscription.unsubscribed", "/u/")
		expect.Text(t, s.withKey("read", http.MethodGet, "/v1/subscribers", "").Expect(t, http.StatusOK).Body, "/u/")
		s.withKey("verify", http.MethodGet, "/v1/email-verifications?user_id=7", "").Expect(t, http.StatusOK)
		expect.Equal(t, "keys that verify and have the scope send", s.Count(t, `api_keys WHERE name = 'verify' AND grants LIKE '%send%'`), 0)
		s.withKey("all", http.MethodGet, "/v1/subscribers", "").Expect(t, http.StatusUnauthorized)
		expect.Text(t, s.Do(t, http.MethodGet, "/console", "", "Cookie", s.Secrets["console cookie"]).Expect(t, http.StatusOK).Body, "Sign out")

		// A form from before the wording was changed still records the words that it showed.
		s.Call(t, "/v1/subscriptions", object{"email": at("cached"), "consent": true, "lists": []string{"weekly"}, "form_version": "1"}).
			Expect(t, http.StatusAccepted)
		expect.Text(t, s.SMTP.Wait(t, at("cached")).Text, "Send me the newsletter.")
		s.run("proof "+at("proven"), 0, "Send me the newsletter.")
		s.Do(t, http.MethodPost, "/v1/imports?list=weekly&status=confirmed&consent_source=old+form", "email\n"+at("erased")+"\n",
			"Authorization", "Bearer "+harness.APIKey, "Content-Type", "text/csv").Expect(t, http.StatusOK)
		s.LookUp(t, at("erased")).Expect(t, http.StatusNotFound)
	})
}

var mailedLink = regexp.MustCompile(`https://\S+token=\S+`)

func (s *oldRelease) awaitMail(name string) string {
	s.t.Helper()
	harness.Eventually(s.t, name+" has mail", func() bool { return len(s.Resend.MailsTo(at(name))) > 0 })
	return s.Resend.MailsTo(at(name))[0].Text
}

func TestEveryWaitingJobIsDoneAfterAnUpgrade(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := asItWasLeft(t, db)
		s.Restart(t)
		for _, name := range []string{"waiting", "batched-1", "batched-2"} {
			s.Confirm(t, mailedLink.FindString(s.awaitMail(name)))
		}
		s.Confirm(t, mailedLink.FindString(s.awaitMail("waiting-user")))
		expect.Text(t, s.awaitMail("welcomed"), "The Weekly")
		var repeats int
		for _, request := range s.Resend.Requests() {
			if request.Key == s.Secrets["batch key"] {
				expect.Equal(t, "the batch that may have been sent", string(request.Body), s.Secrets["batch body"])
				repeats++
			}
		}
		expect.Equal(t, "tries under the batch's key", repeats, 1)
		for _, name := range []string{"caught", "waiting"} {
			mail := s.Call(t, "/v1/test-runs/build/wait", object{"email": name + "@" + s.Secrets["test domain"]}).Expect(t, http.StatusOK).JSON(t)
			s.Confirm(t, mail["link"].(string))
		}

		harness.Eventually(t, "the waiting webhook has come", func() bool { return strings.Contains(s.webhooks.String(), at("second-address")) })
		harness.Eventually(t, "Resend is in step", func() bool {
			s.Clock.Advance(100 * time.Millisecond)
			_, erasedIsThere := s.Resend.Contact(at("erased"))
			gets := func(name string) bool { return s.Resend.WouldSend(at(name), "topic-offers", "segment-offers") }
			return !erasedIsThere && gets("unsynced") && gets("imported") && !gets("synced") && !gets("imported-left")
		})
	})
}

func TestHeldAndDeadJobsCanBeSentAfterAnUpgrade(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := asItWasLeft(t, db)
		s.Restart(t)
		s.run("outbox list --state dead", 0, "Message content is not acceptable", "the endpoint answered 500")
		// The console goes by the server's clock, where a command would go by the real one.
		cookie := s.Secrets["console cookie"]
		page := s.Do(t, http.MethodGet, "/console/outbox", "", "Cookie", cookie).Expect(t, http.StatusOK)
		token := regexp.MustCompile(`name="form_token" value="([^"]+)"`).FindStringSubmatch(page.Body)[1]
		for tab, action := range map[string]string{"failed": "retry", "held": "release"} {
			form := url.Values{"form_token": {token}, "job": {"all"}, "show": {tab}, "do": {action}}
			s.PostForm(t, "/console/outbox", form, "Cookie", cookie).Expect(t, http.StatusSeeOther)
		}
		for _, name := range []string{"dead", "held", "unsolved"} {
			s.Confirm(t, mailedLink.FindString(s.awaitMail(name)))
		}
		harness.Eventually(t, "the dead webhook has come", func() bool { return strings.Contains(s.webhooks.String(), at("member")) })
	})
}

func TestAUserFromBeforeTheUpgradeIsErasedWholeAfterRetention(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := asItWasLeft(t, db)
		s.Clock.Advance(40 * 24 * time.Hour)
		s.Restart(t)
		harness.Eventually(t, "the verifications are pruned", func() bool { return s.Count(t, `attempts WHERE user_id = '42'`) == 0 })
		s.LookUp(t, at("member")).Expect(t, http.StatusOK)
		s.Call(t, "/v1/erasures", object{"user_id": "42"}).Expect(t, http.StatusOK)
		expect.NoText(t, strings.Join(s.Dump(t), "\n"), at("member"), at("second-address"))
	})
}

func TestABackupOfTheFirstReleaseIsRestored(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := fromBackup(t, db)
		s.run("restore begin", 0, "marked as restored")
		s.expectNotUpgraded()
		s.run("doctor", 1, "A restore is pending")

		log := filepath.Join(t.TempDir(), "assent.log")
		expect.NoError(t, os.WriteFile(log, []byte(s.LaterLog), 0o600))
		s.Env["ASSENT_RESEND_API_KEY"], s.Env["ASSENT_SMTP_URL"] = "", s.SMTP.URL()
		s.run("restore finish --log "+log, 0, "The restore is finished")

		s.Restart(t)
		s.expectEligibility("weekly", map[string]string{"member": "confirmed", "reader": "unsubscribed", "left": "unsubscribed_globally"})
		s.LookUp(t, at("imported")).Expect(t, http.StatusNotFound)
		s.withKey("events", http.MethodGet, "/v1/events?after="+s.Secrets["feed position"], "").Expect(t, http.StatusGone)
		s.Call(t, "/v1/subscriptions", object{"email": at("new"), "consent": true, "lists": []string{"weekly"}}).Expect(t, http.StatusAccepted)
		s.Confirm(t, s.SMTP.Wait(t, at("new")).Link)
		expect.Equal(t, "mails that waited in the backup", len(s.SMTP.Messages(at("waiting"))), 0)
		s.run("ledger verify", 0)
	})
}

func TestOnlyAServerThatCanStartUpgrades(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := asItWasLeft(t, db)
		for _, command := range []string{
			"keys", "keys create new --scope read", "outbox", "erase " + at("reader"), "proof " + at("reader"), "export ledger",
			"ledger verify", "reconcile", "restore", "restore finish --nothing-since", "copy --to postgres://127.0.0.1/unused",
		} {
			s.run(command, 1, "Only the server upgrades it")
		}
		if db == harness.SQLite {
			s.run("backup "+filepath.Join(t.TempDir(), "backup.db"), 0)
		}

		s.Env["ASSENT_SECRET_KEY"] = "another-secret-key-0123456789abcdef"
		s.run("serve", 1, "ASSENT_SECRET_KEY")
		s.Env["ASSENT_SECRET_KEY"] = harness.SecretKey

		olderServer, err := net.Listen("tcp", "127.0.0.1:0")
		expect.NoError(t, err)
		defer olderServer.Close()
		s.Env["ASSENT_LISTEN"] = olderServer.Addr().String()
		s.run("serve", 1, "has not been upgraded")
		s.expectNotUpgraded()
	})
}

func TestAnUpgradeThatFailsChangesNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := asItWasLeft(t, db)
		// A late migration adds this column.
		s.exec(`ALTER TABLE attempts ADD COLUMN admission text`)
		s.run("serve", 1, "migration 5 failed")
		s.expectNotUpgraded()
		expect.Equal(t, "keys with the scope send", harness.CountRows(t, s.old, `api_keys WHERE name = 'read' AND grants LIKE '%send%'`), 0)

		s.exec(`ALTER TABLE attempts DROP COLUMN admission`)
		expect.NoError(t, s.migrate())
	})
}
