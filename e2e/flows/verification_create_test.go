package flows_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
)

// createRaw sends a verification's body exactly as it is written.
func (s site) createRaw(t *testing.T, key, body string) harness.Reply {
	t.Helper()
	return s.Do(t, http.MethodPost, verificationsPath, body,
		"Authorization", "Bearer "+harness.APIKey, "Content-Type", "application/json", "Idempotency-Key", key)
}

func expectReplayOf(t *testing.T, reply harness.Reply, id string) {
	t.Helper()
	expect.Equal(t, "the replayed attempt", idOf(t, reply.Expect(t, http.StatusCreated)), id)
	expect.Equal(t, "Idempotent-Replayed", reply.Header.Get("Idempotent-Replayed"), "true")
}

func TestRetryGetsTheFirstAttemptAndNoSecondMail(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		replicas := startTwo(t, db, weekly)
		s := replicas[0]
		first := s.Verify(t, "42", "key", ana).Expect(t, http.StatusCreated)
		created, id := first.JSON(t), idOf(t, first)
		expectFields(t, created, object{"user_id": "42", "email": ana, "status": "pending", "reason": nil, "consumed_at": nil, "delivery": "queued"})
		expect.Equal(t, "the link's life", harness.TimeOf(t, created["expires_at"]).Sub(harness.TimeOf(t, created["created_at"])), 30*time.Minute)
		expect.Equal(t, "Idempotent-Replayed on a first answer", first.Header.Values("Idempotent-Replayed"), nil)
		m := s.nextMail(t, ana)
		expect.Text(t, m.Header.Get("Message-Id"), created["message_id"].(string))
		expect.Text(t, s.Logs.String(), created["event_id"].(string), created["message_id"].(string))

		s.expectNoChange(t, func() {
			retry := replicas[1].Verify(t, "42", "key", ana)
			expectReplayOf(t, retry, id)
			created["delivery"] = "sent"
			expect.Equal(t, "the attempt as it is now", retry.JSON(t), created)
		})

		s.consumeToken(t, tokenOf(t, m.Link)).Expect(t, http.StatusOK)
		expectFields(t, s.Verify(t, "42", "key", ana).JSON(t), object{"id": id, "status": "consumed"})
		s.expectMails(t, 1)
	})
}

func TestSimultaneousRequestsWithOneKeyMakeOneAttempt(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		replicas := startTwo(t, db, weekly)
		s := replicas[0]
		const users, copies = 5, 12
		for user := range users {
			replies := harness.AtOnce(copies, func(i int) harness.Reply { return replicas[i%2].Verify(t, fmt.Sprint(user), "key", ana) })
			originals := 0
			for _, reply := range replies {
				expect.Equal(t, "the attempt", idOf(t, reply.Expect(t, http.StatusCreated)), idOf(t, replies[0]))
				if reply.Header.Get("Idempotent-Replayed") == "" {
					originals++
				}
			}
			expect.Equal(t, "answers that are no replay", originals, 1)
		}
		expect.Equal(t, "attempts", s.Count(t, "attempts"), users)
		s.expectMails(t, users)

		// A copy of a row, under another ID and token, goes in only with another key.
		const same = `flow, email, address_key, mailbox, user_id, code_digest, requested_at, created_at, expires_at, event_id, message_id, status, code_tries, delivery`
		copyRow := `INSERT INTO attempts (id, token_digest, idempotency_key, ` + same + `)
			SELECT event_id, code_digest, '%s', ` + same + ` FROM attempts WHERE user_id = '0'`
		_, err := s.tryExec(t, fmt.Sprintf(copyRow, "key"))
		expectRefusedBy(t, err, "unique constraint")
		expect.Equal(t, "rows added under another key", s.exec(t, fmt.Sprintf(copyRow, "other")), 1)
	})
}

