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
func createRaw(t *testing.T, s *harness.Replica, key, body string) harness.Reply {
	t.Helper()
	return s.Do(t, http.MethodPost, verificationsPath, body,
		"Authorization", "Bearer "+harness.APIKey, "Content-Type", "application/json", "Idempotency-Key", key)
}

func expectReplayOf(t *testing.T, reply harness.Reply, id string) {
	t.Helper()
	expect.Equal(t, "the replayed attempt", reply.Expect(t, http.StatusCreated).ID(t), id)
	expect.Equal(t, "Idempotent-Replayed", reply.Header.Get("Idempotent-Replayed"), "true")
}

func TestRetryGetsTheFirstAttemptAndNoSecondMail(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		replicas := harness.StartTwo(t, db, harness.Public(harness.Weekly))
		s := replicas[0]
		first := s.Verify(t, "42", "key", ana).Expect(t, http.StatusCreated)
		created, id := first.JSON(t), first.ID(t)
		expect.Fields(t, created, object{"user_id": "42", "email": ana, "status": "pending", "reason": nil, "consumed_at": nil, "delivery": "queued"})
		expect.Equal(t, "the link's life", harness.TimeOf(t, created["expires_at"]).Sub(harness.TimeOf(t, created["created_at"])), 30*time.Minute)
		expect.Equal(t, "Idempotent-Replayed on a first answer", first.Header.Values("Idempotent-Replayed"), nil)
		m := s.NextMail(t, ana)
		expect.Text(t, m.Header.Get("Message-Id"), created["message_id"].(string))
		expect.Text(t, s.Logs.String(), created["event_id"].(string), created["message_id"].(string))

		expectNoChange(t, s, func() {
			retry := replicas[1].Verify(t, "42", "key", ana)
			expectReplayOf(t, retry, id)
			created["delivery"] = "sent"
			expect.Equal(t, "the attempt as it is now", retry.JSON(t), created)
		})

		s.ConsumeToken(t, harness.TokenOf(t, m.Link)).Expect(t, http.StatusOK)
		expect.Fields(t, s.Verify(t, "42", "key", ana).JSON(t), object{"id": id, "status": "consumed"})
		s.ExpectMails(t, 1)
	})
}

func TestSimultaneousRequestsWithOneKeyMakeOneAttempt(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		replicas := harness.StartTwo(t, db, harness.Public(harness.Weekly))
		s := replicas[0]
		const users, copies = 5, 12
		for user := range users {
			replies := harness.AtOnce(copies, func(i int) harness.Reply { return replicas[i%2].Verify(t, fmt.Sprint(user), "key", ana) })
			originals := 0
			for _, reply := range replies {
				expect.Equal(t, "the attempt", reply.Expect(t, http.StatusCreated).ID(t), replies[0].ID(t))
				if reply.Header.Get("Idempotent-Replayed") == "" {
					originals++
				}
			}
			expect.Equal(t, "answers that are no replay", originals, 1)
		}
		expect.Equal(t, "attempts", s.Count(t, "attempts"), users)
		s.ExpectMails(t, users)

		// A copy of a row, under another ID and token, goes in only with another key.
		const same = `flow, email, address_key, mailbox, user_id, code_digest, requested_at, created_at, expires_at, event_id, message_id, status, code_tries, delivery`
		copyRow := `INSERT INTO attempts (id, token_digest, idempotency_key, ` + same + `)
			SELECT event_id, code_digest, '%s', ` + same + ` FROM attempts WHERE user_id = '0'`
		_, err := tryExec(t, s, fmt.Sprintf(copyRow, "key"))
		expectRefusedBy(t, err, "unique constraint")
		expect.Equal(t, "rows added under another key", s.Exec(t, fmt.Sprintf(copyRow, "other")), 1)
	})
}

