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
func sendFreshKeys(t *testing.T, replicas [2]*harness.Replica, user string) ([]harness.Reply, map[any]int) {
	t.Helper()
	replies := harness.AtOnce(freshKeys, func(i int) harness.Reply {
		return replicas[i%2].Verify(t, user, fmt.Sprint(i), fmt.Sprintf("%s%d@example.org", user, i))
	})
	byStatus := map[any]int{}
	for _, status := range harness.Column(replicas[0].ReadList(t, verificationsPath+"?user_id="+user), "status") {
		byStatus[status]++
	}
	return replies, byStatus
}

func TestFreshKeyReplacesThePendingAttemptByDefault(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		replicas := harness.StartTwo(t, db, harness.Public(harness.Weekly))
		s := replicas[0]
		bystander, _ := verify(t, s, "7", "first", ana)
		old, oldMail := verify(t, s, "42", "first", ana)
		_, newMail := verify(t, replicas[1], "42", "second", ana)

		s.ExpectVerification(t, old, "expired", "replaced")
		s.ConsumeToken(t, harness.TokenOf(t, oldMail.Link)).ExpectProblem(t, http.StatusGone, "expired")
		s.ConsumeCode(t, old, oldMail.Code).ExpectProblem(t, http.StatusGone, "expired")
		s.ConsumeToken(t, harness.TokenOf(t, newMail.Link)).Expect(t, http.StatusOK)
		s.ExpectVerification(t, bystander, "pending", nil)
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
		replicas := harness.StartTwo(t, db, harness.Public(harness.Weekly+"[verification]\non_new_key = \"reject\"\nlink_lifetime = \"5m\"\n"))
		s := replicas[0]
		for _, user := range []string{"a", "b", "c"} {
			replies, byStatus := sendFreshKeys(t, replicas, user)
			expectStatuses(t, replies, map[int]int{http.StatusCreated: 1, http.StatusConflict: freshKeys - 1})
			expect.Equal(t, "attempts by status", byStatus, map[any]int{"pending": 1})
		}
		s.ExpectMails(t, 3)
		expect.Text(t, s.Logs.String(), "policy=reject")

		// An attempt that has ended, either way, is no obstacle.
		s.Clock.Advance(5 * time.Minute)
		_, m := verify(t, s, "a", "after the time-out", ana)
		s.Verify(t, "a", "after the consume", ana).ExpectProblem(t, http.StatusConflict, "attempt_pending")
		s.ConsumeToken(t, harness.TokenOf(t, m.Link)).Expect(t, http.StatusOK)
		verify(t, s, "a", "after the consume", ana)
	})
}

func TestCoexistingAttemptsWorkUntilOneIsConsumed(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		replicas := harness.StartTwo(t, db, harness.Public(harness.Weekly+"[verification]\non_new_key = \"coexist\"\n"))
		s := replicas[0]
		replies, byStatus := sendFreshKeys(t, replicas, "a")
		expectStatuses(t, replies, map[int]int{http.StatusCreated: freshKeys})
		expect.Equal(t, "attempts by status", byStatus, map[any]int{"pending": freshKeys})
		expect.Text(t, s.Logs.String(), "policy=coexist")

		var tokens []string
		for i := range freshKeys {
			tokens = append(tokens, harness.TokenOf(t, s.NextMail(t, fmt.Sprintf("a%d@example.org", i)).Link))
		}
		replies = harness.AtOnce(freshKeys, func(i int) harness.Reply { return replicas[i%2].ConsumeToken(t, tokens[i]) })
		expectStatuses(t, replies, map[int]int{http.StatusOK: 1, http.StatusGone: freshKeys - 1})
	})
}

func TestLinkOrCodeProvesOnlyTheAddressItWasSentTo(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly+harness.NoLimits))
		_, toAna := verify(t, s, "42", "first", ana)
		forBen, _ := verify(t, s, "42", "second", ben)

		s.ConsumeToken(t, harness.TokenOf(t, toAna.Link)).ExpectProblem(t, http.StatusGone, "expired")
		s.Browser(t).Open(toAna.Link).ExpectAt("/verify/invalid")
		s.ConsumeCode(t, forBen, toAna.Code).ExpectProblem(t, http.StatusUnprocessableEntity, "wrong_code")
		s.EnterCode(t, "verify", ben, toAna.Code).Expect(t, http.StatusUnprocessableEntity)
		expect.Fields(t, s.Verification(t, forBen), object{"status": "pending", "email": ben})

		toAna = s.SignUp(t, ana)
		s.SignUp(t, ben)
		s.EnterCode(t, "newsletter", ben, toAna.Code).Expect(t, http.StatusUnprocessableEntity)
		expectPending(t, s, ana)
		expectPending(t, s, ben)
	})
}
