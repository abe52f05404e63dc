package flows_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

const freshKeys = 10

// sendFreshKeys has one user ask for several addresses at once, on both
// replicas, and counts the user's attempts by status. The addresses differ so
// that only the user makes the requests take turns.
func sendFreshKeys(t *testing.T, replicas [2]site, user string) ([]harness.Reply, map[any]int) {
	t.Helper()
	replies := harness.AtOnce(freshKeys, func(i int) harness.Reply {
		return replicas[i%2].Verify(t, user, fmt.Sprint(i), fmt.Sprintf("%s%d@example.org", user, i))
	})
	byStatus := map[any]int{}
	for _, status := range column(replicas[0].readList(t, verificationsPath+"?user_id="+user), "status") {
		byStatus[status]++
	}
	return replies, byStatus
}

func TestFreshKeyReplacesThePendingAttemptByDefault(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		replicas := startTwo(t, db, weekly)
		s := replicas[0]
		bystander, _ := s.verify(t, "7", "first", ana)
		old, oldMail := s.verify(t, "42", "first", ana)
		_, newMail := replicas[1].verify(t, "42", "second", ana)

		s.expectVerification(t, old, "expired", "replaced")
		expectProblem(t, s.consumeToken(t, tokenOf(t, oldMail.Link)), http.StatusGone, "expired")
		expectProblem(t, s.consumeCode(t, old, oldMail.Code), http.StatusGone, "expired")
		s.consumeToken(t, tokenOf(t, newMail.Link)).Expect(t, http.StatusOK)
		s.expectVerification(t, bystander, "pending", nil)
		expect.Text(t, s.Logs.String(), "policy=replace")

		for _, user := range []string{"a", "b", "c"} {
			replies, byStatus := sendFreshKeys(t, replicas, user)
			expectStatuses(t, replies, map[int]int{http.StatusCreated: freshKeys})
			expect.Equal(t, "attempts by status", byStatus, map[any]int{"pending": 1, "expired": freshKeys - 1})
		}
	})
}

func TestFreshKeyIsRejectedWhileAnAttemptIsPending(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		replicas := startTwo(t, db, weekly+"[verification]\non_new_key = \"reject\"\nlink_lifetime = \"5m\"\n")
		s := replicas[0]
		for _, user := range []string{"a", "b", "c"} {
			replies, byStatus := sendFreshKeys(t, replicas, user)
			expectStatuses(t, replies, map[int]int{http.StatusCreated: 1, http.StatusConflict: freshKeys - 1})
			expect.Equal(t, "attempts by status", byStatus, map[any]int{"pending": 1})
		}
		s.expectMails(t, 3)
		expect.Text(t, s.Logs.String(), "policy=reject")

		// An attempt that has ended, either way, is no obstacle.
		s.Clock.Advance(5 * time.Minute)
		_, m := s.verify(t, "a", "after the time-out", ana)
		expectProblem(t, s.Verify(t, "a", "after the consume", ana), http.StatusConflict, "attempt_pending")
		s.consumeToken(t, tokenOf(t, m.Link)).Expect(t, http.StatusOK)
		s.verify(t, "a", "after the consume", ana)
	})
}

func TestCoexistingAttemptsWorkUntilOneIsConsumed(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		replicas := startTwo(t, db, weekly+"[verification]\non_new_key = \"coexist\"\n")
		s := replicas[0]
		replies, byStatus := sendFreshKeys(t, replicas, "a")
		expectStatuses(t, replies, map[int]int{http.StatusCreated: freshKeys})
		expect.Equal(t, "attempts by status", byStatus, map[any]int{"pending": freshKeys})
		expect.Text(t, s.Logs.String(), "policy=coexist")

		var tokens []string
		for i := range freshKeys {
			tokens = append(tokens, tokenOf(t, s.nextMail(t, fmt.Sprintf("a%d@example.org", i)).Link))
		}
		replies = harness.AtOnce(freshKeys, func(i int) harness.Reply { return replicas[i%2].consumeToken(t, tokens[i]) })
		expectStatuses(t, replies, map[int]int{http.StatusOK: 1, http.StatusGone: freshKeys - 1})
	})
}

func TestLinkOrCodeProvesOnlyTheAddressItWasSentTo(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly+noLimits)
		_, toAna := s.verify(t, "42", "first", ana)
		forBen, _ := s.verify(t, "42", "second", ben)

		expectProblem(t, s.consumeToken(t, tokenOf(t, toAna.Link)), http.StatusGone, "expired")
		s.browser(t).open(toAna.Link).expectAt("/verify/invalid")
		expectProblem(t, s.consumeCode(t, forBen, toAna.Code), http.StatusUnprocessableEntity, "wrong_code")
		s.EnterCode(t, "verify", ben, toAna.Code).Expect(t, http.StatusUnprocessableEntity)
		expectFields(t, s.verification(t, forBen), object{"status": "pending", "email": ben})

		toAna = s.signUp(t, ana)
		s.signUp(t, ben)
		s.EnterCode(t, "newsletter", ben, toAna.Code).Expect(t, http.StatusUnprocessableEntity)
		s.expectPending(t, ana)
		s.expectPending(t, ben)
	})
}
