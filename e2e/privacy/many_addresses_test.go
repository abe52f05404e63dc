package privacy_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/address"
	"github.com/assent-mail/assent/internal/attempt"
	"github.com/assent-mail/assent/internal/store"
)

// addAddresses stores a user's verifications of addresses made from a format. The user has answered those with even numbers.
func addAddresses(t testing.TB, db store.Store, userID, format string, count int) {
	t.Helper()
	newID := func() uuid.UUID { return uuid.Must(uuid.NewV7()) }
	add := func(state *store.State, number int) error {
		id, to := newID(), address.FromKey(fmt.Sprintf(format, number))
		a := attempt.Issue(id, attempt.Verification, attempt.Request{Origin: attempt.FromApp, Address: to, UserID: userID, IdempotencyKey: id.String()},
			attempt.Credentials{TokenDigest: id[:], CodeDigest: id[:]}, attempt.Mail{EventID: newID(), MessageID: newID()}, time.Hour, state.Now)
		state.Attempts[id] = a
		if number%2 == 1 {
			return nil
		}
		state.UserAddresses = append(state.UserAddresses, store.UserAddress{ID: id, CreatedAt: state.Now, VerifiedAt: state.Now, UserID: userID, Address: to})
		return a.Consume(attempt.Answer{Method: attempt.ByLink}, state.Now)
	}
	number := 0
	for some := range slices.Chunk(make([]struct{}, count), 1000) {
		expect.NoError(t, db.Transact(t.Context(), &store.Scope{}, func(state *store.State) (err error) {
			for last := number + len(some); number < last && err == nil; number++ {
				err = add(state, number)
			}
			return err
		}))
	}
}

func TestErasingAUserWithMoreAddressesThanOneTransactionTakes(t *testing.T) {
	harness.OnBoth(t, func(t *testing.T, db harness.Database) {
		s := harness.Start(t, db, harness.Public(usual))
		addAddresses(t, s.Store, "42", "many+%d@example.org", 500)
		s.Join(t, "many+498@example.org", "weekly")
		s.Join(t, "many@example.org", "weekly")
		receipt := s.Erase(t, object{"user_id": "42"})
		expect.Fields(t, receipt, object{"subscribers_erased": 1, "attempts_erased": 501, "verified_addresses_erased": 250})
		expect.Equal(t, "fingerprints kept", s.Count(t, "erasures"), 250)
		expectNotStored(t, s, "many+")
		expectEligibility(t, s, "many@example.org", "confirmed", "not_subscribed")
	})
}

func BenchmarkEraseUser(b *testing.B) {
	for _, db := range []harness.Database{harness.SQLite, harness.Postgres} {
		for mailboxes, format := range map[string]string{"many mailboxes": "many%d@example.org", "one mailbox": "many+%d@example.org"} {
			for _, addresses := range []int{5000, 50000} {
				b.Run(fmt.Sprint(db, "/", mailboxes, "/", addresses), func(b *testing.B) {
					r := harness.Start(b, db, harness.Options{Config: usual})
					for b.Loop() {
						b.StopTimer()
						addAddresses(b, r.Store, "42", format, addresses)
						b.StartTimer()
						r.Call(b, "/v1/erasures", object{"user_id": "42"}).Expect(b, http.StatusOK)
					}
				})
			}
		}
	}
}
