package console

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// Each of these has more records than a page reads.
const manyRecords = 520

func (s site) verifyMany(userAndAddress func(i int) (user, email string)) {
	s.t.Helper()
	var asking sync.WaitGroup
	for worker := range 8 {
		asking.Go(func() {
			for i := worker; i < manyRecords; i += 8 {
				user, email := userAndAddress(i)
				if reply := s.Verify(s.t, user, fmt.Sprint(i), email); reply.Status != http.StatusCreated {
					s.t.Errorf("got %d: %s", reply.Status, reply.Body)
				}
			}
		})
	}
	asking.Wait()
}

func TestAUsersPageListsOnlyTheLatestOfManyAddresses(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		s.verify("42", ana)
		s.verifyMany(func(i int) (string, string) { return "42", fmt.Sprintf("address%d@example.org", i) })
		s.Verify(t, "42", "last", "last@example.org").Expect(t, http.StatusCreated)
		s.operator().find("42").shows("last@example.org", "Not all are listed").lacks("address100@example.org")
	})
}

func TestAReadersPageListsOnlyTheLatestOfManyUsersAndKeepsItsURL(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, "[limits]\nmailbox_per_day = 0\n"+weekly)
		first := s.Verify(t, "first", "key", ana).Expect(t, http.StatusCreated).JSON(t)["id"]
		s.verifyMany(func(i int) (string, string) { return fmt.Sprintf("user-%d.", i), ana })
		s.Verify(t, "last", "key", ana).Expect(t, http.StatusCreated)
		o := s.operator()
		found := o.find(ana).shows("User last", "Not all users are listed").lacks("user-100.")
		expect.Text(t, found.url, fmt.Sprint("/readers/", first))
	})
}
