package transfer_test

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
	settings "github.com/assent-mail/assent/internal/config"
	"github.com/assent-mail/assent/internal/server"
	"github.com/assent-mail/assent/internal/transfer"
)

type counts = map[string]int

func TestImportCarriesOverAndKeepsOutThoseWhoLeft(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(config))
		leave(t, s, object{"email": ana, "list": "weekly"})
		const file = `email,first_name,status,confirmed_at,confirm_ip
ANA@EXAMPLE.ORG,,active,,
ben@example.org,,active,,
cy@example.org,Cy,active,2019-05-01 10:00,192.0.2.7
Cy@example.org,,active,,
BEN@example.org,,unsubscribed,,
dee@example.org,,unconfirmed,,
eve@example.org,,active,,
eve@example.org,,bounced,,
fay@example.org,,complained,,
nobody,,active,,
`
		const query = intoWeekly + "&status=confirmed&timezone=Europe/Berlin"
		want := counts{"imported": 1, "pending": 1, "unsubscribed": 1, "bounced": 1, "complained": 1, "kept_out": 3, "duplicates": 1, "bad": 1}
		before := bothExports(t, s)
		expect.Equal(t, "the dry run", imports(t, s, query+"&dry_run=true", file), want)
		expect.Equal(t, "after the dry run", bothExports(t, s), before)
		expect.Equal(t, "marks after the dry run", s.Count(t, `marks WHERE name LIKE 'import%'`), 0)

		expect.Equal(t, "the import", imports(t, s, query, file), want)
		expect.Equal(t, "standing", eligibility(t, s, "weekly", ana, ben, cy, "dee@example.org", "eve@example.org", "fay@example.org"),
			"unsubscribed unsubscribed confirmed pending suppressed suppressed")
		expect.Equal(t, "Ben's other list", eligibility(t, s, "offers", ben), "not_subscribed")
		expect.Equal(t, "global opt-outs", s.Count(t, `subscribers WHERE unsubscribed AND email = 'fay@example.org'`), 1)
		expect.Equal(t, "opt-ins, attempts and jobs", s.Count(t, `consent_events WHERE action = 'opt_in'`)+s.Count(t, "attempts")+s.Count(t, "jobs"), 0)

		event := s.Call(t, "/v1/proofs/lookup", object{"email": cy}).JSON(t)["events"].([]any)[0].(object)
		expect.Equal(t, "the event", []any{event["action"], event["source"], event["claimed_at"]}, []any{"imported", "the old form", "2019-05-01T08:00:00Z"})
		expect.Equal(t, "the year of the import", harness.TimeOf(t, event["occurred_at"]).After(time.Now().Add(-time.Hour)), true)
		expect.Text(t, program.Output(t, s.Env, "proof", cy), "by import: not confirmed here", "1 May 2019", "confirmed_at: 2019-05-01 10:00; confirm_ip: 192.0.2.7")
		expect.Text(t, program.Output(t, s.Env, "proof", ben), "A file that the publisher imported")

		before = bothExports(t, s)
		expect.Text(t, program.Output(t, s.Env, "import", harness.WriteFile(t, "a.csv", file), "--list", "weekly", "--consent-source", "x"), "a.csv, line 11: no valid address", "Already so:                       5")
		expect.Equal(t, "after a second run", bothExports(t, s), before)
		expect.Text(t, program.Output(t, s.Env, "ledger", "verify"), "Mismatches: 0")
		expect.Equal(t, "addresses in the log", strings.Contains(s.Logs.String(), "@example.org"), false)
	})
}

func TestASecondRunUndoesNoReturn(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(config))
		join(t, s, cy, "weekly")
		const file = "email,status,unsubscribed_at\nana@example.org,unsubscribed,\ncy@example.org,unsubscribed,2020-01-01\n"
		expect.Equal(t, "the first run", imports(t, s, intoWeekly, file), counts{"unsubscribed": 1, "outdated": 1})
		join(t, s, ana, "weekly")
		expect.Equal(t, "a dry run", imports(t, s, intoWeekly+"&dry_run=true", file), counts{"outdated": 2})
		expect.Equal(t, "the second run", imports(t, s, intoWeekly, strings.ReplaceAll(file, ",", ";")), counts{"outdated": 2})
		expect.Equal(t, "other opt-outs", imports(t, s, intoWeekly+"&status=unsubscribed", ana), counts{"unsubscribed": 1})
		expect.Equal(t, "standing", eligibility(t, s, "weekly", ana, cy), "unsubscribed confirmed")
	})
}

