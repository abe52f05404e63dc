package resend_test

import (
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/app"
	"github.com/assent-mail/assent/internal/resend/resendtest"
)

func TestAnOptOutDuringAPauseOfTheSyncIsWrittenAtTheNextStart(t *testing.T) {
	t.Parallel()
	withRig(t, resendtest.Options{}, func(r *rig) {
		r.startDailyReconciliation()
		r.unsynced = true
		r.crash()
		r.leave(ana, tips.list)

		r.unsynced = false
		r.crash()
		r.start()
		r.wait(2 * time.Minute)
		r.wantOnly(ana, news)
	})
}

func TestAnOptOutByAProcessWithoutTheTopicsIsWrittenByARunningServer(t *testing.T) {
	t.Parallel()
	withRig(t, resendtest.Options{}, func(r *rig) {
		r.startDailyReconciliation()
		other := app.New(r.db, r.keys, app.Settings{}, quiet)
		defer other.Close()
		_, err := other.Subscribers.Unsubscribe(r.Context(), ana, tips.list, "api")
		r.check(err)

		r.wait(6 * time.Minute)
		r.wantOnly(ana, news)
	})
}

// startDailyReconciliation returns when Ana is on two lists, and the day's reconciliation has finished.
func (r *rig) startDailyReconciliation() {
	r.reconcileEvery = 24 * time.Hour
	r.join(ana, news.list, tips.list)
	r.start()
	r.wait(time.Minute)
	r.wantOnly(ana, news, tips)
}
