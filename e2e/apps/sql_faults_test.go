package apps_test

import (
	"context"
	"net/http"
	"testing"

	"github.com/assent-mail/assent/e2e/harness"
	"github.com/assent-mail/assent/e2e/harness/expect"
	"github.com/assent-mail/assent/internal/store"
)

// laggingStore hands out the requests that it has read only when the test says so.
type laggingStore struct {
	store.Store
	hasRead, resume chan struct{}
}

func (s laggingStore) WaitingRequests(ctx context.Context, except []string, limit int) ([]*store.Request, error) {
	waiting, err := s.Store.WaitingRequests(ctx, except, limit)
	select {
	case s.hasRead <- struct{}{}:
	case <-ctx.Done():
	}
	select {
	case <-s.resume:
	case <-ctx.Done():
	}
	return waiting, err
}

func TestAReplicaThatFellBehindRepeatsNoSQLRequest(t *testing.T) {
	a := newSQLApp(t, usual)
	a.exec(a.db, `SELECT assent.request_erasure('1'); SELECT assent.request_verification('1', 'ana@example.org', 'k')`)
	lagging := laggingStore{hasRead: make(chan struct{}), resume: make(chan struct{})}
	a.StartWithStore(t, func(db store.Store) store.Store { lagging.Store = db; return lagging })
	<-lagging.hasRead
	a.Restart(t).AwaitRequests(t)

	close(lagging.resume)
	<-lagging.hasRead
	a.ExpectMails(t, 1)
	a.expectRows("user_id, status", "verifications", "1 pending")
}

func TestASQLRequestThatFailsIsKeptAndHoldsUpOnlyItsUser(t *testing.T) {
	a := newSQLApp(t, usual)
	a.Exec(t, `ALTER TABLE attempts ADD CONSTRAINT fault CHECK (email <> 'ana@example.org')`)
	harness.RequestBySQL(t, a.db, "1", ana, "first")
	harness.RequestBySQL(t, a.db, "1", ben, "second")
	harness.RequestBySQL(t, a.db, "2", cy, "other")
	a.Restart(t).NextMail(t, cy)
	a.AwaitLog(t, "sql_request_id", 1)
	a.expectRows("idempotency_key, status", "verifications", "first queued", "other pending", "second queued")

	a.Exec(t, `ALTER TABLE attempts DROP CONSTRAINT fault`)
	a.AwaitRequests(t)
	a.expectRows("idempotency_key, status", "verifications", "first expired", "other pending", "second pending")
}

func TestASQLErasureThatIsTriedAgainHasOneAuditLine(t *testing.T) {
	a := newSQLApp(t, usual)
	a.Exec(t, `CREATE TABLE fault (id uuid REFERENCES sql_requests)`)
	a.exec(a.db, `SELECT assent.request_erasure('1'), assent.request_erasure('test-run:1')`)
	a.Exec(t, `INSERT INTO fault SELECT id FROM sql_requests`)
	a.Restart(t).AwaitLog(t, "sql_request_id", 2)
	a.Stop()

	a.Exec(t, `DROP TABLE fault`)
	a.Restart(t).AwaitRequests(t)
	expect.Equal(t, "audit lines", len(a.ReadList(t, "/v1/audit?via=sql")), 1)
}

func TestASlowSQLErasureHoldsUpOnlyItsUserAndTheirAddresses(t *testing.T) {
	a := newSQLApp(t, usual)
	harness.RequestBySQL(t, a.db, "old", ana, "k")
	a.Restart(t).ConsumeToken(t, harness.TokenOf(t, a.NextMail(t, ana).Link)).Expect(t, http.StatusOK)
	obstacle, err := a.SQL(t).Begin()
	expect.NoError(t, err)
	defer obstacle.Rollback()
	a.exec(obstacle, `SELECT FROM user_addresses FOR UPDATE`)

	a.exec(a.db, `SELECT assent.request_erasure('old'), assent.request_verification('old', 'ben@example.org', 'again'),
		assent.request_verification('new', 'Ana@example.org', 'k'), assent.request_verification('other', 'cy@example.org', 'k')`)
	a.NextMail(t, cy)
	a.expectRows("user_id, status", "verifications", "new queued", "old consumed", "old queued", "other pending")

	expect.NoError(t, obstacle.Rollback())
	a.AwaitRequests(t)
	a.expectRows("user_id, status", "verifications", "new pending", "old pending", "other pending")
}