func TestBodiesAreComparedAfterParsing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, allowApp+weekly)
		created := s.createRaw(t, "key", `{"user_id": 42, "email": "ana@example.org"}`).Expect(t, http.StatusCreated)
		expectFields(t, created.JSON(t), object{"user_id": "42"})

		s.expectNoChange(t, func() {
			expectReplayOf(t, s.createRaw(t, "key", `{"email":"\u0061na@example.org",  "user_id":"42"}`), idOf(t, created))
			for _, body := range []string{
				`{"user_id": 42, "email": "ben@example.org"}`,
				`{"user_id": 42, "email": "ana@example.org", "locale": "de"}`,
				`{"user_id": 42, "email": "ana@example.org", "return_url": "https://app.example.org/"}`,
			} {
				expectProblem(t, s.createRaw(t, "key", body), http.StatusUnprocessableEntity, "idempotency_key_reused")
			}
			// Taken as they are written, the first two would be other users than 42.
			for _, userID := range []string{`42.0`, `4.2e1`, `42.5`, `true`, `null`, `[42]`, `""`} {
				expectBadField(t, userID, s.createRaw(t, "key", `{"user_id": `+userID+`, "email": "ana@example.org"}`), "user_id")
			}
		})

		// A key is one user's, and no digit is lost to floating point.
		large := s.createRaw(t, "key", `{"user_id": 9007199254740993, "email": "ana@example.org"}`).Expect(t, http.StatusCreated)
		expectFields(t, large.JSON(t), object{"user_id": "9007199254740993"})
		s.expectMails(t, 2)
	})
}

func TestFirstMatchingCaseDecidesAVerification(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly+"[verification]\non_new_key = \"reject\"\n[limits]\nmailbox_per_day = 1\n")
		// User 1 has an attempt pending, Ana and Ben are at the cap, and Ana is suppressed.
		id, _ := s.verify(t, "1", "key", ana)
		s.verify(t, "2", "key", ben)
		s.Leave(t, ana, "")
		s.suppress(t, ana)

		var wait time.Duration
		s.expectNoChange(t, func() {
			expectReplayOf(t, s.Verify(t, "1", "key", ana), id)
			expectProblem(t, s.Verify(t, "2", "key", ana), http.StatusUnprocessableEntity, "idempotency_key_reused")
			expectProblem(t, s.Call(t, verificationsPath, object{"user_id": "1", "email": ana}), http.StatusBadRequest, "idempotency_key_required")
			expectProblem(t, s.Verify(t, "1", "fresh", ana), http.StatusUnprocessableEntity, "address_suppressed")
			capped := s.Verify(t, "1", "fresh", "ben+again@example.org")
			expectProblem(t, capped, http.StatusTooManyRequests, "mailbox_limit")
			wait = expectRetryAfter(t, capped, 24*time.Hour)
			expectProblem(t, s.Verify(t, "1", "fresh", cy), http.StatusConflict, "attempt_pending")
		})

		// A refusal does not use up its key.
		s.Clock.Advance(wait)
		s.verify(t, "1", "fresh", "ben+again@example.org")
	})
}

func TestAttemptAndItsMailCommitTogether(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		earlier, _ := s.verify(t, "42", "first", ana)
		for _, table := range []string{"jobs", "attempts"} {
			mend := s.failInserts(t, table)
			s.expectNoChange(t, func() {
				s.Verify(t, "42", "second", ana).Expect(t, http.StatusInternalServerError)
				s.Subscribe(t, ben).Expect(t, http.StatusInternalServerError)
			})
			mend()
		}
		s.expectVerification(t, earlier, "pending", nil)

		s.verify(t, "42", "second", ana)
		s.signUp(t, ben)
		s.expectMails(t, 3)
	})
}

func TestVerificationsOfAUserComeInPages(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := start(t, db, weekly)
		var ids []any
		for i := range 4 {
			ids = append(ids, idOf(t, s.Verify(t, "42", fmt.Sprint(i), ana)))
			s.Verify(t, "other", fmt.Sprint(i), ben).Expect(t, http.StatusCreated)
		}
		for limit := 1; limit <= 5; limit++ {
			expect.Equal(t, "the pages", s.readPages(t, fmt.Sprint(verificationsPath, "?user_id=42&limit=", limit), "id"), slices.Collect(slices.Chunk(ids, limit)))
		}
		expect.Equal(t, "an unknown user's attempts", s.Read(t, verificationsPath+"?user_id=7").JSON(t), object{"data": []any{}, "next": nil})
		for query, field := range map[string]string{
			"": "user_id", "user_id=42&limit=0": "limit", "user_id=42&limit=many": "limit", "user_id=42&after=nonsense": "after",
		} {
			expectBadField(t, query, s.Read(t, verificationsPath+"?"+query), field)
		}
	})
}
