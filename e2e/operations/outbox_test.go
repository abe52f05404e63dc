package operations_test

import (
	"testing"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/store"
)

// addDeadJob stands in for days of failure.
func (s *surgeRig) addDeadJob(kind store.JobKind, problem string) (id string) {
	s.t.Helper()
	job := &store.Job{ID: must(uuid.NewV7()), Kind: kind, State: store.Dead, Problem: problem, CreatedAt: s.Store.Now(), RunAt: s.Store.Now()}
	if err := s.Store.Transact(s.t.Context(), &store.Scope{}, func(state *store.State) error {
		state.Jobs[job.ID] = job
		return nil
	}); err != nil {
		s.t.Fatal(err)
	}
	return job.ID.String()
}

func TestTheOperatorRetriesDeadMail(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startRig(t, db, noLimits)
		s.SMTP.RefuseRecipient(ana, "552 5.2.2 Mailbox full")
		s.SubscribeAll(t, ana)
		s.AwaitRows(t, `jobs WHERE state = 'dead'`, 1)
		dead := result[[]listedJob](s, "outbox", "list")[0]
		expect.Text(t, dead.Problem, "552")
		expect.Equal(t, "dead mail", s.scrape()[`assent_outbox_jobs{kind="mail",state="dead"}`], 1)

		s.SMTP.RefuseRecipient(ana, "")
		_, complaint := s.assent(1, "outbox", "release", dead.ID)
		expect.Text(t, complaint, "only held")
		s.assent(0, "outbox", "retry", dead.ID)
		s.ConfirmCode(t, ana, s.SMTP.Wait(t, ana).Code)

		s.SMTP.RefuseRecipient(ben, "552 5.2.2 Mailbox full")
		s.Verify(t, "42", "first", ben)
		s.AwaitRows(t, `jobs WHERE state = 'dead'`, 1)
		_, complaint = s.assent(1, "outbox", "retry", "--state", "dead")
		expect.Text(t, complaint, "only your app can ask for a new one")
		expect.Equal(t, "dead jobs", s.count(`jobs WHERE state = 'dead'`), 1)
	})
}

func TestTheOutboxPicksKindsExactlyAndNeverDiscardsASync(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := startRig(t, db, noLimits)
		optIn, optOut := s.addDeadJob(store.OptInJob, "two\nlines\x1b[2J"), s.addDeadJob(store.OptOutJob, "")
		s.addDeadJob(store.EraseContactJob, "")
		s.addDeadJob("webhook-0a0a0a0a", "")
		s.addDeadJob("webhook-0b0b0b0b", "")
		for kind, want := range map[string]int{"sync": 1, "sync-opt-out": 1, "webhook": 2, "webhook-0a0a0a0a": 1, "mail": 0} {
			expect.Equal(t, "jobs of kind "+kind, len(result[[]listedJob](s, "outbox", "list", "--kind", kind)), want)
		}
		table, _ := s.assent(0, "outbox", "list")
		expect.Text(t, table, "two lines [2J")

		_, complaint := s.assent(1, "outbox", "discard", optOut)
		expect.Text(t, complaint, "some were left")
		expect.Equal(t, "discarded", result[object](s, "outbox", "discard", "--state", "dead"), object{"jobs": 2.0})
		_, complaint = s.assent(1, "outbox", "retry", optIn, uuid.NewString())
		expect.Text(t, complaint, "nothing was changed")
		expect.Equal(t, "retried", result[object](s, "outbox", "retry", "--state", "dead", "--kind", "sync"), object{"jobs": 1.0})
		expect.Equal(t, "dead jobs", s.count(`jobs WHERE state = 'dead'`), 2)

		for _, misuse := range [][]string{{"discard"}, {"discard", "--kind", "mail"}, {"discard", optIn, "--state", "dead"}, {"retry", "17"}, {"list", "--state", "gone"},
			{"retry"}, {"release"}, {"retry", "--state", "dead,held"}, {"release", "--state", "dead"}} {
			s.assent(2, append([]string{"outbox"}, misuse...)...)
		}
		_, complaint = s.assent(1, "outbox", "list", "--kind", "mails")
		expect.Text(t, complaint, "--kind", "erase-contact")
		_, complaint = s.assent(1, "outbox", "replay", "--after", "0")
		expect.Text(t, complaint, "have no [[webhooks]]")
	})
}
