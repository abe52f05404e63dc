package resendsync_test

import (
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/e2e/harness/program"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func TestAListThatIsConnectedWhileTheServerRunsIsSyncedEvenOnceArchived(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		d := harness.Deploy(t, db, harness.Public("lists = []\n"+harness.NoLimits))
		fake := d.AddResend(t, resendtest.Options{TopicLag: -1})
		s := d.Start(t)
		s.PutList(t, "tips", nil).Expect(t, http.StatusCreated)
		s.JoinByCode(t, ana, "tips")

		s.PutList(t, "tips?connect=resend", object{"from": "nobody"}).ExpectBadField(t, "from")
		expect.Equal(t, "topics after a refusal", len(fake.Topics()), 0)
		fake.Script(resendtest.ServerError().AfterEffect().On(http.MethodPost, "/segments"))
		s.PutList(t, "tips?connect=resend", nil).ExpectProblem(t, http.StatusFailedDependency, "provider_failed")
		s.PutList(t, "tips?connect=resend", nil).Expect(t, http.StatusOK)
		saved := s.PutList(t, "tips?connect=resend", object{"name": "Hints"}).Expect(t, http.StatusOK).JSON(t)
		expect.Equal(t, "topics and segments", []int{len(fake.Topics()), len(fake.Segments())}, []int{1, 1})
		gets := func(email string) bool { return fake.WouldSend(email, fake.Topics()[0].ID, fake.Segments()[0]) }

		s.JoinByCode(t, ben, "tips")
		harness.Eventually(t, "the new reader and the earlier one are at Resend", func() bool { return gets(ben) && gets(ana) })
		expect.Text(t, program.Run(t.Context(), s.Env, "doctor").Stdout, "The topic of list tips is there")

		saved["archived"] = true
		s.PutList(t, "tips", saved).Expect(t, http.StatusOK)
		s.Leave(t, ben, "tips")
		harness.Eventually(t, "the opt-out is at Resend", func() bool { return !gets(ben) })
		expect.Equal(t, "the other reader stays", gets(ana), true)
	})
}
