package outbox_test

import (
	"testing"
	"time"

	"github.com/assent-mail/assent/internal/outbox"
)

func TestSlowTaskKeepsItsLeaseFromOtherWorkers(t *testing.T) {
	withRig(t, func(_ *testing.T, r *rig) {
		r.answer = succeedAfter(5 * outbox.LeaseTime)
		r.add(routine, 1)
		r.start()
		r.start()
		pass(20 * outbox.LeaseTime)
		r.expect(1, 0)
	})
}

func TestTaskThatOutlastsADatabaseOutageIsNotRunTwice(t *testing.T) {
	for name, takes := range map[string]time.Duration{"ends during it": time.Second, "ends after it": 2 * time.Minute} {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(_ *testing.T, r *rig) {
				r.answer = succeedAfter(takes)
				r.add(routine, 1)
				r.start()

				r.setAway(true)
				pass(time.Minute + time.Second)
				r.setAway(false)
				pass(10 * time.Minute)
				r.expect(1, 0)
			})
		})
	}
}
