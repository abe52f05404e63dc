package resend_test

import (
	"maps"
	"testing"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/internal/resend/resendtest"
	"github.com/assent-mail/assent/internal/store"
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

func TestWhatReadersDidWhileNoListWasSyncedIsWrittenOnceItIs(t *testing.T) {
	t.Parallel()
	const bo, cy = "bo@reader.test", "cy@reader.test"
	withRig(t, resendtest.Options{}, func(r *rig) {
		r.join(ana, news.list, tips.list)
		r.join(bo, news.list)
		r.settle()

		r.unsynced = true
		r.crash()
		before := r.syncStates()
		r.leave(ana, tips.list)
		r.leave(bo, everything)
		r.join(cy, news.list)
		if after := r.syncStates(); len(before) != 2 || !maps.Equal(after, before) || len(r.jobsLeft()) > 0 {
			r.Errorf("with no synced list the states went from %v to %v, with the jobs %v", before, after, r.jobsLeft())
		}

		r.unsynced = false
		r.crash()
		r.reconcile()
		r.settle()
		r.wantOnly(ana, news)
		r.wantOnly(bo)
		r.wantOnly(cy, news)
	})
}

func (r *rig) syncStates() map[uuid.UUID]string {
	r.Helper()
	subscribers, err := r.db.Subscribers(r.Context(), store.SubscriberFilter{}, store.Page{Limit: 1000})
	r.check(err)
	var ids []uuid.UUID
	for _, subscriber := range subscribers {
		ids = append(ids, subscriber.ID)
	}
	states, err := r.db.SyncStates(r.Context(), "resend", ids)
	r.check(err)
	return states
}
