package privacy_test

import (
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

func TestTheReceiptOfARepeatedErasureStillReachesTheUsersAddress(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.prove(t, "42", ana)
		s.join(t, ana, "weekly")
		restore := s.backUp(t)
		s.erase(t, object{"user_id": "42"}) // its answer is lost
		receipt := s.erase(t, object{"user_id": "42"})

		restore()
		s.erase(t, object{"receipt": receipt})
		s.LookUp(t, ana).Expect(t, http.StatusNotFound)
	})
}

func TestAnAddressKnownOnlyFromAUsersBounceGoesWithThem(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.claim(t, "42", ana)
		s.claim(t, "42", ben)
		s.claim(t, "7", ben)
		s.bounce(t, ana)
		s.bounce(t, ben)

		s.erase(t, object{"user_id": "42"})
		s.expectNoTrace(t, ana)
		s.LookUp(t, ben).Expect(t, http.StatusOK)
	})
}

func TestAnAddressInASourceDoesNotOutliveAnErasure(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, usual)
		s.Call(t, "/v1/unsubscribes", object{"email": ana, "source": "mail from <" + ana + "> today"}).Expect(t, http.StatusOK)
		s.erase(t, object{"email": ana})
		s.expectNoTrace(t, ana)
		s.expectStored(t, "mail from <[address]> today")
	})
}
