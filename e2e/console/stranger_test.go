package console

import (
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
)

func TestAUsersPageLeavesOutWhatWasDoneToAnAddressThatTheyOnlyClaim(t *testing.T) {
	t.Parallel()
	s := harness.Start(t, harness.SQLite, harness.Local(weekly))
	join(t, s, ben)
	s.Verify(t, "7", "first", ben).Expect(t, http.StatusCreated)
	o := newOperator(t, s)
	o.find(ben).press("Unsubscribe from all").press("Unsubscribe").shows("In the console: Unsubscribe from everything")
	o.find("7").shows(ben + " Not verified").lacks("Unsubscribe from everything")
}
