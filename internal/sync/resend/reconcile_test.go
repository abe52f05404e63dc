package resend_test

import (
	"testing"

	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func TestReconciliationMendsAnOptOutOnASecondContact(t *testing.T) {
	t.Parallel()
	const second = "ANA@reader.test"
	withRig(t, resendtest.Options{TopicLag: -1}, func(r *rig) {
		r.fake.CreateContacts(resendtest.Contact{}, ana, second)
		r.join(ana, news.list, tips.list)
		r.leave(ana, tips.list)
		r.settle()
		r.reconcile()
		r.settle()

		r.fake.JoinTopic(second, tips.topic)
		if report := r.reconcile(); report.Drifted != 1 || report.LeftAtResend != 0 {
			r.Errorf("got %+v, want one opt-out that has drifted", report)
		}
		r.settle()
		r.wantOnly(ana, news)
		if r.fake.WouldSend(second, tips.topic, "") {
			r.Error("the second contact still gets a list that the reader has left")
		}
	})
}
