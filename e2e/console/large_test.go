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

func verifyMany(t *testing.T, s *harness.Replica, userAndAddress func(i int) (user, email string)) {
	t.Helper()
	var asking sync.WaitGroup
	for worker := range 8 {
		asking.Go(func() {
			for i := worker; i < manyRecords; i += 8 {
				user, email := userAndAddress(i)
				if reply := s.Verify(t, user, fmt.Sprint(i), email); reply.Status != http.StatusCreated {
					t.Errorf("got %d: %s", reply.Status, reply.Body)
				}
			}
		})
	}
	asking.Wait()
}

func TestAUsersPageListsOnlyTheLatestOfManyAddresses(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local(weekly))
		verify(t, s, "42", ana)
		verifyMany(t, s, func(i int) (string, string) { return "42", fmt.Sprintf("address%d@example.org", i) })
		s.Verify(t, "42", "last", "last@example.org").Expect(t, http.StatusCreated)
		newOperator(t, s).find("42").shows("last@example.org", "Not all are listed").lacks("address100@example.org")
	})
}

func TestAReadersPageListsOnlyTheLatestOfManyUsersAndKeepsItsURL(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Local("[limits]\nmailbox_per_day = 0\n"+weekly))
		first := s.Verify(t, "first", "key", ana).Expect(t, http.StatusCreated).JSON(t)["id"]
		verifyMany(t, s, func(i int) (string, string) { return fmt.Sprintf("user-%d.", i), ana })
		s.Verify(t, "last", "key", ana).Expect(t, http.StatusCreated)
		o := newOperator(t, s)
		found := o.find(ana).shows("User last", "Not all users are listed").lacks("user-100.")
		expect.Text(t, found.url, fmt.Sprint("/readers/", first))
	})
}