func TestBodiesAreComparedAfterParsing(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(allowApp+harness.Weekly))
		created := createRaw(t, s, "key", `{"user_id": 42, "email": "ana@example.org"}`).Expect(t, http.StatusCreated)
		expect.Fields(t, created.JSON(t), object{"user_id": "42"})

		expectNoChange(t, s, func() {
			expectReplayOf(t, createRaw(t, s, "key", `{"email":"\u0061na@example.org",  "user_id":"42"}`), created.ID(t))
			for _, body := range []string{
				`{"user_id": 42, "email": "ben@example.org"}`,
				`{"user_id": 42, "email": "ana@example.org", "locale": "de"}`,
				`{"user_id": 42, "email": "ana@example.org", "return_url": "https://app.example.org/"}`,
			} {
				createRaw(t, s, "key", body).ExpectProblem(t, http.StatusUnprocessableEntity, "idempotency_key_reused")
			}
			// Taken as they are written, the first two would be other users than 42.
			for _, userID := range []string{`42.0`, `4.2e1`, `42.5`, `true`, `null`, `[42]`, `""`} {
				expectBadField(t, userID, createRaw(t, s, "key", `{"user_id": `+userID+`, "email": "ana@example.org"}`), "user_id")
			}
			expect.Text(t, createRaw(t, s, "key", `{"user_id": null, "email": "ana@example.org"}`).Body, "a string or an integer")
		})

		// A key is one user's, and no digit is lost to floating point.
		large := createRaw(t, s, "key", `{"user_id": 9007199254740993, "email": "ana@example.org"}`).Expect(t, http.StatusCreated)
		expect.Fields(t, large.JSON(t), object{"user_id": "9007199254740993"})
		s.ExpectMails(t, 2)
	})
}

func TestFirstMatchingCaseDecidesAVerification(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly+"[verification]\non_new_key = \"reject\"\n[limits]\nmailbox_per_day = 1\n"))
		// User 1 has an attempt pending, Ana and Ben are at the cap, and Ana is suppressed.
		id, _ := verify(t, s, "1", "key", ana)
		verify(t, s, "2", "key", ben)
		s.Leave(t, ana, "")
		suppress(t, s, ana)

		var wait time.Duration
		expectNoChange(t, s, func() {
			expectReplayOf(t, s.Verify(t, "1", "key", ana), id)
			s.Verify(t, "2", "key", ana).ExpectProblem(t, http.StatusUnprocessableEntity, "idempotency_key_reused")
			s.Call(t, verificationsPath, object{"user_id": "1", "email": ana}).ExpectProblem(t, http.StatusBadRequest, "idempotency_key_required")
			s.Verify(t, "1", "fresh", ana).ExpectProblem(t, http.StatusUnprocessableEntity, "address_suppressed")
			capped := s.Verify(t, "1", "fresh", "ben+again@example.org")
			capped.ExpectProblem(t, http.StatusTooManyRequests, "mailbox_limit")
			wait = expectRetryAfter(t, capped, 24*time.Hour)
			s.Verify(t, "1", "fresh", cy).ExpectProblem(t, http.StatusConflict, "attempt_pending")
		})

		// A refusal does not use up its key.
		s.Clock.Advance(wait)
		verify(t, s, "1", "fresh", "ben+again@example.org")
	})
}

func TestAttemptAndItsMailCommitTogether(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		earlier, _ := verify(t, s, "42", "first", ana)
		for _, table := range []string{"jobs", "attempts"} {
			mend := failInserts(t, s, table)
			expectNoChange(t, s, func() {
				s.Verify(t, "42", "second", ana).Expect(t, http.StatusInternalServerError)
				s.Subscribe(t, ben).Expect(t, http.StatusInternalServerError)
			})
			mend()
		}
		s.ExpectVerification(t, earlier, "pending", nil)

		verify(t, s, "42", "second", ana)
		s.SignUp(t, ben)
		s.ExpectMails(t, 3)
	})
}

func TestVerificationsOfAUserComeInPages(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(harness.Weekly))
		var ids []any
		for i := range 4 {
			ids = append(ids, s.Verify(t, "42", fmt.Sprint(i), ana).ID(t))
			s.Verify(t, "other", fmt.Sprint(i), ben).Expect(t, http.StatusCreated)
		}
		for limit := 1; limit <= 5; limit++ {
			expect.Equal(t, "the pages", readPages(t, s, fmt.Sprint(verificationsPath, "?user_id=42&limit=", limit), "id"), slices.Collect(slices.Chunk(ids, limit)))
		}
		expect.Equal(t, "an unknown user's attempts", s.Read(t, verificationsPath+"?user_id=7").JSON(t), object{"data": []any{}, "next": nil})
		for query, field := range map[string]string{
			"": "user_id", "user_id=42&limit=0": "limit", "user_id=42&limit=many": "limit", "user_id=42&after=nonsense": "after",
		} {
			expectBadField(t, query, s.Read(t, verificationsPath+"?"+query), field)
		}
	})
}
