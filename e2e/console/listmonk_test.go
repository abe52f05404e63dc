package console

import (
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/internal/listmonk/listmonktest"
)

func TestTheConsoleSaysHowFarListmonkIs(t *testing.T) {
	t.Parallel()
	d := harness.Deploy(t, harness.SQLite, harness.Local(""))
	site := d.AddListmonk(t)
	list := site.CreateList("double")
	d.Configure(t, withoutLimits+weekly+harness.AtListmonk(listmonktest.List{ID: 77}))
	s := d.Start(t)
	s.JoinByCode(t, ana, "weekly")
	s.AwaitListmonk(t)
	o := newOperator(t, s)
	o.await("/console", "1 update did not reach listmonk")
	o.find(ana).shows("listmonk could not be updated", "listmonk has no list 77").lacks("Resend could")

	s = s.Reconfigure(t, withoutLimits+weekly+harness.AtListmonk(list))
	s.AwaitRows(t, `jobs WHERE kind LIKE 'listmonk-%' AND (kind <> 'listmonk-poll' OR lease IS NOT NULL)`, 0)
	site.Unsubscribe(site.Reader(ana), list)
	harness.Eventually(t, "the opt-out has come back", func() bool {
		if harness.CountRows(t, s.DB, `jobs WHERE kind LIKE 'listmonk-%' AND (kind <> 'listmonk-poll' OR lease IS NOT NULL)`) == 0 {
			s.Clock.Advance(time.Second)
		}
		return len(s.Ledger(t, ana)) == 2
	})
	o = newOperator(t, s)
	o.find(ana).shows("They unsubscribed at listmonk.", "listmonk knows.").press("Erase").shows("here and at listmonk")
	o.await("/console", "Nothing needs your attention")

	s.Env["ASSENT_LISTMONK_API_KEY"] = "api:revoked"
	s.Stop()
	_, err := s.SQL(t).ExecContext(t.Context(), `UPDATE jobs SET tries = 3, lease = NULL, run_at = created_at`)
	if err != nil {
		t.Fatal(err)
	}
	s.Restart(t)
	newOperator(t, s).await("/console", "Unsubscribes at listmonk are not coming back").shows("check ASSENT_LISTMONK_API_KEY")
}
