package operations_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/surge"
)

func TestAReleasedLinkHasItsWholeLife(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		// The shorter wait is under half of the link's life, at which any waiting mail is issued anew.
		for _, wait := range []time.Duration{14 * time.Minute, 23*time.Hour + 58*time.Minute} {
			s := startRig(t, db, limits(1, "off"))
			s.SubscribeAll(t, ana, ben)
			s.expectMailed(ana)
			s.pass(wait)
			link := s.SMTP.Wait(t, ben).Link
			s.pass(29 * time.Minute)
			s.Confirm(t, link)
			s.expectMailed(ana, ben)
		}
	})
}

func TestMailHeldForADayIsDroppedVisiblyAndSpendsNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startRig(t, db, limits(1, "off"))
		s.SubscribeAll(t, ana, ben, cy, dee)
		s.settle()
		s.expectMoves(series{"assent_mail_held_dropped_total": 3, `assent_attempts_expired_total{flow="newsletter",reason="timeout"}`: 1}, func() {
			s.Clock.Advance(day + time.Minute)
		})
		s.expectMailed(ana)
		expect.Text(t, s.signupsOf(ben), "held for a day")
		harness.Eventually(t, "the log tells of it", func() bool { return containsAll(s.Logs.String(), "held mail was dropped") })

		s.SubscribeAll(t, ben)
		s.pass(surge.SampleAfter)
		s.ConfirmCode(t, ben, s.SMTP.Wait(t, ben).Code)
	})
}

func TestAnOptOutOrErasureWhileHeldSendsNothing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startRig(t, db, limits(1, "off"))
		s.SubscribeAll(t, ana, eve, ben, cy, dee)
		s.settle()
		s.expectMoves(series{"assent_mail_held_dropped_total": 3, "assent_global_opt_outs_total": 1, `assent_list_opt_outs_total{list="weekly"}`: 1}, func() {
			s.Call(t, "/v1/unsubscribes", object{"email": ben}).Expect(t, http.StatusOK)
			s.Call(t, "/v1/unsubscribes", object{"email": cy, "list": "weekly"}).Expect(t, http.StatusOK)
			s.Call(t, "/v1/erasures", object{"email": dee}).Expect(t, http.StatusOK)
		})
		s.pass(surge.SampleAfter)
		s.expectMailed(ana, eve)
		expect.Equal(t, "jobs", s.count(`jobs`), 0)
	})
}

type listedJob struct{ ID, Kind, State, Problem string }

func TestTheOperatorReleasesAndDiscardsHeldMail(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startRig(t, db, limits(1, "auto"))
		s.SubscribeAll(t, ana)
		for _, email := range []string{ben, cy, dee} {
			expect.Equal(t, "a signup", s.signUpAs(email, solved()), nil)
		}
		expect.Equal(t, "a signup", s.signUpAs(eve, withoutScripts), nil)
		s.settle()

		counts, _ := s.assent(0, "outbox")
		expect.Text(t, counts, "held      3", "unsolved  1")
		table, _ := s.assent(0, "outbox", "list")
		expect.NoText(t, table, "example.org")
		held := result[[]listedJob](s, "outbox", "list", "--state", "held")

		expect.Equal(t, "released", result[object](s, "outbox", "release", held[0].ID), object{"jobs": 1.0})
		s.SMTP.Wait(t, dee)
		expect.Equal(t, "discarded", result[object](s, "outbox", "discard", held[1].ID), object{"jobs": 1.0})
		expect.Text(t, s.signupsOf(cy), "the operator discarded it")
		expect.Equal(t, "discarded", result[object](s, "outbox", "discard", "--state", "unsolved"), object{"jobs": 1.0})
		expect.Equal(t, "released", result[object](s, "outbox", "release", "--state", "held,unsolved"), object{"jobs": 1.0})
		s.expectMailed(ana, dee, ben)
		s.ConfirmCode(t, ben, s.SMTP.Wait(t, ben).Code)
		counts, _ = s.assent(0, "outbox")
		expect.Equal(t, "the count", counts, "The outbox is empty.\n")

		// With nothing held and room again, strangers are no longer asked for a proof of work.
		s.pass(time.Minute)
		s.SubscribeAll(t, cy)
		s.ConfirmCode(t, cy, s.SMTP.Wait(t, cy).Code)
	})
}

// The first release stored no admission with a signup, and its meter as the requests of each minute.
func TestMailHeldByTheFirstReleaseGoesAsItsSampleIsConfirmed(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startRig(t, db, limits(1, "off"))
		s.SubscribeAll(t, ana, ben, cy, dee)
		s.settle()
		s.Stop()
		zeros := strings.Repeat(",0", 60)
		meter := fmt.Sprintf(`{"minute":%d,"spent":[1%s],"confirmed":[0%s],"backlog":true}`, s.Clock.Now().Unix()/60, zeros, zeros)
		must(s.DB.Exec(`UPDATE marks SET value = '` + meter + `' WHERE name = 'surge'`))
		must(s.DB.Exec(`UPDATE attempts SET admission = NULL`))

		s = startRigOn(t, s.Deployment)
		expect.Equal(t, "room and held", []int{s.room(), s.held()}, []int{0, 3})
		s.pass(surge.SampleAfter)
		s.ConfirmCode(t, dee, s.SMTP.Wait(t, dee).Code)
		s.expectMailed(ana, ben, cy, dee)
	})
}
