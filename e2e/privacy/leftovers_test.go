package privacy_test

import (
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

func TestTheReceiptOfARepeatedErasureStillReachesTheUsersAddress(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		prove(t, s, "42", ana)
		s.Join(t, ana, "weekly")
		restore := backUp(t, s)
		s.Erase(t, object{"user_id": "42"}) // its answer is lost
		receipt := s.Erase(t, object{"user_id": "42"})

		restore()
		s.Erase(t, object{"receipt": receipt})
		s.LookUp(t, ana).Expect(t, http.StatusNotFound)
	})
}

func TestAnAddressKnownOnlyFromAUsersBounceGoesWithThem(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		claim(t, s, "42", ana)
		claim(t, s, "42", ben)
		claim(t, s, "7", ben)
		s.Bounce(t, ana)
		s.Bounce(t, ben)

		s.Erase(t, object{"user_id": "42"})
		expectNotStored(t, s, ana)
		s.LookUp(t, ben).Expect(t, http.StatusOK)
	})
}

func TestAnAddressInASourceDoesNotOutliveAnErasure(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		s.Call(t, "/v1/unsubscribes", object{"email": ana, "source": "mail from <" + ana + "> today"}).Expect(t, http.StatusOK)
		s.Erase(t, object{"email": ana})
		expectNotStored(t, s, ana)
		expectStored(t, s, "mail from <[address]> today")
	})
}
