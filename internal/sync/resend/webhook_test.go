package resend_test

import (
	"testing"

	"github.com/assent-mail/assent/internal/consent"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func TestAComplaintWithdrawsConsentAndABounceOnlyIfResendSetsTheFlag(t *testing.T) {
	t.Parallel()
	const bo = "bo@reader.test"
	for setsFlag, afterBounce := range map[bool]consent.Eligibility{false: consent.Eligible, true: consent.LeftEveryList} {
		withRig(t, resendtest.Options{Unknowns: resendtest.Unknowns{SuppressionUnsubscribes: setsFlag}}, func(r *rig) {
			r.join(ana, news.list)
			r.join(bo, news.list)
			r.settle()
			r.fake.Complain(ana)
			r.fake.Bounce(bo, true)
			r.settle()
			for email, want := range map[string]consent.Eligibility{ana: consent.LeftEveryList, bo: afterBounce} {
				r.wantOnly(email)
				r.fake.Unsuppress(email)
				_, err := r.app.Subscribers.LiftSuppression(r.Context(), email, "the mailbox works again")
				r.check(err)
				r.settle()
				if got, sent := r.eligibility(email, news.list), r.fake.WouldSend(email, news.topic, news.segment); got != want || sent != (want == consent.Eligible) {
					r.Errorf("%s is %s once no longer suppressed, and Resend would send: %t; want %s", email, got, sent, want)
				}
			}
		})
	}
}