func TestComingBackToOneListOpensNoOther(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(config))
		leave(t, s, object{"email": ana})
		join(t, s, ana, "offers")
		expect.Equal(t, "the import", imports(t, s, intoWeekly+"&status=confirmed", ana), counts{"kept_out": 1})
	})
}

func TestTheErasedStayOut(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(config))
		const file = "email,status,ip\nAna@example.org,active,192.0.2.7\nben@example.org,unsubscribed,\n"
		imports(t, s, intoWeekly, file)
		program.Output(t, s.Env, "erase", ana)
		program.Output(t, s.Env, "erase", ben)
		expect.Equal(t, "the import", imports(t, s, intoWeekly, file), counts{"erased": 2})
		if all := bothExports(t, s); strings.Contains(all, "@") || strings.Contains(all, "192.0.2.7") || !strings.Contains(all, ",imported,") {
			t.Errorf("want a ledger that is tied to nobody:\n%s", all)
		}

		s.Subscribe(t, ana, "offers")
		s.SMTP.Wait(t, ana)
		expect.Equal(t, "after a stranger's signup", imports(t, s, intoWeekly, file), counts{"erased": 1, "kept_out": 1})
		join(t, s, ana, "weekly")
	})
}

func TestRefusalsWriteNothing(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(config))
	const mixed = "email,status\nana@example.org,unsubscribed\nben@example.org,"
	for _, c := range []struct{ query, file, code, detail string }{
		{"list=weekly", mixed + "active", "consent_source_required", "--consent-source"},
		{intoWeekly, ana, "status_required", "--status"},
		{intoWeekly, mixed + "vip", "unknown_words", "vip=pending"},
		{intoWeekly, "email,Cancel date\nana@example.org,2020-01-01", "unclear_column", "Cancel date"},
		{intoWeekly, "email,unsubscribed_at\nana@example.org,01/02/2020", "date_order_required", "day-first"},
		{intoWeekly, "", "unreadable_file", "empty"},
		{"", mixed + "pending", "invalid_field", "--list"},
		{"list=daily", mixed + "pending", "invalid_field", "no such list"},
		{intoWeekly + "&map=vip", ana, "invalid_field", "WORD=STATE"},
		{intoWeekly + "&dryrun=true", mixed + "pending", "invalid_field", "dryrun"},
	} {
		problem := s.Import(t, c.query, c.file).Expect(t, http.StatusUnprocessableEntity).JSON(t)
		expect.Equal(t, "the code", problem["code"], any(c.code))
		expect.Text(t, problem["detail"].(string), c.detail)
	}
	expect.Text(t, assent(t.Context(), t, s, 1, "import", harness.WriteFile(t, "a.csv", mixed+"active"), "--list", "weekly"), "nothing was imported", "--consent-source")
	s.Do(t, http.MethodPost, "/v1/imports?"+intoWeekly, mixed+"active").Expect(t, http.StatusUnauthorized)
	expect.Equal(t, "subscribers", s.Count(t, "subscribers"), 0)

	expect.Equal(t, "with mappings", imports(t, s, intoWeekly+"&map=a,b%3Dconfirmed&map=c%3Dbounced", mixed+"\"a,b\"\ncy@example.org,c"), counts{"imported": 1, "unsubscribed": 1, "bounced": 1})
}

func TestAnInterruptedImportHasTakenTheOptOutsAndCanBeRunAgain(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(config))
		cfg, err := settings.LoadExisting(s.Env)
		if err != nil {
			t.Fatal(err)
		}
		tools, err := server.OpenTools(t.Context(), cfg, "test", slog.New(slog.DiscardHandler))
		if err != nil {
			t.Fatal(err)
		}
		defer tools.Close()

		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		file := crowd(600)
		_, err = tools.Importer.Import(ctx, []transfer.File{{Name: "a.csv", Content: strings.NewReader(file), Size: int64(len(file))}}, transfer.ImportOptions{
			Options: transfer.Options{List: "weekly"}, ConsentSource: "x",
			Progress: func(at transfer.ImportProgress) {
				if at.Total > 0 && at.Done > 60 {
					join(t, s, ana, "weekly") // between two of its transactions
					interrupt()
				}
			},
		})
		expect.Equal(t, "it was interrupted", errors.Is(err, context.Canceled), true)
		expect.Equal(t, "opt-outs", s.Count(t, `subscriptions WHERE status = 'unsubscribed'`), 60)
		expect.Equal(t, "the second run", imports(t, s, intoWeekly, file), counts{"imported": 40, "unchanged": 560})
	})
}
